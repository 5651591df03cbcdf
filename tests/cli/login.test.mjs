import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { findProgram } from "../../scripts/lib/shell.mjs";
import { withMise } from "../support/mise.mjs";
import { OWN, Sandbox, until, write } from "../support/sandbox.mjs";

const TOOL = { "tools/mytool": "#!/bin/sh\necho found $FROM_RC" };
const POSIX_RC = "PATH=$HOME/tools:$PATH; export FROM_RC=rc";

function userOf(t, shell, rcFiles, script = "mytool") {
  const box = new Sandbox(t, { env: { SHELL: findProgram(shell) } });
  assert.ok(box.env.SHELL, `${shell} is installed`);
  write(box.env.HOME, { ...TOOL, ...rcFiles });
  box.repository({ [OWN]: `scripts.run = '''${script}'''` });
  return box;
}

async function output(box) {
  await box.run(["run", "--wait"]);
  return box.logs("root");
}

for (const [shell, file, rc] of [
  ["bash", ".bashrc", `case $- in *i*) echo hi; read -r -n1 key; ${POSIX_RC};; esac`],
  ["zsh", ".zshrc", `echo hi; read -k1 key; ${POSIX_RC}`],
  [
    "fish",
    ".config/fish/config.fish",
    "if status is-interactive; echo hi; read key; fish_add_path ~/tools; set -gx FROM_RC rc; end",
  ],
  [
    "tcsh",
    ".tcshrc",
    "sleep 1000 &\necho hi\nset key = $<\nset path = (~/tools $path)\nsetenv FROM_RC rc\n",
  ],
]) {
  test(`a ${shell} user's interactive rc file counts, though it prints and reads`, async (t) => {
    const box = userOf(t, shell, { [file]: rc }, "export A=1\n[[ $A = 1 ]] && mytool");
    assert.equal(await output(box), "found rc\n");
    write(box.env.HOME, { [file]: rc.replace(/(FROM_RC.)rc/, "$1edited") });
    assert.equal(await output(box), "found edited\n");
  });
}

for (const [shell, file, activate] of [
  ["bash", ".bashrc", 'eval "$($SANDBOX/bin/mise activate bash)"'],
  ["zsh", ".zshrc", 'eval "$(mise activate zsh)"'],
  ["fish", ".config/fish/config.fish", "mise activate fish | source"],
]) {
  test(`mise activated in ${file} gives its global tools, and a project's beat them`, async (t) => {
    const box = userOf(t, shell, { [file]: activate }, "node -v");
    await withMise(box);
    assert.equal((await box.start("mise", ["use", "--global", "node@90"]).done).code, 0);
    assert.equal(await output(box), "v90.3.1\n");
    write(box.root, { ".nvmrc": "91" });
    await box.json("trust", "--yes");
    await box.json("setup", "--wait");
    assert.equal(await output(box), "v91.2.0\n");
  });
}

test("a version manager that is sourced as nvm is gives its default, and follows a change", async (t) => {
  const box = userOf(
    t,
    "bash",
    {
      ".bash_profile": "# Written by an installer, and so hides .profile.",
      ".bashrc": '[ -z "$PS1" ] && return\n. ~/.nvm/nvm.sh',
      ".nvm/nvm.sh": "nvm() { PATH=~/.nvm/$1/bin:$PATH; }; nvm $(cat ~/.nvm/alias/default)",
      ".nvm/alias/default": "v1",
      ".nvm/v1/bin/node": "#!/bin/sh\necho one",
      ".nvm/v22/bin/node": "#!/bin/sh\necho two",
    },
    "node",
  );
  assert.equal(await output(box), "one\n");
  write(box.env.HOME, { ".nvm/alias/default": "v22" });
  assert.equal(await output(box), "two\n");
});

test("a .bashrc that the profile reaches by way of .profile is read once", async (t) => {
  const files = {
    ".bash_profile": ". ~/.profile",
    ".profile": ". ~/.bashrc",
    ".bashrc": "export N=$N+",
  };
  assert.equal(await output(userOf(t, "bash", files, "echo $N")), "+\n");
});

test("an rc file that starts tmux or a background job gives its environment and leaves neither", async (t) => {
  const rc = `sleep 1000 &\n[ -z "$TMUX" ] && exec tmux -S $SANDBOX/tmux attach\n${POSIX_RC}`;
  const box = userOf(t, "bash", { ".bashrc": rc }, "mytool; echo [$TMUX]");
  assert.equal(await output(box), "found rc\n[]\n");
  await until(() => !box.processes().some(({ command }) => /^(sleep|tmux)/.test(command)));
});

test("an rc file that always starts something else leaves the profile's environment", async (t) => {
  const box = userOf(t, "zsh", { ".zprofile": POSIX_RC, ".zshrc": "exec false" });
  assert.match(await output(box), /gave no environment.*profile alone.\nfound rc\n$/);
});

test("a slow rc file holds nothing up, and its answer is used once it comes", async (t) => {
  const box = userOf(t, "bash", { ".bashrc": POSIX_RC });
  assert.equal(await output(box), "found rc\n");
  const gate = box.gate();
  write(box.env.HOME, { ".bashrc": `${gate.wait}; ${POSIX_RC}; FROM_RC=late` });
  assert.match(await output(box), /still starting.*using its last environment.\nfound rc\n$/);

  // A new sidecar has only the PATH to go on.
  await box.json("sidecar", "stop");
  assert.equal((await box.json("list")).length, 1);
  assert.match(await output(box), /still starting.*using its last PATH.\nfound\n$/);
  gate.open();
  await until(async () => (await output(box)) === "found late\n");
});

test("a command that is not found shows the shell and PATH, as doctor does", async (t) => {
  const box = userOf(t, "fish", {}, "no-such-tool\nfalse");
  const { PATH, WORKBAY_PORT: port } = await box.json("env");
  const { exit } = await box.failing("run", "--wait");
  const report = await box.json("doctor");
  assert.ok(
    exit.logTail.includes(`The shell was ${report.shell}, with PATH=${PATH}\n`),
    exit.logTail,
  );
  assert.deepEqual([report.loginShell, report.path], [box.env.SHELL, PATH]);
  assert.match(report.shell, /\/bash$/);

  const stranger = createServer().listen(Number(port) + 1, "127.0.0.1");
  await once(stranger, "listening");
  box.cleanups.push(() => stranger.close());
  write(box.env.HOME, { ".config/fish/conf.d/a.fish": "set -gx PATH /gone $PATH; echo oops >&2" });
  const { stdout } = await box.run(["doctor"]);
  assert.match(
    stdout,
    new RegExp(`! Ports +${Number(port) + 1} is held by .* \\(pid ${process.pid}\\)`),
  );
  assert.match(stdout, /! Login shell +It said: oops/);
  assert.match(stdout, /! Trust +Not trusted/);
  assert.match(stdout, /\/gone \(does not exist\)/);
  assert.match((await box.run(["doctor"], { cwd: join(box.dir, "home") })).stdout, /Login shell/);
});
