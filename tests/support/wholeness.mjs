import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { snapshot, thinned } from "./checkout.mjs";
import { exists, read } from "./sandbox.mjs";

/** One of each kind of unsaved work. */
export const WORK = `git checkout -q --detach; git commit -q --allow-empty -m Detached
  echo 1 > a.txt; git add a.txt; echo 2 > a.txt; echo u > untracked; echo mine > .env; ln -s a.txt link`;

export const inside = (...path) => (exists(...path) ? fs.readdirSync(join(...path)) : []);

/** Nothing anywhere tells that `name` was ever made. It must be the repository's only workspace. */
export function assertNoTrace(box, name) {
  const refs = box.git(box.root, "for-each-ref", `refs/heads/${name}`, "refs/workbay");
  const folders = [
    inside(box.home, "workspaces/app"),
    inside(box.root, ".git/worktrees"),
    inside(box.root, ".git/workbay"),
  ];
  assert.deepEqual([refs, ...folders.flat()], [""]);
}

export function assertFresh(box, path) {
  assert.equal(box.git(path, "status", "--short", "--ignored"), "!! .env");
  assert.equal(read(path, ".env"), read(box.root, ".env"));
}

/** The workspace is as it was, or is so after a restore. Returns the state that it was found in. */
export async function assertWhole(box, name, before) {
  const { state, activity, path } = await box.status(name);
  assert.equal(activity, null);
  assert.equal(exists(path), state === "active");
  box.shell(box.root, "git worktree prune; git gc -q --prune=now");
  if (state === "archived") await box.json("restore", name);
  assert.equal(snapshot(box, path), before);
  return state;
}

export const isListed = async (box) =>
  (await box.json("list", "--archived")).some(({ name }) => name === "one");

export async function withWork(box) {
  if (!(await isListed(box))) box.shell((await box.json("new", "one")).path, WORK);
  return snapshot(box, (await box.status("one")).path);
}

export async function archived(box) {
  const before = await withWork(box);
  await box.json("archive", "one");
  await thinned(box, "one");
  return before;
}
