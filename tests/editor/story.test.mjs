import assert from "node:assert/strict";
import { test } from "node:test";
import { openEditor } from "../support/editor.mjs";
import { CONDUCTOR, exists, page, read, Sandbox, until, write } from "../support/sandbox.mjs";

const NAME_PROMPT = "What will you work on?";

test("the main job, in VS Code with the packaged extension", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  box.repository({
    "setup.sh": `echo installing packages; ${gate.wait}; echo installed`,
    [CONDUCTOR]: `[scripts]
      setup = "sh setup.sh"
      [scripts.run.dev]
      command = "node server.cjs $CONDUCTOR_PORT"`,
  });
  write(box.root, { ".env": "SECRET=1\n" });
  const main = await openEditor(box);
  await main.showSidebar();

  // New Workspace, by way of the trust review.
  const review = main.dialog(/Trust app\?.*sh setup.sh.*node server.cjs/s);
  await main.press("not trusted", "New Workspace", main.item("A generated name"));
  await main.answer(NAME_PROMPT, "Fix login");
  await review.waitFor();
  await main.screenshot("review");
  const trust = review.getByRole("button", { name: "Trust and Create" });
  const first = await main.windowOpenedBy(() => trust.click());

  // It is usable while setup runs in a terminal.
  await first.terminal(/Copied from .*\.env.*installing packages/s).waitFor();
  await first.status("setup", "Setting up").waitFor();
  await first.row("server.cjs", "Files Explorer").waitFor();
  await first.screenshot("setup");
  const { path, port } = await box.status("fix-login");
  assert.equal(read(path, ".env"), "SECRET=1\n");
  gate.open();
  await first.terminal("setup: finished").waitFor();

  // Run opens a tab, serves on the workspace's port, and becomes Stop.
  await first.status("run", "Run dev").click();
  await first.terminal(`listening on ${port}`).waitFor();
  await first.status("run", "Stop dev").waitFor();
  await first.status("url", "dev.fix-login.app.localhost").waitFor();
  await first.hasTabs("Setup", "Run dev");
  assert.equal(await page(port), "fix-login");

  // A second workspace runs beside it, and both windows and the shell see both.
  await main.page.bringToFront();
  await main.command("Workbay: New Workspace…");
  const second = await main.windowOpenedBy(() => main.answer(NAME_PROMPT, "Dark mode"));
  await second.status("run", "Run dev").click();
  await second.status("url").waitFor();
  const other = await box.status("dark-mode");
  assert.deepEqual([await page(port), await page(other.port)], ["fix-login", "dark-mode"]);
  await second.page.close();
  await main.row(`localhost:${port}`).waitFor();
  await main.row(`localhost:${other.port}`).waitFor();

  // The server and its tab outlast a reload.
  const [{ pid }] = (await box.status("fix-login")).runs;
  await first.page.bringToFront();
  await first.reload();
  await first.status("run", "Stop dev").waitFor();
  await first.terminal(`listening on ${port}`).waitFor();

  assert.equal((await box.status("fix-login")).runs[0].pid, pid);
  await first.showSidebar();
  await first.row(`localhost:${other.port}`).waitFor();
  await first.screenshot("running");

  await first.status("run", "Stop dev").click();
  await first.status("run", "Run dev").waitFor();
  await first.terminal("dev: stopped").waitFor();
  await until(async () => (await first.tab("Run dev").count()) === 1);
  assert.deepEqual([await page(port), await page(other.port)], [null, "dark-mode"]);

  // Archive with uncommitted edits, one of them not even saved, and restore.
  write(path, { "new.txt": "new\n", ".env": "SECRET=2\n" });
  await first.typeInto(`${path}/a.txt`, "typed");
  const closed = first.page.waitForURL(/ew=true/);
  await first.command("Workbay: Archive Workspace");
  await closed;
  assert.ok(!exists(path));

  await main.page.bringToFront();
  await main.press("Archived", null, main.row("Fix login"));
  await main.press("Fix login", "Restore Workspace", main.row("Archived"), "detached");
  await until(async () => {
    const { activity, setup } = await box.status("fix-login");
    return !activity && setup.exit;
  });
  assert.deepEqual(
    ["a.txt", "new.txt", ".env"].map((name) => read(path, name)),
    ["a\ntyped", "new\n", "SECRET=2\n"],
  );
});
