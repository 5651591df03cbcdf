import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { archiveAndCollect, snapshot, thinned } from "../support/checkout.mjs";
import { CONDUCTOR, read, Sandbox, until, write } from "../support/sandbox.mjs";

const CONFLICT = `git checkout -qb side main; echo side > a.txt; git commit -qam Side; git checkout -q one
  echo mine > a.txt; git commit -qam Mine`;

for (const [work, commands] of Object.entries({
  "staged, unstaged, untracked and ignored work": `echo 1 > a.txt; git add a.txt; echo 2 > a.txt; git rm -q server.cjs
    echo s > staged; git add staged; rm staged; echo i > intent; git add -N intent; echo e > .env; echo d > my.db`,
  "modes, links, empty folders and odd names": `chmod 600 a.txt; chmod +x server.cjs; mkdir empty
    ln -s $SANDBOX/home outside; ln -s nowhere dangling; echo x > $'new\\nline'; echo y > $'caf\\xe9'`,
  "a skip-worktree edit": "git update-index --skip-worktree a.txt; echo hidden > a.txt",
  "a commit on a detached HEAD":
    "git checkout -q --detach; echo d > a.txt; git commit -qam Detached",
  "a merge with a conflict": `${CONFLICT}; git merge side || git branch -qD side`,
  "a rebase with a conflict": `${CONFLICT}; git rebase side || git branch -qD side`,
  "a rebase stopped on an edit": `for n in 1 2; do echo $n > $n; git add $n; git commit -qm $n; done
    GIT_SEQUENCE_EDITOR="sed -i 1s/pick/edit/" git rebase -qi main; echo amended > 1`,
  "a stash, a bisect and a commit that only the reflog has": `git commit -q --allow-empty -m Gone; git reset -q HEAD~
    echo s > a.txt; git stash -q; git bisect start`,
  "a submodule's commit whose pointer is committed": `git -c protocol.file.allow=always submodule add -q $SANDBOX/app lib
    cd lib; git checkout -q --detach; echo s > a.txt; git commit -qam Inside; cd ..; git add lib; git commit -qm Lib`,
  "a commit in a submodule": `git -c protocol.file.allow=always submodule add -q $SANDBOX/app lib
    git commit -qm Lib; cd lib; echo s > a.txt; git commit -qam Inside; echo u > a.txt`,
})) {
  test(`archive, gc and restore keep ${work}`, async (t) => {
    const box = new Sandbox(t);
    box.repository();
    const { path } = await box.json("new", "one");
    box.shell(path, commands);
    const before = snapshot(box, path);
    await archiveAndCollect(box, "one");
    await box.json("restore", "one");
    assert.equal(snapshot(box, path), before);
    box.shell(
      path,
      "git gc -q --prune=now; git fsck --no-dangling; git submodule foreach git fsck",
    );
    assert.equal(box.git(path, "for-each-ref", "refs/workbay"), "");
  });
}

for (const option of ["--object-format=sha256", "--separate-git-dir=elsewhere"]) {
  test(`the life cycle works after git init ${option}`, async (t) => {
    const box = new Sandbox(t);
    write(box.repository({}, { init: [option] }), { ".env": "e" });
    const { path, branch } = await box.json("new", "one");
    box.shell(path, "echo 1 > a.txt; git add a.txt");
    const before = snapshot(box, path);
    await archiveAndCollect(box, "one");
    await box.json("restore", "one");
    assert.deepEqual([branch, read(path, ".env"), snapshot(box, path)], ["one", "e", before]);
  });
}

test("only ignored caches and committed files are dropped, and secrets stay out of git", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ ".gitignore": "/node_modules\n/tagged\n/dist\n.env\n.turbo\n" });
  const { path } = await box.json("new", "one");
  write(path, {
    "node_modules/x.js": "",
    "tagged/CACHEDIR.TAG": "",
    "dist/out.js": "",
    "fixtures/node_modules/mine.js": "",
    ".turbo/config.json": "{}",
    ".env": "TOKEN=hunter2",
  });
  box.git(path, "add", "-f", ".turbo/config.json");
  await box.json("archive", "one");
  assert.match(
    await thinned(box, "one"),
    /4 files in no commit: .env, .turbo\/config.json, dist\/out.js, fixtures\/node_modules\/mine.js\n/,
  );
  assert.ok(!box.git(root, "cat-file", "--batch-all-objects", "--batch").includes("hunter2"));
  assert.equal(fs.statSync(join(box.home, "archives")).mode & 0o077, 0);
});

test("a file that a filter would change comes back byte for byte", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository({ ".gitattributes": "a.txt filter=strip\n" });
  box.git(root, "config", "filter.strip.clean", "grep -v output");
  const { path } = await box.json("new", "one");
  write(path, { "a.txt": "a\noutput\n" });
  box.git(path, "add", "a.txt");
  assert.equal(box.git(path, "status", "--short"), "");
  await archiveAndCollect(box, "one");
  await box.json("restore", "one");
  assert.equal(read(path, "a.txt"), "a\noutput\n");
});

test("the archive script runs after the runs, with no terminal, and cannot stop the archive", async (t) => {
  const box = new Sandbox(t);
  const archive = "test -t 0 -o -t 1 && exit 9; cat stopped > dump.db; echo dumped; exit 2";
  const run = "trap 'echo yes > stopped' INT; node server.cjs $WORKBAY_PORT";
  await box.trustedRepository({
    [CONDUCTOR]: `scripts = { archive = "${archive}", run = "${run}" }`,
  });
  const { path } = await box.json("new", "one");
  await box.json("-w", "one", "run", "--wait");
  assert.match((await box.json("archive", "one")).notes[0], /failed with exit code 2/);
  assert.equal(await box.logs("one", "archive"), "dumped\n");
  await box.refused("conflict", ["-w", "one", "run"]);
  await box.json("restore", "one");
  assert.equal(read(path, "dump.db"), "yes\n");

  write(box.home, { "config.toml": "archive_timeout_seconds = 1" });
  await box.json("settings", "set", "scripts.archive", "sleep 600");
  assert.match((await box.json("archive", "one")).notes[0], /timed out/);
});

test("nothing starts in a workspace that is being archived, and other calls go on", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  await box.trustedRepository({
    [CONDUCTOR]: `scripts = { archive = "${gate.wait}", run = "sleep 600" }`,
  });
  await box.json("new", "one");
  const caller = box.start("workbay", ["archive", "one"]);
  await until(async () => (await box.status("one")).archive?.status === "running");
  await box.refused("conflict", ["-w", "one", "run"]);
  await box.refused("conflict", ["archive", "one"]);
  await box.json("new", "two");
  caller.child.kill("SIGKILL");
  gate.open();
  await until(async () => (await box.status("one")).state === "archived");
});

for (const [change, command, branch] of [
  ["was deleted", "git branch -qD one", "one"],
  ["has moved", "git branch -qf one main", "one-restored"],
  ["is checked out elsewhere", "git worktree add -q ../one one", "one-restored"],
]) {
  test(`restore keeps the commits of a branch that ${change}`, async (t) => {
    const box = new Sandbox(t);
    const root = box.repository();
    const { path } = await box.json("new", "one");
    const head = box.commit(path, { "b.txt": "b" });
    await box.json("archive", "one");
    box.shell(root, `${command}; git reflog expire --expire=now --all; git gc -q --prune=now`);
    assert.equal((await box.json("restore", "one")).branch, branch);
    assert.equal(box.shell(path, "git rev-parse HEAD; git status --short"), `${head}\n`);
  });
}

test("a workspace whose folder is gone is archived and restored from its index", async (t) => {
  const box = new Sandbox(t);
  box.repository();
  const { path } = await box.json("new", "one");
  box.shell(path, 'echo staged > a.txt; git add a.txt; rm -r "$PWD"');
  await archiveAndCollect(box, "one");
  await box.json("restore", "one");
  assert.deepEqual(
    [read(path, "a.txt"), box.git(path, "status", "--short")],
    ["staged\n", "M  a.txt"],
  );
});

test("what cannot be archived or restored is left as it is", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository();
  const { path } = await box.json("new", "one");
  write(path, { "a.txt": "edited" });
  await box.refused("conflict", ["archive", "root"]);
  await box.refused("conflict", ["restore", "one"]);
  await box.refused("conflict", ["delete", "one", "--yes"]);

  write(root, { ".git/refs/workbay": "in the way\n" });
  await box.refused("git", ["archive", "one"]);
  assert.deepEqual([(await box.status("one")).state, read(path, "a.txt")], ["active", "edited"]);
  fs.rmSync(join(root, ".git/refs/workbay"));

  await box.json("archive", "one");
  write(path, { "theirs.txt": "theirs" });
  await box.refused("taken", ["restore", "one"]);
  fs.rmSync(join(path, "theirs.txt"));
  await box.json("restore", "one");
  assert.equal(read(path, "a.txt"), "edited");
});

test("a shell inside a workspace can archive it and restore it", async (t) => {
  const box = new Sandbox(t);
  box.repository();
  const { path } = await box.json("new", "one");
  const status = box.shell(
    path,
    "echo e > a.txt; workbay archive >&2; workbay list >&2; workbay restore one >&2; git status --short",
  );
  assert.equal(status, " M a.txt\n");
});

test("delete says what is lost, keeps a branch that has commits, and frees the name", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository();
  const { path } = await box.json("new", "one");
  box.commit(path, { "b.txt": "b" });
  box.shell(
    path,
    "git checkout -q --detach; git commit -q --allow-empty -m Loose; echo x > notes.md",
  );
  await box.json("new", "unused");
  for (const name of ["one", "unused"]) await box.json("archive", name);

  const terminal = box.onTerminal("workbay delete one");
  await terminal.sees(/1 file in no commit: notes.md.*1 commit on no branch.*\[y\/N\]/s);
  terminal.type("y\n");
  await terminal.done;
  await box.json("delete", "unused", "--yes");
  assert.equal(
    box.git(root, "for-each-ref", "--format=%(refname)"),
    "refs/heads/main\nrefs/heads/one",
  );
  assert.deepEqual(fs.readdirSync(join(box.home, "archives")), []);
  assert.equal((await box.json("new", "unused")).name, "unused");
});

test("a copy of a repository does not take the original's workspaces for its own", async (t) => {
  const box = new Sandbox(t);
  box.repository();
  await box.json("new", "one");
  box.shell(box.dir, "cp -a app copy");
  await box.refused("not-found", ["-C", "../copy", "archive", "one"]);
});

test("workspaces and archives follow a repository whose folder is renamed", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository();
  const [kept, away] = [await box.json("new", "kept"), await box.json("new", "away")];
  write(away.path, { "a.txt": "edited" });
  await box.json("archive", "away");
  await thinned(box, "away");
  box.shell(box.dir, "mv app renamed");
  box.root = join(box.dir, "renamed");

  const { port, trusted } = await box.status("kept");
  assert.deepEqual([port, trusted, box.git(kept.path, "status", "--short")], [kept.port, true, ""]);
  await box.json("restore", "away");
  assert.equal(box.git(away.path, "status", "--short"), " M a.txt");
});

test("a stopped rebase can be finished after a restore, though its branch has moved", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository();
  const { path } = await box.json("new", "one");
  box.commit(path, { mine: "" });
  box.shell(path, "git rebase -q --exec 'test -e $SANDBOX/go' main || :");
  await box.json("archive", "one");
  box.shell(root, "git branch -f one main; touch $SANDBOX/go");
  assert.match((await box.json("restore", "one")).notes[0], /has moved/);
  box.git(path, "rebase", "--continue");
  assert.equal(box.git(path, "branch", "--show-current"), "one-restored");
});
