import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connectAddon } from "../support/addon.mjs";
import { picker } from "../support/random.mjs";
import { cloned } from "../support/remote.mjs";
import { exists, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { create, spareOf, tended } from "../support/standby.mjs";

const PATHS = ["a.txt", "b.bat", "d", "d/e", "d/e/f.txt", "keep/k.txt", "keep/é '", "far/x.txt"];
const clear = 'rm -rf "$f"; mkdir -p "$(dirname "$f")"';
const EDITS = [
  `${clear}; printf '$Id$\\n%s\\n' $n > "$f"`,
  'echo $n >> "$f"',
  'rm -rf "$f"',
  'chmod +x "$f"',
  `${clear}; ln -s ../nowhere-$n "$f"`,
  `${clear}; git init -q "$f"; git -C "$f" commit -q --allow-empty -m $n`,
  'git mv "$f" moved-$n',
];
const RULES = ["*.txt eol=crlf", "* ident", "*.bat text eol=crlf", "*.txt -text"];
const CHANGES_OF_TERMS = [
  (rule) => `echo '${rule}' > .gitattributes`,
  (rule) => `mkdir -p keep; echo '${rule}' > keep/.gitattributes`,
  (rule) => `echo '${rule}' > .git/info/attributes`,
  (rule) => `mkdir -p ~/.config/git; echo '${rule}' > ~/.config/git/attributes`,
  (_, flag) => `git config core.autocrlf ${flag}`,
  (_, flag) => `git config --global core.symlinks ${flag}`,
  (_, flag) => (flag ? "git sparse-checkout set keep" : "git sparse-checkout disable"),
];

const contents = (box, path) =>
  box.shell(
    path,
    `find . -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec sha1sum {} + | sort
    git rev-parse HEAD; git ls-files --stage -v; git status --porcelain --ignored`,
  );

function assertLikeFresh(box, { name, path }) {
  const fresh = join(box.dir, `fresh-${name}`);
  box.git(box.root, "worktree", "add", "-q", "--detach", fresh, box.git(path, "rev-parse", "HEAD"));
  assert.equal(contents(box, path), contents(box, fresh), name);
}

async function withSpare(t, files) {
  const box = new Sandbox(t);
  await box.trustedRepository(files);
  assert.ok((await tended(box, "checkout")).spareBytes > 0);
  return box;
}

test("a claimed spare is like a fresh checkout, after random commits and changes of config", async (t) => {
  const box = await withSpare(t, { "keep/k.txt": "$Id$\nk\n", "far/x.txt": "x\n" });
  const [pick, claims] = [picker(20_270_102), []];
  const commit = (round) => {
    const edit = (_, n) =>
      `(n=${round}${n}; f="${pick(PATHS)}"; ${pick(EDITS)}) &>/dev/null || true`;
    const terms = pick([true, false, false, false, false]) && pick(CHANGES_OF_TERMS);
    const change = terms ? `(${terms(pick(RULES), pick([true, false]))}) &>/dev/null || true` : "";
    const edits = Array.from({ length: pick([0, 2, 6]) }, edit);
    box.shell(box.root, [...edits, "git add --sparse -A &>/dev/null || true", change].join("\n"));
    box.shell(
      box.root,
      "git add --sparse -A &>/dev/null || true; git commit -qm Next --allow-empty",
    );
  };
  for (let round = 0; round < 40; round++) {
    commit(round);
    await tended(box);
    commit(round);
    const from = pick([[], [], [], ["--from", "main~2"]]);
    const workspace = await create(box, `round-${round}`, ...from);
    assertLikeFresh(box, workspace);
    claims.push(workspace.wasSpare);
  }
  t.diagnostic(`${claims.filter(Boolean).length} of ${claims.length} were the spare`);
  assert.ok(claims.filter(Boolean).length > 20 && claims.includes(false));
});

test("there is a spare after a trusted repository's first workspace, and git knows nothing of it", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ [OWN]: `scripts.setup = "echo setup >> $SANDBOX/ran"` });
  write(root, {
    ".env": "A=1",
    ".git/hooks/post-checkout": `#!/bin/sh\necho "hook $1 $3 $(basename $PWD) $(cat a.txt)" >> $SANDBOX/ran`,
  });
  await box.json("new", "untrusted");
  assert.match((await tended(box)).text, /not trusted/);
  await box.json("archive", "untrusted");
  await box.json("trust", "--yes");
  await box.json("new", "one", "--wait");
  const before = read(box.dir, "ran");
  const known = () =>
    box.shell(root, "git worktree list; git worktree prune -nv; git for-each-ref");
  const refs = known();
  await until(() => spareOf(box));
  assert.deepEqual([known(), read(box.dir, "ran")], [refs, before]);
  assert.ok(!exists(spareOf(box), ".env"));

  box.commit(root, { "a.txt": "newer" });
  const { wasSpare, path, branch } = await create(box, "Two", "--wait");
  assert.deepEqual([wasSpare, branch, read(path, ".env")], [true, "two", "A=1"]);
  assert.equal(read(box.dir, "ran"), `${before}hook ${"0".repeat(40)} 1 two newer\nsetup\n`);
});

test("a sparse checkout and LFS files come from the spare", async (t) => {
  const box = await withSpare(t, { "keep/k.txt": "k", "far/x.txt": "x" });
  box.shell(box.root, "git lfs install; git lfs track '*.bin'; echo large > keep/a.bin");
  box.commit(box.root, {});
  box.git(box.root, "sparse-checkout", "set", "keep");
  await tended(box);
  box.commit(box.root, { "keep/b.bin": "larger" });
  const workspace = await create(box, "one");
  assertLikeFresh(box, workspace);
  const { wasSpare, path } = workspace;
  assert.deepEqual(
    [wasSpare, exists(path, "far"), read(path, "keep/b.bin")],
    [true, false, "larger"],
  );
});

test("no spare is made where a filter would run, and none is used that has been changed", async (t) => {
  const box = await withSpare(t, { "d/b.txt": "b" });
  for (const [index, change] of ["echo x >> d/b.txt", "touch d/new", "rm a.txt"].entries()) {
    await tended(box);
    box.shell(spareOf(box), change);
    assertLikeFresh(box, await create(box, `changed-${index}`));
  }
  box.git(box.root, "config", "filter.where.smudge", "pwd | tee -a $SANDBOX/filtered");
  assert.ok((await tended(box)).spareBytes);
  box.commit(box.root, { "d/.gitattributes": "b.txt filter=where" });
  assert.match((await tended(box)).text, /a git filter other than LFS would run/);
  assert.ok(!exists(box.dir, "filtered"));
  const { path } = await box.json("new", "filtered");
  assert.equal(read(path, "d/b.txt"), `${path}\n`);
});

test("a spare goes when it is switched off, unused, untrusted or short of room", async (t) => {
  const box = await withSpare(t);
  const isGone = () => !exists(box.home, "workspaces/.spares");
  for (const [config, why] of [
    ["standby_days = 0", /no new workspace/],
    ["standby_min_free_mb = 999999999", /is free on the disk/],
  ]) {
    await box.json("sidecar", "stop");
    write(box.home, { "config.toml": config });
    await box.json("path");
    await until(isGone);
    assert.match((await tended(box)).text, why);
    write(box.home, { "config.toml": "" });
    assert.ok((await tended(box)).spareBytes);
  }
  await box.refused("forbidden", ["standby", "off"], { env: { WORKBAY_AGENT: "1" } });
  await box.json("standby", "off");
  assert.ok(isGone());
  await box.json("new", "one");
  assert.equal((await tended(box)).spareBytes, null);
  await tended(box, "checkout");
  await box.json("trust", "--revoke");
  await until(isGone);
});

test("ignored files that came or went since they were last looked for are copied rightly", async (t) => {
  const box = await withSpare(t, { "d/e/b.txt": "b", ".gitignore": ".env\nout/\n" });
  const steps = [
    [{ "d/e/.env": "1" }, "d/e/.env"],
    [{ "new/deep/.env": "2", "d/.env.a": "3" }, "d/e/.env new/deep/.env"],
    [{ ".git/info/exclude": ".env.a" }, "d/.env.a d/e/.env new/deep/.env"],
    [{ ".gitignore": "out/" }, "d/.env.a"],
  ];
  for (const [index, [files, copied]] of steps.entries()) {
    await tended(box);
    write(box.root, files);
    const { path } = await box.json("new", `step-${index}`);
    assert.equal(box.shell(path, "find * -name '.env*' | sort | xargs").trim(), copied);
  }
});

test("a copied build is older than the sources, which git takes as settled", async (t) => {
  const box = await withSpare(t, { ".gitignore": "out/", ".worktreeinclude": "out/" });
  write(box.root, { "out/built": "" });
  const { path, wasSpare } = await create(box, "one");
  const time = (...file) => fs.statSync(join(...file)).mtimeMs;
  assert.ok(wasSpare && time(path, "out/built") < time(path, "a.txt"));

  await box.json("standby", "off");
  const cold = await box.json("new", "two");
  const second = (...file) => Math.floor(time(...file) / 1000);
  await until(() => second(box.root, ".git/worktrees/two/index") > second(cold.path, "a.txt"));
  write(cold.path, { "a.txt": "b\n" });
  assert.equal(box.git(cold.path, "status", "--short"), " M a.txt");
});

test("a create that was prepared for does not fetch again", async (t) => {
  const box = new Sandbox(t);
  const push = cloned(box);
  await box.json("trust", "--yes");
  const connection = await connectAddon(box);
  box.cleanups.push(() => connection.close());
  const [place, start] = [{ dir: box.root, workspace: null }, {}];
  const pushed = push("main", { "a.txt": "pushed" });
  await connection.call("standby/prepare", { place, start });
  fs.renameSync(push.origin, `${push.origin}-away`);
  const { path, notes } = await connection.call("workspace/create", {
    place,
    start,
    prepared: true,
  });
  assert.deepEqual([box.git(path, "rev-parse", "HEAD"), notes], [pushed, []]);
  assert.match((await box.json("new")).notes[0], /Could not fetch/);
});
