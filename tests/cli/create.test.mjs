import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CONDUCTOR, exists, read, Sandbox, until, write } from "../support/sandbox.mjs";

/** What a failed create must leave as it was. */
async function traces(box) {
  const folder = join(box.home, "workspaces/app");
  return {
    refs: box.git(box.root, "for-each-ref"),
    worktrees: box.git(box.root, "worktree", "list"),
    folders: exists(folder) ? fs.readdirSync(folder) : [],
    listed: (await box.json("list", "--archived")).map(({ name }) => name),
  };
}

async function refusedCleanly(box, kind, args) {
  const before = await traces(box);
  const error = await box.refused(kind, args);
  assert.deepEqual(await traces(box), before);
  return error;
}

test("a folder that is missing, is no repository or has no commits is refused", async (t) => {
  const box = new Sandbox(t);
  await box.refused("not-a-repository", ["new", "one"]);
  await box.refused("missing-folder", ["-C", "nowhere", "new", "one"]);
  const plain = await box.run(["list"]);
  assert.deepEqual([plain.code, plain.stdout], [1, ""]);
  assert.match(plain.stderr, /^error: .* is not in a git repository.\n.*git init/);

  box.root = join(box.dir, "app");
  box.git(box.dir, "init", "-q", "app");
  await refusedCleanly(box, "no-commits", ["new", "one"]);
});

test("taken names, unknown bases and unusable names are refused", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository();
  await box.json("new", "one");
  await box.json("new", "old");
  await box.json("archive", "old");
  box.git(root, "branch", "spare");
  write(box.home, { "workspaces/app/occupied/mine.txt": "mine" });

  for (const name of ["One!", "old", "root", "spare", "occupied"])
    await refusedCleanly(box, "taken", ["new", name]);
  assert.equal(read(box.home, "workspaces/app/occupied/mine.txt"), "mine");
  assert.match(
    (await refusedCleanly(box, "taken", ["new", "--branch", "one"])).message,
    /workspace one/,
  );
  await refusedCleanly(box, "not-found", ["new", "x", "--from=--help"]);
  for (const args of [
    ["?!"],
    ["x".repeat(201)],
    ["x", "--branch", "a..b"],
    ["x", "--branch=-D"],
    ["--nope"],
  ]) {
    await refusedCleanly(box, "usage", ["new", ...args]);
  }
  await box.refused("not-found", ["-w", "nobody", "status"]);
});

test("a broken settings file stops a create, and names the line", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [CONDUCTOR]: '[scripts]\nsetup = "unclosed\n' });
  const error = await refusedCleanly(box, "settings", ["new", "one"]);
  assert.match(error.message, /^\.conductor\/settings.toml:2: /);
});

test("without git, create says so and list still works", async (t) => {
  const box = new Sandbox(t);
  box.repository();
  write(box.env.HOME, { ".bash_profile": "PATH=/nowhere" });
  await box.run(["list"], { env: { PATH: "/nowhere" } });
  assert.match((await refusedCleanly(box, "git-missing", ["new", "one"])).hint, /Install git/);
});

test("a checkout that fails halfway leaves nothing", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ ".gitattributes": "a.txt filter=broken\n" });
  box.git(root, "config", "--global", "filter.broken.smudge", "false");
  box.git(root, "config", "--global", "filter.broken.required", "true");
  assert.match((await refusedCleanly(box, "git", ["new", "one"])).message, /filter/);
  await box.json("trust", "--yes");
  await refusedCleanly(box, "git", ["new", "one"]);
});

test("a failing post-checkout hook is a note, and its background job is not waited for", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  const root = await box.trustedRepository();
  write(root, {
    ".git/hooks/post-checkout": `#!/bin/sh\n(${gate.wait}) &\necho oops >&2\nexit 3\n`,
  });
  const { path, notes } = await box.json("new", "one");
  gate.open();
  assert.deepEqual([read(path, "a.txt"), notes], ["a\n", ["The post-checkout hook failed. oops"]]);
});

test("the base is the newer of the local and remote default branch, and is not tracked", async (t) => {
  const box = new Sandbox(t);
  const origin = box.repository({}, { name: "origin" });
  box.git(origin, "branch", "team/theirs");
  box.git(box.dir, "clone", "-q", origin, "app");
  const root = (box.root = join(box.dir, "app"));
  const headOf = ({ path }) => box.git(path, "rev-parse", "HEAD");
  const upstreamOf = ({ branch }) =>
    box.git(root, "for-each-ref", "--format=%(upstream:short)", `refs/heads/${branch}`);

  const remote = box.commit(origin, { "remote.txt": "" });
  box.git(root, "fetch", "-q");
  const behind = await box.json("new", "behind");
  assert.deepEqual([headOf(behind), upstreamOf(behind), behind.notes], [remote, "", []]);

  const local = box.commit(root, { "local.txt": "" });
  const diverged = await box.json("new", "diverged");
  assert.equal(headOf(diverged), local);
  assert.match(diverged.notes[0], /diverged/);

  const from = await box.json("new", "--from", "origin/team/theirs", "--branch", "me/mine");
  assert.deepEqual([from.name, from.branch, upstreamOf(from)], ["me-mine", "me/mine", ""]);
  assert.equal((await box.json("-w", "me-mine", "env")).CONDUCTOR_DEFAULT_BRANCH, "team/theirs");
  assert.equal(
    upstreamOf(await box.json("new", "--branch", "origin/team/theirs")),
    "origin/team/theirs",
  );
});

test("by default, ignored .env files outside ignored folders are copied, over nothing", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ "apps/web/index.js": "" });
  write(root, { ".env.tracked": "committed", "link/.keep": "" });
  box.shell(
    root,
    "git add -f .env.tracked; mv link real; ln -s $SANDBOX link; git add link; git commit -qm More",
  );
  box.shell(
    root,
    "git checkout -qb other; git rm -q --cached .env.tracked link; rm link; mv real link",
  );
  write(root, {
    ".env": "1",
    ".env.tracked": "mine",
    "apps/web/.env.local": "2",
    "node_modules/x/.env": "3",
    "local.db": "4",
    "link/.env": "5",
  });
  fs.chmodSync(join(root, ".env"), 0o600);

  const { path } = await box.json("new", "one");
  assert.equal(box.git(path, "status", "--short", "--ignored"), "!! .env\n!! apps/web/.env.local");
  assert.equal(fs.statSync(join(path, ".env")).mode & 0o777, 0o600);
  assert.ok(!exists(box.dir, ".env"), "it wrote through a link");
});

test("a list of files to copy replaces the default, and .worktreeinclude beats it", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({
    [CONDUCTOR]: 'file_include_globs = """\n*.db\n!big.db\nnode_modules/x/\n"""',
  });
  write(root, {
    ".env": "",
    "a.db": "",
    "big.db": "",
    "node_modules/x/i.js": "",
    "node_modules/y/i.js": "",
  });
  const copied = async (name) =>
    box.git((await box.json("new", name)).path, "ls-files", "--others");
  assert.equal(await copied("one"), "a.db\nnode_modules/x/i.js");
  write(root, { ".worktreeinclude": "\ufeff.env\r\n# only that\r\n" });
  assert.equal(await copied("two"), ".env");
});

test("creates from many clients at once get their own names and ports", async (t) => {
  const box = new Sandbox(t);
  box.repository();
  const made = await Promise.all(Array.from({ length: 12 }, () => box.json("new")));
  assert.equal(new Set(made.map(({ name }) => name)).size, 12);
  assert.equal(new Set(made.map(({ port }) => Math.floor(port / 10))).size, 12);
  assert.equal((await box.json("list")).length, 13);
});

test("other tools' worktrees appear without setup, and go with their runs", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository({
    [CONDUCTOR]: `scripts = { setup = "touch done", run = "node server.cjs $WORKBAY_PORT" }`,
  });
  box.git(root, "worktree", "add", "-q", "-b", "theirs", "../By Hand");
  const [, found] = await box.json("list");
  assert.deepEqual(
    [found.name, found.kind, found.branch, found.port, found.setup],
    ["by-hand", "external", "theirs", null, null],
  );

  const { pid } = await box.json("-w", "by-hand", "run", "--wait");
  box.git(root, "worktree", "move", "../By Hand", "../moved");
  assert.equal((await box.status("by-hand")).path, join(box.dir, "moved"));
  box.git(root, "worktree", "remove", "../moved");
  assert.equal((await box.json("list")).length, 1);
  await until(() => !exists(`/proc/${pid}`));
});

test("a create that the sidecar is killed in is undone by the next", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  const root = box.repository({ ".gitattributes": "a.txt filter=slow\n" });
  box.git(
    root,
    "config",
    "--global",
    "filter.slow.smudge",
    `touch $SANDBOX/reached; ${gate.wait}; false`,
  );
  box.git(root, "config", "--global", "filter.slow.required", "true");
  const before = await traces(box);
  const create = box.run(["new", "one"]);
  await until(() => exists(box.dir, "reached"));
  await box.killSidecar();
  gate.open();
  assert.equal((await create).code, 1);
  await until(() => box.processes().length === 0);
  await box.json("list");
  assert.deepEqual(await traces(box), before);
});

test("a hook that hangs holds up neither other workspaces nor the sidecar's exit", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository();
  await box.json("new", "other");
  write(root, { ".git/hooks/post-checkout": `#!/bin/sh\necho "$@" > $SANDBOX/hook\nsleep 600\n` });
  const create = box.run(["new", "one"]);
  assert.match(
    await until(() => exists(box.dir, "hook") && read(box.dir, "hook")),
    /^0{40} \w{40} 1\n$/,
  );
  await box.json("archive", "other");
  await box.json("sidecar", "stop");
  await create;
  assert.equal(read((await box.status("one")).path, "a.txt"), "a\n");
});

test("a create says when the root's settings have edits that it does not get", async (t) => {
  const box = new Sandbox(t);
  write(box.repository({ [CONDUCTOR]: `scripts.run = "old"` }), {
    [CONDUCTOR]: `scripts.run = "new"`,
  });
  assert.match((await box.json("new", "one")).notes[0], /settings committed on main/);
});

test("a worktree whose path is not UTF-8 is passed over", async (t) => {
  const box = new Sandbox(t);
  box.shell(box.repository(), "git worktree add -q -b odd ../$'caf\\xe9'");
  assert.equal((await box.json("list")).length, 1);
});
