import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { thinned } from "../support/checkout.mjs";
import { cloned } from "../support/remote.mjs";
import { Sandbox, write } from "../support/sandbox.mjs";

const LINES = Array.from({ length: 9 }, (_, line) => `${line}\n`).join("");

test("changes count files, committed or not, and commits against the target", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository();
  box.git(root, "branch", "release");
  const { path } = await box.json("new", "one", "--from", "release");
  assert.equal((await box.status("one")).changes.summary, "");
  box.commit(path, { "a.txt": "1", "b c": "" });
  write(path, { "a.txt": "2", "d/e": "", "d/f": "", ".env": "" });
  box.shell(
    root,
    "git commit -q --allow-empty -m 1; git branch -f release; git commit -q --allow-empty -m 2",
  );
  const expected = {
    target: "release",
    files: 4,
    uncommitted: 3,
    ahead: 1,
    behind: 1,
    merged: false,
    summary: "4 files ↑1 ↓1",
  };
  assert.deepEqual((await box.json("list"))[1].changes, expected);

  // The target outlasts an archive, and hands on to the default branch when it is deleted.
  await box.json("archive", "one");
  await box.json("restore", "one");
  assert.deepEqual((await box.status("one")).changes, expected);
  box.git(root, "branch", "-qD", "release");
  assert.match((await box.run(["-w", "one", "status"])).stdout, /4 files ↑1 ↓2, against main/);
});

test("`archive --merged` takes what the remote has merged in any way, and nothing else", async (t) => {
  const box = new Sandbox(t);
  const names = ["merge", "forward", "squash", "rebase", "dirty", "open", "later", "reset"];
  const push = cloned(box, Object.fromEntries(names.map((name) => [name, LINES])));
  await box.json("trust", "--yes");
  const paths = { fresh: (await box.json("new", "fresh")).path };
  for (const name of names) {
    paths[name] = (await box.json("new", name)).path;
    box.commit(paths[name], { [name]: LINES.replace("4", "four") });
    box.commit(paths[name], { [`${name}.new`]: "" });
    box.git(paths[name], "push", "-q", "origin", name);
  }
  box.shell(
    push.theirs,
    `git fetch -q; git merge -q origin/forward; sed -i s/1/one/ squash; git commit -qam Context
     git merge -q --no-edit origin/merge; git cherry-pick origin/rebase~ origin/rebase
     for name in squash dirty later; do git merge -q --squash origin/$name; git commit -qm $name; done
     echo more >> squash; git commit -qam Afterwards; git push -q origin main :squash :open`,
  );
  write(paths.dirty, { more: "" });
  box.commit(paths.later, { more: "" });
  box.shell(paths.reset, "git reset -q --hard main");
  box.shell(paths.fresh, "git pull -q origin main");

  const { stdout, stderr } = await box.run(["archive", "--merged"]);
  assert.deepEqual(stdout.match(/(?<=Archived )\w+/g), ["merge", "forward", "squash", "rebase"]);
  assert.equal(stderr, "dirty is merged, and is left as it has uncommitted changes.\n");
  assert.deepEqual(await box.json("archive", "--merged"), []);
});

test("looking at changes never takes the index's lock", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository();
  const { path } = await box.json("new", "one");
  const index = join(root, ".git/worktrees/one/index");
  box.shell(path, "touch -d 2001-01-01 a.txt");
  const before = fs.statSync(index).ino;
  await box.json("list");
  assert.equal(fs.statSync(index).ino, before);

  const loop = "for n in $(seq 40); do echo $n > a.txt; git commit -qam $n; done";
  const commits = box.start("bash", ["-ec", loop], { cwd: path });
  while (commits.child.exitCode === null) await box.json("list");
  assert.equal((await commits.done).code, 0, commits.stderr);
});

test("an archive shows its size, and delete tells lost commits from unpushed ones", async (t) => {
  const box = new Sandbox(t);
  cloned(box);
  const { path } = await box.json("new", "one");
  box.shell(
    path,
    `git -c protocol.file.allow=always submodule add -q $SANDBOX/origin.git lib; git commit -qm Lib
     git -C lib commit -q --allow-empty -m Inside; git -C lib tag wip; head -c 3000000 /dev/urandom > my.db
     mkdir node_modules; head -c 3000000 /dev/urandom > node_modules/a`,
  );
  await box.json("archive", "one");
  const loss = await thinned(box, "one");
  assert.match(
    loss,
    /my.db.*1 commit in submodules, not pushed\nNot pushed, and kept on the branch one: 1 commit/s,
  );
  assert.match((await box.run(["list", "--archived"])).stdout, /archived, 3\.\d MB/);
  await box.json("delete", "one", "--yes");
  assert.equal(box.git(box.root, "log", "-1", "--format=%s", "one"), "Lib");
});

test("work that only resembles what was merged is not merged", async (t) => {
  const box = new Sandbox(t);
  const push = cloned(box, { indent: LINES, move: LINES, merge: LINES });
  await box.json("trust", "--yes");
  const after = {
    indent: "sed -i 's/^new/  new/' indent; git commit -qam Indent",
    move: "sed -i '/^new/d; 7a new' move; git commit -qam Move",
    merge:
      "git merge -q --no-commit --no-ff origin/side; echo > extra; git add extra; git commit -qm Merge",
  };
  push("side", { side: "" });
  push("main", { other: "" }, "origin/side");
  for (const [name, commands] of Object.entries(after)) {
    const { path } = await box.json("new", name, "--from", "main");
    box.commit(path, { [name]: LINES.replace("2\n", "2\nnew\n") });
    push("main", { [name]: LINES.replace("2\n", "2\nnew\n") });
    box.shell(path, `git fetch -q; ${commands}`);
  }
  push("release", { release: "" });
  push(
    "main",
    "git merge -q --no-ff origin/release -m Release; git tag v1 HEAD^2; git push -q origin v1",
  );
  await box.json("new", "tagged", "--from", "v1");
  for (const [name, next] of [
    ["reused", "checkout -qb next"],
    ["rebasing", "rebase -q --exec false HEAD~ || :"],
  ]) {
    const { path } = await box.json("new", name);
    box.commit(path, { [name]: "" });
    box.shell(path, `git push -q origin HEAD:main; git ${next}`);
  }
  assert.deepEqual(await box.json("archive", "--merged"), []);
});
