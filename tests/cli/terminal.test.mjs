import assert from "node:assert/strict";
import { test } from "node:test";
import { stripVTControlCharacters } from "node:util";
import { cloned } from "../support/remote.mjs";
import { exists, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { script } from "../support/servers.mjs";

const TERM = { env: { TERM: "xterm-256color" } };
const ESCAPE = "\x1b[";

test("tables line up, in colour on a terminal and nowhere else", async (t) => {
  const box = new Sandbox(t, TERM);
  await box.trustedRepository({ [OWN]: script("dev", "exit 3") });
  await box.json("new", "wide", "--branch", "日本語");
  await box.failing("-w", "wide", "run", "--wait");
  const shown = async (command) => (await box.onTerminal(command).done).stdout;

  const coloured = await shown("workbay list");
  assert.ok(coloured.includes(`${ESCAPE}31mfailed with exit code 3`), coloured);
  const plain = stripVTControlCharacters(coloured);
  assert.equal(await shown("NO_COLOR=1 workbay list"), plain);
  assert.equal(await shown("workbay list | cat"), plain);
  assert.match(plain, /^NAME {2}BRANCH {2}PORT.*\nroot {2}main {4}-.*\nwide {2}日本語 {2}\d/s);
  assert.ok((await shown("workbay -w none status")).includes(`${ESCAPE}31merror:`));
  assert.ok(!(await shown("NO_COLOR=1 workbay -w none status --help")).includes(ESCAPE));
});

test("a closed pipe ends a command quietly", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({ [OWN]: script("dev", "seq 200000") });
  await box.json("run", "--wait");
  for (const command of [
    "logs",
    "logs --follow",
    "list",
    "env --json",
    "--help",
    "completions zsh",
  ]) {
    const started = box.start("workbay", command.split(" "));
    started.child.stdout.destroy();
    const { code, stderr } = await started.done;
    assert.deepEqual([command, code, stderr], [command, 0, ""]);
  }
});

test("slow work shows its progress, and Ctrl-C undoes a create", async (t) => {
  const box = new Sandbox(t, TERM);
  cloned(box, {})("slow", { "a.txt": "theirs" });
  const { root } = box;
  await box.json("trust", "--yes");
  write(root, { ".git/hooks/post-checkout": "#!/bin/sh\nsleep 600\n" });
  const terminal = box.onTerminal("exec workbay new --branch slow");
  await terminal.sees(/Checking out… \d+ s/);
  terminal.type("\x03");
  await terminal.sees(/It was cancelled/);
  assert.equal((await terminal.done).code, 1);
  assert.ok(!exists(box.home, "workspaces/app/slow"));
  assert.equal(box.git(root, "branch", "--format=%(refname:short)"), "main");
  assert.doesNotMatch(read(root, ".git/config"), /slow/);
  await until(() => box.runningPids().length === 0);
});

test("Ctrl-C ends a create whose fetch does not answer", async (t) => {
  const box = new Sandbox(t, TERM);
  const root = box.repository();
  write(box.home, { "config.toml": "fetch_timeout_seconds = 600" });
  box.git(root, "remote", "add", "origin", root);
  box.git(root, "config", "remote.origin.uploadpack", "sleep 600; :");
  await box.json("trust", "--yes");
  for (const typed of ["slow", "--pr 3"]) {
    const terminal = box.onTerminal(`exec workbay new ${typed}`);
    await terminal.sees(/Fetching… \d+ s/);
    terminal.type("\x03");
    await terminal.sees(/It was cancelled/);
  }
  assert.equal((await box.json("list")).length, 1);
  await until(() => box.runningPids().length === 0);
});

test("shells complete the names of workspaces and scripts", async (t) => {
  const box = new Sandbox(t, TERM);
  await box.trustedRepository({ [OWN]: `scripts.check = "true"\n${script("dev", "true")}` });
  const { path } = await box.json("new", "fix-login");
  write(path, {
    [OWN]: 'scripts.run = { storybook.command = "true", "s$(touch x)".command = "true" }',
  });
  await box.json("new", "finished");
  await box.json("archive", "finished");

  const inFish = (line) =>
    box
      .shell(box.root, `fish -c 'workbay completions fish | source; complete -C "workbay ${line}"'`)
      .split("\n")
      .map((it) => it.split("\t")[0])
      .filter((it) => it && !it.startsWith("-"));
  assert.deepEqual(inFish("-w fi"), ["fix-login"]);
  assert.deepEqual(inFish("restore "), ["finished"]);
  assert.deepEqual(inFish("archive "), ["fix-login"]);
  box.git(box.root, "branch", "feature/x");
  assert.deepEqual(inFish("new --branch fea"), ["feature/x"]);
  assert.match(
    (await box.refused("taken", ["new", "origin/feature/x"])).hint,
    /--branch feature\/x/,
  );
  assert.equal(await box.json("path", "fix-login"), path);
  assert.deepEqual(inFish("run "), ["dev"]);
  assert.deepEqual(inFish("logs ").sort(), ["check", "dev"]);
  assert.deepEqual(inFish("-w fix-login run s"), ["storybook"]);

  for (const [shell, setUp] of [
    ["bash --norc", "source <(workbay completions bash)"],
    ["zsh -f", "autoload compinit; compinit -u; source <(workbay completions zsh)"],
  ]) {
    const terminal = box.onTerminal(shell);
    terminal.type(`${setUp}; echo ready-$((1 + 1))\n`);
    await terminal.sees(/ready-2/);
    terminal.type("workbay -w fix\t run st\t --wait; exit\n");
    await terminal.sees(/storybook: finished/);
    assert.equal((await terminal.done).code, 0);
  }
});
