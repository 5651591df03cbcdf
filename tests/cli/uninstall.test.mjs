import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { program } from "../../scripts/lib/build.mjs";
import { connectAddon } from "../support/addon.mjs";
import { cloned } from "../support/remote.mjs";
import { exists, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { setSecret } from "../support/secrets.mjs";
import { tended } from "../support/standby.mjs";

const SETTINGS = `[scripts]
  archive = "echo $WORKBAY_WORKSPACE_NAME >> $SANDBOX/cleaned"
  run = "node server.cjs $WORKBAY_PORT"`;

test("uninstall says what goes, asks, and leaves only what is the user's", async (t) => {
  const box = new Sandbox(t, { env: { WORKBAY_HOME: "" } });
  const push = cloned(box, { [OWN]: SETTINGS });
  push("refs/pull/7/head", { "a.txt": "from a fork" });
  const { HOME } = box.env;
  await box.json("trust", "--yes");
  await setSecret(box, "hush-hush", "key.pem", "--file");
  const [busy, old] = [await box.json("new", "busy"), await box.json("new", "old")];
  await box.json("new", "--pr", "7");
  box.commit(busy.path, { "done.txt": "committed" });
  write(busy.path, { "draft.md": "", "local.db": "" });
  write(old.path, { "notes.md": "" });
  await box.json("archive", "old");
  box.git(box.root, "worktree", "add", "-q", "../by-hand");
  for (const name of ["busy", "root"]) await box.json("-w", name, "run", "--wait");
  await tended(box, "checkout");

  const { message } = await box.refused("conflict", ["uninstall"]);
  assert.match(message, /app\/busy: .*app\/pr-7: .*app\/old: .*notes\.md.*Your secrets/s);
  await box.refused("forbidden", ["uninstall", "--yes"], { env: { WORKBAY_AGENT: "1" } });
  assert.ok(exists(busy.path));

  const declined = box.onTerminal("workbay uninstall");
  await declined.sees(/Archive the workspaces first.*\[y\/N\]/);
  declined.type("y\n");
  await declined.sees(/draft\.md, local\.db.*for good\? \[y\/N\]/s);
  declined.type("n\n");
  assert.equal((await declined.done).code, 1);
  await box.json("restore", "busy");
  assert.ok(exists(busy.path, "draft.md") && exists(box.root, "key.pem"));

  const { code, stderr } = await box.run(["uninstall", "--yes"]);
  assert.equal(code, 0, stderr);
  assert.match(stderr, /draft\.md/);
  await until(() => box.processes().length === 0);
  assert.deepEqual(fs.readdirSync(HOME), [".gitconfig"]);
  assert.equal(read(box.dir, "cleaned"), "old\nbusy\nbusy\n");
  assert.equal(box.git(box.root, "for-each-ref", "refs/workbay"), "");
  assert.equal(box.git(box.root, "show", "busy:done.txt"), "committed");
  assert.equal(box.git(box.root, "worktree", "list").split("\n").length, 2);
  assert.ok(!exists(box.root, ".git/workbay") && !exists(box.root, "key.pem"));
});

test("uninstall leaves others' files in a home that it shares, and what it did not list", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({ [OWN]: 'scripts.archive = "exit 3"' });
  write(box.home, { "bin/mine": "", "notes.txt": "", "workspaces/app/mine/file": "" });
  for (const folder of ["logs", "run", "hosted", "archives"])
    write(box.home, { [`${folder}/theirs`]: "" });
  write(box.home, { "photo.damaged-1.jpg": "" });
  const { call } = await connectAddon(box);
  const { text } = await call("machine/inventory", { archiveFirst: true });
  const { path } = await box.json("new", "later");
  await assert.rejects(call("machine/uninstall", { agreed: text }), /has changed since/);
  fs.symlinkSync("elsewhere", join(path, "link"));

  assert.match((await box.json("uninstall", "--yes")).text, /in no commit: link.*exit code 3/s);
  const left = fs.readdirSync(box.home, { recursive: true, withFileTypes: true });
  const files = left.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
  assert.deepEqual(files.sort(), [
    "file",
    "mine",
    "notes.txt",
    "photo.damaged-1.jpg",
    ...Array(4).fill("theirs"),
  ]);
});

test("the copy on PATH follows an upgrade, and never replaces another's", async (t) => {
  const box = new Sandbox(t);
  box.env.PATH = `${box.env.HOME}/bin:/usr/bin:/bin`;
  write(box.env.HOME, { ".bash_profile": 'PATH="$HOME/bin:$PATH"' });
  const { call } = await connectAddon(box);
  const [own, bundled] = [join(box.env.HOME, "bin/workbay"), join(box.dir, "bundled")];
  const release = (version, install = false) => {
    write(box.dir, { bundled: `#!/bin/sh\necho ${version}` });
    fs.utimesSync(bundled, version, version);
    return call("machine/command", { program: bundled, install });
  };
  assert.equal((await release(1)).path, null);
  assert.equal((await release(2, true)).path, own);
  await release(3);
  await release(1);
  assert.equal(box.shell(box.dir, "workbay"), "3\n");

  fs.rmSync(own);
  fs.symlinkSync(program, own);
  await release(4e9, true);
  await box.json("uninstall", "--yes");
  assert.equal(fs.readlinkSync(own), program);
});

test("uninstall is refused while a workspace is being made", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository();
  const wait = "touch $SANDBOX/hooked; until test -e $SANDBOX/go; do sleep 0.02; done";
  write(box.root, { ".git/hooks/post-checkout": `#!/bin/sh\n${wait}\n` });
  const creating = box.json("new", "late");
  await until(() => exists(box.dir, "hooked"));
  const { message } = await box.refused("conflict", ["uninstall", "--yes"]);
  assert.match(message, /late is being created/);
  write(box.dir, { go: "" });
  const { path } = await creating;
  await box.json("uninstall", "--yes");
  assert.ok(!exists(path));
});
