import assert from "node:assert/strict";
import { test } from "node:test";
import { snapshot } from "../support/checkout.mjs";
import { CONDUCTOR, exists, read, Sandbox, until, write } from "../support/sandbox.mjs";

for (const wipe of [
  "git reset -q --hard; git clean -qfdx",
  "git checkout -qfB one main",
  "git reset -q --hard main; cp $CONDUCTOR_ROOT_PATH/.env .",
]) {
  test(`what \`${wipe}\` wipes after a restore is put back`, async (t) => {
    const box = new Sandbox(t);
    write(await box.trustedRepository({ [CONDUCTOR]: `scripts.setup = "${wipe}"` }), {
      ".env": "stock",
    });
    const { path } = await box.json("new", "one", "--wait");
    box.commit(path, { "committed.txt": "c" });
    box.shell(
      path,
      "echo 1 > a.txt; git add a.txt; echo 2 > a.txt; rm server.cjs; echo u > $'caf\\xe9'; echo mine > .env",
    );
    const before = snapshot(box, path);
    await box.json("archive", "one");
    const { notes } = await box.json("restore", "one", "--wait");
    assert.match(notes.join(), wipe.includes("main") ? /^A script reset the branch[^/]*$/ : /^$/);
    assert.equal(snapshot(box, path), before);
  });
}

test("Run Setup Again wipes no edit, and a file that setup rewrites is kept aside", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({
    [CONDUCTOR]: `scripts.setup = "git checkout -q .; echo generated > out"`,
  });
  const { path } = await box.json("new", "one", "--wait");
  write(path, { "a.txt": "edited", out: "by hand" });
  await box.json("-w", "one", "setup", "--wait");
  const [, kept] = /^out changed .* in (.*)$/.exec((await box.status("one")).notes[0]);
  assert.deepEqual(
    [read(path, "a.txt"), read(path, "out"), read(kept, "out")],
    ["edited", "generated\n", "by hand"],
  );
});

test("setup that links the root's .env to itself does not lose it", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository({
    [CONDUCTOR]: `scripts.setup = "rm .env; ln -s $CONDUCTOR_ROOT_PATH/.env ."`,
  });
  write(root, { ".env": "the only copy" });
  await box.json("setup", "--wait");
  assert.equal(read(root, ".env"), "the only copy");
});

test("edits that setup wiped come back even if the sidecar is killed meanwhile", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository();
  const { path } = await box.json("new", "one");
  write(path, { "a.txt": "edited" });
  await box.json("settings", "set", "scripts.setup", "git reset -q --hard; sleep 600");
  await box.json("-w", "one", "setup");
  await until(() => exists(path, "a.txt") && read(path, "a.txt") === "a\n");
  await box.killSidecar();
  assert.equal((await box.status("one")).setup.exit.reason, "sidecar-lost");
  assert.equal(read(path, "a.txt"), "edited");
});

/** A workspace with a commit and edits in it, whose setup is `setup` from now on. */
async function workedIn(box, setup) {
  await box.trustedRepository();
  const { path } = await box.json("new", "one");
  box.commit(path, { "committed.txt": "c" });
  box.shell(
    path,
    "echo 1 > a.txt; git add a.txt; echo 2 > a.txt; echo d > draft; echo rows > dev.db",
  );
  await box.json("settings", "set", "scripts.setup", setup);
  return path;
}

for (const commands of [
  "git reset -q --hard HEAD~",
  "git stash -q",
  "git commit -qam Work; git checkout -qb hotfix main",
  "mv draft final",
]) {
  test(`the user's own \`${commands}\` during setup stands`, async (t) => {
    const box = new Sandbox(t);
    const gate = box.gate();
    const path = await workedIn(box, `git rev-parse HEAD; ${gate.wait}`);
    await box.json("-w", "one", "setup");
    box.shell(path, commands);
    const after = snapshot(box, path);
    gate.open();
    await box.runWhere("one", "setup", (run) => run.exit);
    assert.equal(snapshot(box, path), after);
  });
}

test("a reset to a newer commit costs no staged or hidden edit, and reverts nothing", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository();
  const { path } = await box.json("new", "one");
  box.shell(
    path,
    `echo 1 > a.txt; git add a.txt; echo 2 > a.txt
    git update-index --assume-unchanged server.cjs; echo hidden > server.cjs`,
  );
  box.commit(root, { "a.txt": "upstream" });
  const before = snapshot(box, path);
  await box.json("settings", "set", "scripts.setup", "git reset -q --hard main");
  await box.json("-w", "one", "setup", "--wait");
  assert.equal(snapshot(box, path), before);
});

test("`git clean` in Run Setup Again or the archive script loses nothing", async (t) => {
  const box = new Sandbox(t);
  const path = await workedIn(box, "git clean -qfdx");
  const before = snapshot(box, path);
  await box.json("-w", "one", "setup", "--wait");
  assert.equal(snapshot(box, path), before);

  await box.json("settings", "unset", "scripts.setup");
  await box.json("settings", "set", "scripts.archive", "git clean -qfdx");
  await box.json("archive", "one");
  await box.json("restore", "one");
  assert.equal(snapshot(box, path), before);
});

test("a restored workspace stays guarded until a setup has succeeded", async (t) => {
  const box = new Sandbox(t);
  const path = await workedIn(box, "test -e $SANDBOX/fixed && rm dev.db");
  await box.json("archive", "one");
  await box.failing("restore", "one", "--wait");
  write(box.dir, { fixed: "" });
  await box.json("-w", "one", "setup", "--wait");
  assert.equal(read(path, "dev.db"), "rows\n");
});

test("commits that setup drops and builds over get a branch", async (t) => {
  const box = new Sandbox(t);
  const path = await workedIn(
    box,
    "git reset -q --hard main; git commit -q --allow-empty -m Generated",
  );
  const head = box.git(path, "rev-parse", "HEAD");
  await box.json("-w", "one", "setup", "--wait");
  assert.match((await box.status("one")).notes[0], /branch one-rescued/);
  assert.equal(box.git(path, "rev-parse", "one-rescued"), head);
});
