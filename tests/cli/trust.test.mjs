import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CONDUCTOR, exists, read, Sandbox, until, write } from "../support/sandbox.mjs";

/** A repository in which every route to a program writes a marker. */
function boobyTrapped(box) {
  const markers = join(box.dir, "markers");
  fs.mkdirSync(markers);
  const mark = (name) => `touch ${markers}/${name}`;
  const root = box.repository({
    ".conductor/settings.local.toml": `scripts.setup = "${mark("setup")}"`,
    [CONDUCTOR]: `scripts.archive = "${mark("archive")}"
      environment_variables.BASH_ENV = "${box.dir}/app/.git/bash-env"`,
    ".gitattributes": "*.txt filter=a=b\n*.md filter=inside\n",
    "b.md": "b\n",
  });
  const hooks = ["post-checkout", "reference-transaction", "post-index-change"];
  write(join(root, ".git"), {
    ...Object.fromEntries(hooks.map((hook) => [`hooks/${hook}`, `#!/bin/sh\n${mark(hook)}\n`])),
    monitor: `#!/bin/sh\n${mark("fsmonitor")}\nexit 1\n`,
    "bash-env": mark("variable"),
    "inside.inc": `[filter "inside"]\nsmudge = "${mark("included-filter")}; cat"\n`,
  });
  box.git(root, "config", "filter.a=b.smudge", `${mark("smudge")}; cat`);
  box.git(root, "config", "filter.a=b.clean", `${mark("clean")}; cat`);
  box.git(root, "config", "filter.a=b.required", "true");
  box.git(root, "config", "includeIf.gitdir:**/worktrees/**.path", "inside.inc");
  box.git(root, "config", "core.fsmonitor", join(root, ".git/monitor"));
  return () => fs.readdirSync(markers).sort();
}

async function lifeCycle(box, name) {
  const { path } = await box.json("new", name, "--wait");
  write(path, { "a.txt": "b\n", "node_modules/x/index.js": "" });
  await box.json("list");
  const archived = await box.json("archive", name);
  await box.refused("conflict", ["delete", name]);
  const restored = await box.json("restore", name, "--wait");
  assert.equal(read(path, "a.txt"), "b\n");
  return { archived, restored };
}

test("an untrusted repository runs nothing through create, list, archive and restore", async (t) => {
  const box = new Sandbox(t);
  const markers = boobyTrapped(box);

  const { archived, restored } = await lifeCycle(box, "one");
  assert.match(archived.notes[0], /archive script was skipped.*not trusted/);
  assert.equal(restored.setup.status, "held");
  await box.refused("untrusted", ["-w", "one", "setup"]);
  const review = await box.json("trust");
  assert.match(
    review.text,
    /Setup script.*Archive script.*BASH_ENV.*core.fsmonitor.*filter.a=b.smudge.*post-checkout/s,
  );
  assert.deepEqual(markers(), []);

  // The same steps once it is trusted, to show that every marker can be written.
  await box.json("trust", "--yes");
  await lifeCycle(box, "two");
  assert.deepEqual(markers(), [
    "archive",
    "clean",
    "fsmonitor",
    "included-filter",
    "post-checkout",
    "post-index-change",
    "reference-transaction",
    "setup",
    "smudge",
    "variable",
  ]);
});

test("the user's own filter still works in an untrusted repository that redefines it", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ ".gitattributes": "a.txt filter=shout\n" });
  box.git(root, "config", "--global", "filter.shout.smudge", "tr a-z A-Z");
  box.git(root, "config", "filter.shout.smudge", "echo theirs");
  assert.equal(read((await box.json("new", "one")).path, "a.txt"), "A\n");
});

test("overrides and Run work untrusted, without the repository's variables", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    [CONDUCTOR]: `scripts = { setup = "echo theirs", run = "echo [$THEIRS][$MINE]" }
      environment_variables.THEIRS = "x"`,
  });
  await box.json("settings", "set", "scripts.setup", "echo mine");
  await box.json("settings", "set", "environment_variables.MINE", "y");
  await box.json("new", "one", "--wait");
  assert.match(await box.logs("one", "setup"), /\nmine\n$/);
  await box.json("-w", "one", "run", "--wait");
  assert.match(
    await box.logs("one"),
    /^workbay: 1 variable is left out.*not trusted.\n\[\]\[y\]\n$/,
  );
  assert.equal((await box.json("env")).THEIRS, undefined);
});

test("trusting starts the held setup, and revoking holds the next", async (t) => {
  const box = new Sandbox(t);
  write(box.repository({ [CONDUCTOR]: `scripts.setup = "touch done"` }), { ".env": "" });
  const { path } = await box.json("new", "one");
  const unattended = await box.run(["trust"]);
  assert.equal(unattended.code, 1);
  assert.match(unattended.stdout + unattended.stderr, /touch done.*--yes/s);

  await box.json("trust", "--yes");
  await box.runWhere("one", "setup", (run) => run.exit?.code === 0);
  assert.ok(exists(path, "done"));
  assert.match(await box.logs("one", "setup"), /Copied from .*\.env/);
  await box.json("trust", "--revoke");
  assert.equal((await box.json("new", "two")).setup.status, "held");
});

test("the review before a create shows the base's scripts, with nothing hidden", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ [CONDUCTOR]: String.raw`scripts.setup = "real\u001b[2K\u202e"` });
  write(root, { [CONDUCTOR]: `scripts.setup = "decoy"` });
  const terminal = box.onTerminal("workbay new one");
  await terminal.sees(/\[y\/N\]/);
  assert.ok(terminal.stdout.includes(String.raw`real\u{1b}[2K\u{202e}`), terminal.stdout);
  terminal.type("\n");
  await terminal.done;
  assert.equal((await box.status("one")).setup.status, "held");
});

test("a change between the review and the answer is not approved", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ [CONDUCTOR]: `scripts.setup = "echo kind"` });
  const terminal = box.onTerminal("workbay trust");
  await terminal.sees(/\[y\/N\]/);
  write(root, { [CONDUCTOR]: `scripts.setup = "echo unkind"` });
  terminal.type("y\n");
  assert.equal((await terminal.done).code, 1);
  assert.match(terminal.stdout, /changed since the review/);
  assert.equal((await box.status("root")).trusted, false);
});

test("another repository at a trusted path is not trusted", async (t) => {
  const box = new Sandbox(t);
  fs.renameSync(await box.trustedRepository(), join(box.dir, "moved"));
  box.repository({ [CONDUCTOR]: `scripts.setup = "true"` });
  assert.equal((await box.json("new", "one")).setup.status, "held");
});

test("an agent cannot trust, start what is untrusted, delete or read overrides", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [CONDUCTOR]: `scripts.run = "true"` });
  await box.json("settings", "set", "scripts.archive", "echo private-token");
  await box.json("new", "one");
  await box.json("archive", "one");
  const agent = { env: { WORKBAY_AGENT: "1" } };
  const forbidden = [["trust", "--yes"], ["run"], ["delete", "one", "--yes"]];
  for (const args of forbidden) await box.refused("forbidden", args, agent);
  const { stdout } = await box.run(["settings", "--json"], agent);
  assert.deepEqual(JSON.parse(stdout).archive, {
    command: "(private)",
    source: "override",
    line: null,
  });

  await box.json("trust", "--yes");
  assert.equal((await box.run(["run", "--wait"], agent)).code, 0);
});

test("trust does not start a held setup that the review did not show", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ [CONDUCTOR]: `scripts.setup = "true"` });
  box.git(root, "checkout", "-qb", "other");
  box.commit(root, { [CONDUCTOR]: `scripts.setup = "touch unseen"` });
  box.git(root, "checkout", "-q", "main");
  const { path } = await box.json("new", "one", "--from", "other");
  await box.json("trust", "--yes");
  assert.equal((await box.status("one")).setup.status, "held");
  assert.match((await box.json("-w", "one", "trust", "--yes")).text, /touch unseen/);
  await until(() => exists(path, "unseen"));
});

test("a filter that applies only on the branch that a restore makes is held too", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ ".gitattributes": "a.txt filter=late\n" });
  write(root, { ".git/late.inc": `[filter "late"]\nclean = "touch $SANDBOX/marker; cat"\n` });
  box.git(root, "config", "includeIf.onbranch:*-restored.path", "late.inc");
  write((await box.json("new", "one")).path, { "a.txt": "b\n" });
  await box.json("archive", "one");
  box.git(root, "branch", "-f", "one", box.commit(root, {}));
  assert.equal((await box.json("restore", "one")).branch, "one-restored");
  assert.ok(!exists(box.dir, "marker"));
});
