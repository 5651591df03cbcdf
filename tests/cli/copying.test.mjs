import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { thinned } from "../support/checkout.mjs";
import { exists, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";

const listing = (box, folder) =>
  box.shell(
    folder,
    String.raw`find node_modules -type f -printf '%p %m %s %T@\n' -o ! -type p -printf '%p %y %m %l\n' | sort`,
  );

test("a large tree is copied faithfully under a low limit of open files", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ ".worktreeinclude": "node_modules/" });
  write(
    root,
    Object.fromEntries(
      Array.from({ length: 2000 }, (_, n) => [`node_modules/${n % 50}/${n}.js`, `${n}`]),
    ),
  );
  box.shell(
    join(root, "node_modules"),
    `mkdir empty private; chmod 700 private; echo x > tool; chmod 755 tool; touch -d 2001-01-01 tool
     ln -s tool link; ln -s 1 folder-link; ln -s $SANDBOX/home outside; ln -s nowhere dangling; mkfifo pipe`,
  );
  const { path } = JSON.parse(box.shell(root, "ulimit -n 64; workbay --json new one"));
  assert.equal(listing(box, path), listing(box, root));
  assert.equal(box.git(path, "status", "--short", "--ignored"), "!! node_modules/");
});

test("a virtualenv is not copied, and a note says why", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ ".gitignore": "env/", ".worktreeinclude": "env/" });
  write(root, { "env/pyvenv.cfg": "", "env/bin/python": "" });
  const { path, notes } = await box.json("new", "one");
  assert.ok(!exists(path, "env"));
  assert.match(notes[0], /^env was not copied: a virtualenv/);
});

test("a link that a branch has committed leads no copy out of the workspace", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({
    "config/a": "",
    ".gitignore": ".env*\ndata",
    ".worktreeinclude": ".env*\ndata/",
  });
  const outside = join(box.dir, "outside");
  box.shell(
    root,
    `mkdir ${outside}; git checkout -qb links; git rm -qr config
     for name in config data; do ln -s ${outside} $name; done; ln -s ${outside}/env .env
     git add -Af; git commit -qm Links; git checkout -q main`,
  );
  write(root, { ".env": "1", ".env.other": "1", "config/.env": "1", "data/a": "1" });
  const { path } = await box.json("new", "one", "--from", "links");
  assert.deepEqual(fs.readdirSync(outside), []);
  assert.equal(read(path, ".env.other"), "1");
  assert.equal(box.git(path, "status", "--short"), "");
});

test("archive and delete follow no link, and keep what the archive script wrote", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({
    [OWN]: "scripts.archive = 'echo dumped > dump.db'",
    "d/same": "x",
    ".gitignore": "node_modules\n*.db",
  });
  const { path } = await box.json("new", "one");
  write(box.dir, { "shared/sentinel": "", "shared/same": "x" });
  box.shell(path, "ln -s $SANDBOX/shared node_modules; rm -r d; ln -s $SANDBOX/shared d");
  await box.json("archive", "one");
  await thinned(box, "one");
  await box.json("restore", "one");
  assert.equal(read(path, "dump.db"), "dumped\n");
  await box.json("archive", "one");
  await box.json("delete", "one", "--yes");
  assert.deepEqual(fs.readdirSync(join(box.dir, "shared")), ["same", "sentinel"]);
});

test("a run that keeps writing is stopped first, and its cache is dropped in the background", async (t) => {
  const box = new Sandbox(t);
  const writer = "while :; do mkdir -p $PWD/node_modules; echo x > $PWD/node_modules/$RANDOM; done";
  box.repository({ [OWN]: `scripts.run = '${writer}'` });
  const { path } = await box.json("new", "one");
  await box.json("-w", "one", "run");
  await until(
    () => exists(path, "node_modules") && fs.readdirSync(join(path, "node_modules")).length > 200,
  );
  await box.json("archive", "one");
  assert.match(await thinned(box, "one"), /no uncommitted work/);
  assert.ok(!exists(path));
  assert.equal(box.shell(box.home, "find archives -name node_modules -o -name trash"), "");
});
