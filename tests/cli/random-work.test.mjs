import assert from "node:assert/strict";
import { test } from "node:test";
import { archiveAndCollect, snapshot } from "../support/checkout.mjs";
import { picker } from "../support/random.mjs";
import { Sandbox } from "../support/sandbox.mjs";

const SEEDS = 12;
const PATHS = ["a.txt", "server.cjs", "new", "d/e/f", "d/g h", ".env", "my.db", "é'$"];
const EDITS = [
  'mkdir -p "$(dirname "$f")"; echo $n >> "$f"',
  'mkdir -p "$(dirname "$f")"; echo $n > "$f"; git add -f "$f"',
  'rm -f "$f"',
  'git rm -q --cached "$f"',
  'git add -N "$f"',
  'chmod $((n % 2 ? 755 : 600)) "$f"',
  'rm -f "$f"; ln -s ../nowhere-$n "$f"',
  'rm -f "$f"; mkdir -p "$f"',
  'git update-index --skip-worktree "$f"; echo $n >> "$f"',
  'git update-index --assume-unchanged "$f"; echo $n >> "$f"',
  "git commit -qm $n",
  "git checkout -q --detach",
  "git reset -q --soft HEAD~",
  "git merge -q side",
  "git rebase -q --autostash side",
  "git cherry-pick side",
];

test("random work is the same after archive, gc and restore", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository();
  box.shell(
    root,
    "git checkout -qb side; echo s > a.txt; echo s > new; git add -A; git commit -qm Side; git checkout -q main",
  );
  const seen = new Set();
  for (let seed = 1; seed <= SEEDS; seed++) {
    const [pick, name] = [picker(seed * 7919), `seed-${seed}`];
    const { path } = await box.json("new", name);
    // Many edits do not apply to the state that they find, and that is as good as any.
    const edit = (_, n) =>
      `(n=${n}; f="${pick(PATHS).replace("$", "\\$")}"; ${pick(EDITS)}) >/dev/null 2>&1 || true`;
    const edits = Array.from({ length: 25 }, edit).join("\n");
    box.shell(path, edits);
    const before = snapshot(box, path);
    await archiveAndCollect(box, name);
    await box.json("restore", name);
    assert.equal(snapshot(box, path), before, `seed ${seed}:\n${edits}`);
    box.git(path, "fsck", "--no-dangling");
    seen.add(before);
  }
  assert.equal(seen.size, SEEDS);
});
