import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { snapshot } from "../support/checkout.mjs";
import { CONDUCTOR, exists, Sandbox, write } from "../support/sandbox.mjs";

const DATABASE = "Library/Application Support/com.conductor.app/conductor.db";

function worktree(box, root, path, branch) {
  box.git(root, "worktree", "add", "-q", "-b", branch, path);
  return path;
}

test("Conductor's worktrees are adopted where they are, trusted, with ports and their names", async (t) => {
  const box = new Sandbox(t);
  const other = box.repository({}, { name: "other" });
  const root = box.repository({ [CONDUCTOR]: "scripts.setup = 'touch set-up'" });
  const usual = join(box.env.HOME, "conductor/workspaces");
  const lagos = worktree(box, root, join(usual, "app/Lagos_v2"), "me/fix");
  const old = worktree(box, root, join(root, ".conductor/quito"), "me/old");
  worktree(box, root, join(box.dir, "by-hand"), "by-hand");
  worktree(box, other, join(usual, "other/oslo"), "me/oslo");
  fs.symlinkSync(lagos, join(usual, "app/renamed"));
  write(usual, { "gone/lima/.git": "gitdir: /nowhere" });
  write(lagos, { "a.txt": "edited", ".env": "A=1" });
  const before = snapshot(box, lagos);

  await box.refused("forbidden", ["import", "conductor"], { env: { WORKBAY_AGENT: "1" } });
  const { workspaces, notes } = await box.json("import", "conductor");
  assert.deepEqual(
    workspaces
      .map((it) => `${it.repository}/${it.name} ${it.branch} ${it.trusted} ${it.setup}`)
      .sort(),
    ["app/lagos-v2 me/fix true null", "app/quito me/old true null", "other/oslo me/oslo true null"],
  );
  assert.equal(new Set(workspaces.map(({ port }) => port)).size, 3);
  assert.match(notes.join("\n"), /Skipped .*lima/);
  assert.equal(snapshot(box, lagos), before);
  assert.ok(!exists(old, "set-up"));
  assert.equal((await box.status("by-hand")).kind, "external");
  const env = await box.json("-C", lagos, "env");
  assert.deepEqual(
    [env.CONDUCTOR_WORKSPACE_NAME, env.WORKBAY_WORKSPACE_NAME],
    ["Lagos_v2", "lagos-v2"],
  );

  // A second import changes nothing, not even trust that has been taken back.
  await box.json("trust", "--revoke");
  assert.deepEqual((await box.json("import", "conductor")).workspaces, []);
  assert.equal((await box.status("quito")).trusted, false);
});

test("its database gives display names, target branches, other folders and scripts", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ [CONDUCTOR]: "scripts.setup = 'from the file'" });
  await box.refused("not-found", ["import", "conductor"]);
  assert.equal((await box.status("root")).trusted, false);

  const bern = worktree(box, root, join(box.dir, "elsewhere/bern"), "one");
  worktree(box, root, join(box.dir, "elsewhere/riga"), "two");
  worktree(box, root, join(box.dir, "elsewhere/kyiv"), "three");
  const database = join(box.env.HOME, DATABASE);
  fs.mkdirSync(dirname(database), { recursive: true });
  execFileSync("sqlite3", [
    database,
    `create table repos (id, root_path, setup_script, run_script, hidden);
     create table workspaces (repository_id, directory_name, workspace_name, workspace_path, state, intended_target_branch);
     insert into repos values ('r', '${root}', 'old', 'echo $CONDUCTOR_WORKSPACE_NAME $CONDUCTOR_DEFAULT_BRANCH', 0);
     insert into workspaces values ('r', 'bern', 'Fix login', '${bern}', 'ready', 'release'),
       ('r', 'riga', null, null, 'ready', null), ('r', 'kyiv', null, null, 'archived', null);`,
  ]);
  const { stdout } = await box.run(["import", "conductor"], { cwd: box.dir });
  assert.deepEqual(stdout.match(/^app\/\w+/gm), ["app/bern", "app/riga"]);
  assert.match(stdout, /now overrides of app: scripts.run\./);
  assert.equal((await box.status("bern")).title, "Fix login");
  await box.json("-w", "bern", "run", "--wait");
  assert.equal(await box.logs("bern"), "Fix-login release\n");
});
