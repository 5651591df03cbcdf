import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { archiveAndCollect, snapshot } from "../support/checkout.mjs";
import { cloned, hasGit } from "../support/remote.mjs";
import { exists, OWN, read, Sandbox, write } from "../support/sandbox.mjs";
import { WORK } from "../support/wholeness.mjs";

const FILES = {
  [OWN]: `scripts.setup = 'test -f "$WORKBAY_ROOT_PATH/.env"'`,
  "in/a": "",
  "out/a": "",
};

/** Create, setup, changes, archive, gc, restore and delete. Returns the workspace's files. */
async function lifeCycle(box, { envIn = box.root, branch = "me/fix/é" } = {}) {
  write(envIn, { ".env": "A=1" });
  await box.json("trust", "--yes");
  const { path, setup, ...made } = await box.json("new", "one", "--branch", branch, "--wait");
  assert.deepEqual(
    [made.branch, made.notes, setup.exit.code, read(path, ".env")],
    [branch, [], 0, "A=1"],
  );
  const files = fs.readdirSync(path);
  box.shell(path, WORK);
  const { changes } = await box.status("one");
  assert.deepEqual([changes.files, changes.ahead, changes.behind], [3, 1, 0]);
  const before = snapshot(box, path);
  await archiveAndCollect(box, "one");
  await box.json("restore", "one", "--wait");
  assert.equal(snapshot(box, path), before);
  await box.json("archive", "one");
  await box.json("delete", "one", "--yes");
  return files;
}

test("a path with a space, a quote and an accent, and no remote", async (t) => {
  const box = new Sandbox(t, { home: `my "wörk's" $home` });
  box.repository(FILES, { name: "it's my äpp" });
  await lifeCycle(box);
});

for (const options of [
  ["--depth=1"],
  ["--filter=blob:none"],
  ["--filter=tree:0"],
  ["--single-branch"],
]) {
  test(`a clone made with ${options}`, async (t) => {
    const box = new Sandbox(t);
    cloned(box, FILES, options)("main", { "in/later": "later" });
    await lifeCycle(box);
  });
}

test("a reftable repository", async (t) => {
  const box = new Sandbox(t);
  if (!hasGit(box, 45)) return t.skip("no git on PATH has reftable");
  cloned(box, FILES, ["--ref-format=reftable"]);
  await lifeCycle(box);
});

for (const index of ["--no-sparse-index", "--sparse-index"]) {
  test(`a sparse checkout with ${index} stays sparse, also from a linked worktree`, async (t) => {
    const box = new Sandbox(t);
    const root = box.repository(FILES);
    box.git(root, "sparse-checkout", "set", index, "in", ".workbay");
    assert.ok(!(await lifeCycle(box)).includes("out"));

    box.git(root, "worktree", "add", "-q", "../linked");
    box.git(join(box.dir, "linked"), "sparse-checkout", "set", index, "out");
    const { path } = await box.json("-C", "../linked", "new", "two");
    assert.deepEqual([exists(path, "in"), exists(path, "out")], [false, true]);
  });
}

test("a bare repository with sibling worktrees is one repository from anywhere", async (t) => {
  const box = new Sandbox(t);
  const { origin } = cloned(box, FILES);
  const project = join(box.dir, "project");
  box.shell(
    box.dir,
    `git clone -q --bare ${origin} project/.bare; cd project
    echo gitdir: ./.bare > .git; git worktree add -q main; git worktree add -q other`,
  );
  box.root = project;
  await lifeCycle(box, { envIn: join(project, "main") });
  const made = [];
  for (const from of [".", ".bare", "other"])
    made.push(await box.json("-C", from, "new", "--wait"));
  for (const { repository, path, setup } of made) {
    assert.deepEqual(
      [repository, join(path, ".."), setup.exit.code],
      ["project", join(box.home, "workspaces/project"), 0],
    );
  }
});

test("LFS files are real once trusted; without git-lfs, create says so and leaves nothing", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository(FILES);
  box.shell(
    root,
    "git lfs install; git lfs track '*.bin'; echo big > a.bin; git add -A; git commit -qm LFS",
  );
  assert.match(read((await box.json("new", "untrusted")).path, "a.bin"), /^version https/);
  await box.json("trust", "--yes");
  write(root, { ".env": "" });
  const { path } = await box.json("new", "real", "--wait");
  assert.equal(read(path, "a.bin"), "big\n");
  box.shell(path, "echo staged > a.bin; git add a.bin; echo edited > a.bin");
  await archiveAndCollect(box, "real");
  await box.json("restore", "real", "--wait");
  assert.equal(box.shell(path, "cat a.bin; git checkout -q a.bin; cat a.bin"), "edited\nstaged\n");

  box.git(root, "config", "filter.lfs.process", "git-lfs-gone filter-process");
  assert.match((await box.refused("git", ["new", "none"])).message, /git-lfs-gone/);
  assert.equal(box.git(root, "branch", "--list", "none"), "");
});

test("a create fetches its base once trusted, and tracks only a branch that is asked for", async (t) => {
  const box = new Sandbox(t);
  const push = cloned(box);
  const headOf = async (...args) =>
    box.git((await box.json("new", ...args)).path, "rev-parse", "HEAD");
  const [latest, feature] = [push("main", { b: "" }), push("feature/x", { c: "" })];
  assert.notEqual(await headOf("untrusted"), latest);
  await box.json("trust", "--yes");
  assert.equal(await headOf("fresh"), latest);
  assert.equal(await headOf("from", "--from", "feature/x"), feature);
  const later = push("later", { d: "" });
  assert.equal(await headOf("--branch", "later"), later);
  assert.deepEqual(
    box
      .git(box.root, "for-each-ref", "--format=%(upstream:short)", "refs/heads")
      .split("\n")
      .filter(Boolean),
    ["origin/later", "origin/main"],
  );

  const { workspace, hint } = await box.refused("taken", ["new", "--branch", "origin/later"]);
  assert.equal(workspace, (await box.status("later")).id);
  assert.match(hint, /workspaces\/app\/later/);
});

test("with a remote that is gone or silent, a create goes on and says so", async (t) => {
  const box = new Sandbox(t);
  cloned(box);
  await box.json("trust", "--yes");
  box.git(box.root, "remote", "set-url", "origin", join(box.dir, "gone"));
  assert.match((await box.json("new", "one")).notes[0], /Could not fetch from origin \(.*gone/);

  const silent = createServer((socket) => socket.resume()).listen(0, "127.0.0.1");
  await once(silent, "listening");
  box.cleanups.push(() => silent.close());
  box.git(box.root, "remote", "set-url", "origin", `http://127.0.0.1:${silent.address().port}/a`);
  write(box.home, { "config.toml": "fetch_timeout_seconds = 1" });
  assert.match((await box.json("new", "two")).notes[0], /no answer within 1 s/);
  assert.deepEqual(
    box.processes().filter(({ command }) => command.includes("git")),
    [],
  );
});

test("twenty creates at once all succeed with ports of their own, though git's config is locked", async (t) => {
  const box = new Sandbox(t);
  const latest = cloned(box)("main", { b: "" });
  await box.json("trust", "--yes");
  write(box.root, { ".git/config.lock": "" });
  const made = await Promise.all(Array.from({ length: 20 }, () => box.json("new")));
  const ports = made.flatMap(({ port }) =>
    Array.from({ length: 10 }, (_, offset) => port + offset),
  );
  assert.equal(new Set(ports).size, 200);
  for (const { path, notes } of made)
    assert.deepEqual([box.git(path, "rev-parse", "HEAD"), notes], [latest, []]);
});

test("a clone of one branch gets another, or its pull request, when that is asked for", async (t) => {
  const box = new Sandbox(t);
  const push = cloned(box, {}, ["--depth=1"]);
  push("theirs", { theirs: "" });
  box.git(push.origin, "update-ref", "refs/pull/2/head", push("asked", { asked: "" }));
  await box.json("trust", "--yes");
  assert.ok(exists((await box.json("new", "--branch", "theirs")).path, "theirs"));
  const { branch, held } = await box.json("new", "--pr", "2");
  assert.deepEqual([branch, held], ["asked", null]);
});

test("a fetch moves no local branch of a mirror", async (t) => {
  const box = new Sandbox(t);
  cloned(box, {}, ["--mirror"]);
  await box.json("trust", "--yes");
  const mine = box.commit((await box.json("new", "one", "--branch", "main")).path, { mine: "" });
  await box.json("archive", "one");
  await box.json("archive", "--merged");
  assert.equal(box.git(box.root, "rev-parse", "main"), mine);
});

test("a workspace of a sparse clone has its settings", async (t) => {
  const box = new Sandbox(t);
  cloned(box, FILES, ["--sparse"]);
  const { path, setup } = await box.json("new", "one");
  assert.deepEqual([setup.status, exists(path, "out")], ["held", false]);
});
