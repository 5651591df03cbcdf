import assert from "node:assert/strict";
import { test } from "node:test";
import { CONDUCTOR, exists, page, read, Sandbox, write } from "../support/sandbox.mjs";

test("the main job, with `workbay` alone", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  const root = box.repository(
    {
      [CONDUCTOR]: `
        [scripts]
        setup = "echo installing; ${gate.wait}; mkdir -p node_modules; echo installed"
        archive = 'echo "$CONDUCTOR_WORKSPACE_NAME" >> "$SANDBOX/archived"'
        [scripts.run.dev]
        command = "node server.cjs $CONDUCTOR_PORT"`,
    },
    { name: "Zoë's app" },
  );
  write(root, { ".env": "SECRET=1\n" });

  // Review and trust on a terminal; setup shows, and goes on without it.
  const terminal = box.onTerminal("workbay new 'Fix login'");
  await terminal.sees(/Setup script.*echo installing.*Trust zoe-s-app.*\[y\/N\]/s);
  terminal.type("y\n");
  await terminal.sees(/Copied from .*: \.env.*installing/s);
  terminal.type("\x1d");
  assert.equal((await terminal.done).code, 0);

  const first = await box.status("fix-login");
  assert.equal(first.setup.status, "running");
  assert.equal(read(first.path, ".env"), "SECRET=1\n");
  assert.equal(box.git(first.path, "branch", "--show-current"), "fix-login");

  // Run waits for setup, then serves on the workspace's own port.
  assert.equal((await box.json("-C", first.path, "run")).waitingFor, "setup");
  gate.open();
  const run = await box.json("-C", first.path, "run", "--wait");
  assert.deepEqual(
    [run.status, run.ports, run.directUrl],
    ["ready", [first.port], `http://localhost:${first.port}`],
  );

  const second = await box.json("new", "second", "--wait");
  await box.json("-w", "second", "run", "--wait");
  assert.deepEqual([await page(first.port), await page(second.port)], ["fix-login", "second"]);

  // A viewer comes and goes; the server stays.
  const viewer = box.onTerminal("workbay -w fix-login attach");
  await viewer.sees(new RegExp(`listening on ${first.port}`));
  viewer.child.kill("SIGKILL");
  await viewer.done;
  assert.equal((await box.status("fix-login")).runs[0].pid, run.pid);

  assert.equal((await box.json("-w", "fix-login", "stop"))[0].status, "stopped");
  assert.deepEqual([await page(first.port), await page(second.port)], [null, "second"]);

  const edits = { "a.txt": "edited\n", "new.txt": "new\n", ".env": "SECRET=2\n" };
  write(first.path, edits);
  assert.equal((await box.json("archive", "fix-login")).state, "archived");
  assert.equal(read(box.dir, "archived"), "fix-login\n");
  assert.ok(!exists(first.path));
  assert.ok(!box.git(root, "worktree", "list").includes("fix-login"));
  assert.deepEqual(
    (await box.json("list")).map(({ name }) => name),
    ["root", "second"],
  );

  const restored = await box.json("restore", "fix-login", "--wait");
  assert.deepEqual(
    [restored.path, restored.port, restored.setup.exit.code],
    [first.path, first.port, 0],
  );
  for (const [name, text] of Object.entries(edits)) assert.equal(read(first.path, name), text);
  assert.equal(box.git(first.path, "status", "--short"), " M a.txt\n?? new.txt");
});
