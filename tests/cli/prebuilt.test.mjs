import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exists, OWN, read, Sandbox, write } from "../support/sandbox.mjs";
import { SERVE } from "../support/servers.mjs";
import { tended } from "../support/standby.mjs";

const SETUP = `echo "$WORKBAY_WORKSPACE_NAME $(cat a.txt .env* | xargs)" >> $SANDBOX/setups
echo "$PWD $WORKBAY_PORT" > baked.db`;

async function withPrebuilt(t, { setup = SETUP, more = "" } = {}) {
  const box = new Sandbox(t);
  const archive = "echo $WORKBAY_WORKSPACE_NAME >> $SANDBOX/archived";
  await box.trustedRepository({
    [OWN]: `[scripts]\nsetup = '''${setup} '''\narchive = "${archive}"\nrun = "${SERVE}"\n${more}`,
  });
  write(box.root, { ".env": "A=1\n" });
  const setups = () => read(box.dir, "setups").trim().split("\n");
  return { box, setups };
}

const names = async (box) => (await box.json("list", "--archived")).map(({ name }) => name);

test("a prebuilt workspace is unlisted, and is claimed as it is, under the typed title and branch", async (t) => {
  const { box, setups } = await withPrebuilt(t, { more: "auto_run_after_setup = true" });
  const { prebuilt } = await tended(box, "prebuilt");
  assert.deepEqual([await names(box), prebuilt.runs], [["root"], []]);
  await box.refused("taken", ["new", "main"]);

  const { name, title, branch, path, port, setup } = await box.json("new", "Fix login", "--wait");
  assert.deepEqual([name, title, branch], [prebuilt.name, "Fix login", "fix-login"]);
  assert.equal(setup.instance, prebuilt.setup.instance);
  assert.equal(read(path, "baked.db"), `${path} ${port}\n`);
  await box.runWhere("fix-login", "default", (run) => run.status === "ready");
  await box.refused("taken", ["new", "fix-login", "--branch", "other"]);

  const next = (await tended(box)).prebuilt.name;
  assert.deepEqual(setups(), [`${name} a A=1`, `${next} a A=1`]);
  assert.deepEqual(await names(box), ["root", name]);
  await box.json("archive", "fix-login");
  await box.json("delete", "fix-login", "--yes");
  assert.equal(box.git(box.root, "branch", "--format=%(refname:short)", "-l", "fix*", name), "");
});

test("it is brought forward and set up again when the base, the plan or a copied file changes", async (t) => {
  const { box, setups } = await withPrebuilt(t);
  const { name } = (await tended(box, "prebuilt")).prebuilt;
  const changes = [
    () => box.commit(box.root, { "a.txt": "b\n" }),
    () => write(box.root, { ".env": "A=2\n", ".env.local": "B=1\n" }),
    () => fs.rmSync(join(box.root, ".env.local")),
    () => box.json("settings", "set", "environment_variables.X", "1"),
    () => undefined,
  ];
  for (const change of changes) {
    await change();
    await tended(box);
  }
  box.commit(box.root, { "a.txt": "c\n", ".gitattributes": "*.cjs eol=crlf" });
  const { path } = await box.json("new", "one", "--wait");
  const seen = ["a A=1", "b A=1", "b A=2 B=1", "b A=2", "b A=2", "c A=2"];
  assert.deepEqual(
    setups().slice(0, 6),
    seen.map((it) => `${name} ${it}`),
  );
  assert.match(read(path, "server.cjs"), /\r\n/);
  assert.equal(box.git(path, "status", "--short", "--branch"), "## one");
});

test("one that is claimed during its setup goes on with it; another base does not take it", async (t) => {
  const { box, setups } = await withPrebuilt(t, {
    setup: `${SETUP}\nuntil [ -e $SANDBOX/gate ]; do sleep 0.02; done`,
  });
  box.git(box.root, "branch", "old");
  box.commit(box.root, { "a.txt": "b\n" });
  box.gate().open();
  await tended(box, "prebuilt");
  assert.equal((await box.json("new", "older", "--from", "old", "--wait")).name, "older");
  box.gate().close();
  await box.json("new", "one");
  const two = await box.json("new", "two");
  box.gate().open();
  await box.runWhere("two", "setup", (run) => run.exit?.code === 0);
  assert.equal(setups().filter((line) => line.startsWith(`${two.name} `)).length, 1);
});

test("discarding one runs its archive script, and leaves nothing", async (t) => {
  const { box } = await withPrebuilt(t, { setup: `${SETUP}; echo more >> a.txt; sleep 600 &` });
  const { name, path, setup } = (await tended(box, "prebuilt")).prebuilt;
  await box.json("sidecar", "stop");
  // What its setup left running has gone.
  assert.notEqual((await tended(box)).prebuilt.setup.instance, setup.instance);
  assert.equal((await tended(box, "checkout")).prebuilt, null);
  assert.deepEqual([read(box.dir, "archived"), exists(path)], [`${name}\n`, false]);
  assert.equal(box.shell(box.root, "git worktree list | wc -l; git branch"), "1\n* main\n");
  assert.deepEqual([await names(box), box.runningPids()], [["root"], []]);
});

for (const work of [
  "echo w >> a.txt",
  "echo w >> .env",
  "touch my.db",
  "echo w >> baked.db",
  "git commit -qm W --allow-empty",
]) {
  test(`one that someone has worked in is kept: ${work}`, async (t) => {
    const { box } = await withPrebuilt(t);
    const { name, path } = (await tended(box, "prebuilt")).prebuilt;
    box.shell(path, work);
    const state = () => box.shell(path, "git rev-parse HEAD; ls -A; cat a.txt .env");
    const before = state();
    box.commit(box.root, { "a.txt": "b\n" });
    assert.equal((await box.json("new", "one")).name, "one");
    assert.deepEqual([state(), (await tended(box)).mode], [before, "checkout"]);
    assert.match((await box.status(name)).notes[0], /has been changed since/);
    assert.deepEqual(await names(box), ["root", name, "one"]);
  });
}

test("a setup that failed ahead of time is neither repeated nor handed out", async (t) => {
  const { box, setups } = await withPrebuilt(t, { setup: `${SETUP}; grep -q 2 .env` });
  const { text, prebuilt } = await box.failing("standby", "prebuilt", "--wait");
  assert.match(text, /is not ready. Its setup: failed with exit code 1/);
  assert.equal((await box.failing("new", "one", "--wait")).name, "one");
  await box.failing("standby", "--wait");
  assert.deepEqual(setups(), [`${prebuilt.name} a A=1`, "one a A=1"]);
  write(box.root, { ".env": "A=2\n" });
  assert.match((await tended(box)).text, /is set up and waiting/);
});

test("it is offered after a slow setup until the user has chosen, and needs trust", async (t) => {
  const { box } = await withPrebuilt(t);
  assert.equal((await box.json("new", "quick", "--wait")).prebuildingOffer, null);
  write(box.home, { "config.toml": "slow_setup_seconds = 0" });
  await box.json("new", "slow", "--wait");
  assert.match(await box.logs("slow", "setup"), /`workbay standby prebuilt` switches that on/);
  await box.json("standby", "checkout");
  assert.equal((await box.json("new", "again", "--wait")).prebuildingOffer, null);
  await box.json("trust", "--revoke");
  await box.refused("untrusted", ["standby", "prebuilt"]);
});

test("a branch that is checked out in it during its setup is not reset", async (t) => {
  const { box } = await withPrebuilt(t, {
    setup: "git switch -qc mine; git commit -qm W --allow-empty",
  });
  await tended(box, "prebuilt");
  const tip = box.git(box.root, "rev-parse", "mine");
  box.commit(box.root, {});
  assert.deepEqual(
    [(await tended(box)).mode, box.git(box.root, "rev-parse", "mine")],
    ["checkout", tip],
  );
});

test("setup is not repeated for a helper that has ended, and is after a claim that failed", async (t) => {
  const { box, setups } = await withPrebuilt(t, {
    setup: `${SETUP}; git config core.hooksPath $PWD/h; sleep 0.1 &`,
  });
  const { name } = (await tended(box, "prebuilt")).prebuilt;
  await box.runWhere(name, "setup", (run) => !run.background);
  await tended(box);
  assert.equal(setups().length, 1);
  box.git(box.root, "branch", "feature/x");
  box.commit(box.root, { "a.txt": "b\n" });
  await box.refused("git", ["new", "feature"]);
  await box.json("new", "two", "--wait");
  assert.equal(setups()[1], `${name} b A=1`);
});

test("nothing is prebuilt from a branch that counts as the default only as the root is on it", async (t) => {
  const { box, setups } = await withPrebuilt(t);
  box.git(box.root, "branch", "-m", "release");
  await tended(box, "prebuilt");
  box.git(box.root, "switch", "-qc", "theirs");
  box.commit(box.root, { "a.txt": "theirs\n" });
  await tended(box);
  assert.equal(setups().length, 1);
});
