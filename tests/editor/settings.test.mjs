import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { openEditor } from "../support/editor.mjs";
import { exists, OWN, page, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { VITE_PROJECT } from "../support/vite.mjs";

test("settings in the editor", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository(VITE_PROJECT);
  write(root, { ".env": "A=1", ".npmrc": "audit=false\nupdate-notifier=false" });
  const window = await openEditor(box, { "workbay.openNewWorkspace": "never" });
  const { keyboard } = window.page;
  const find = (selector, hasText) => window.page.locator(selector, { hasText });
  const setting = (text) => window.row(text, "Settings");
  await window.showSidebar();

  await t.test(
    "a repository with no settings gets a tick list before its first workspace",
    async () => {
      await window.welcome("Suggest Settings…").waitFor();
      await window.command("Workbay: New Workspace…");
      await window.answer("What will you work on?", "one");
      await find(".quick-input-list .monaco-list-row", "--strictPort").waitFor();
      await window.screenshot("suggestions");
      await window.pick("npm run test");
      await find(".quick-input-widget .monaco-button", "OK").click();
      await window.terminal("setup: finished").waitFor();
      assert.match(read(root, OWN), /npm ci/);
      assert.doesNotMatch(read(root, OWN), /check/);

      await window.command("Workbay: Suggest Settings…");
      await find(".quick-input-list .monaco-list-row", "npm run test").waitFor();
      await find(".quick-input-widget .monaco-button", "OK").click();
      await window.editor(/check.=/).waitFor();
    },
  );

  await t.test("a changed lockfile offers to run setup again", async () => {
    const { path, setup } = await box.status("one");
    write(path, { "package-lock.json": `${read(path, "package-lock.json")}\n` });
    const stale = window.row("package-lock.json has changed");
    await stale.waitFor();
    await window.screenshot("lockfile-changed");
    await window
      .notification("has changed since setup ran")
      .getByRole("button", { name: "Run Setup Again" })
      .click();
    await box.runWhere("one", "setup", (run) => run.instance !== setup.instance && run.exit);
    await stale.waitFor({ state: "detached" });
    await window.closeTerminals();
    await box.json("archive", "one");
  });

  await t.test(
    "the lens runs a script, and typing gets diagnostics, completion and hover",
    async () => {
      box.shell(root, "npm ci --offline");
      await find(".codelens-decoration a", "Run dev").click();
      await window.terminal("vite on").waitFor();
      assert.equal(await page((await box.status("root")).port), "strict");

      await window.editor().click();
      await keyboard.press("Control+End");
      await keyboard.type("stop_t");
      await keyboard.press("Control+Space");
      await find(".suggest-widget .monaco-list-row.focused", "stop_timeout").waitFor();
      await keyboard.press("Tab");
      await keyboard.type("2\nhied = true\n");
      await find(".squiggly-warning").waitFor();
      await keyboard.press("ArrowUp");
      await window.command("Show or Focus Hover");
      await find(".monaco-hover", "did you mean `hide`?").waitFor();
      await window.screenshot("language-server");
      await keyboard.press("Escape");
      await keyboard.press("Control+Shift+K");
      await keyboard.press("ArrowUp");
      await window.command("Show or Focus Hover");
      await find(".monaco-hover", "between SIGINT and SIGKILL").waitFor();
      await keyboard.press("Control+S");
      await until(async () => (await box.json("settings")).run[0]?.stopTimeout === 2);
      await window.command("Workbay: Stop All Run Scripts");
      await window.closeTerminals();
    },
  );

  await t.test("the view shows what is shadowed, and a click opens its line", async () => {
    write(root, { ".hoplite/settings.json": `{\n"scripts": {\n"setup": {"command": "make"}}}` });
    await window.page.locator('.pane-header[aria-label^="Workspaces"] .twisty-container').click();
    const shadowed = setting("shadows .hoplite/settings.json:3");
    await window.press(shadowed, null, window.editor("make"));
    await find('[id="status.editor.selection"]', "Ln 3").waitFor();
  });

  await t.test("a script is overridden, switched off and put back", async () => {
    const prompt = find(".quick-input-message", "every workspace");
    await window.press(setting(/^setup/), "Override Setting…", prompt);
    await window.answer("every workspace", "make $(it) quick");
    await setting("shadows .workbay/settings.toml").waitFor();
    assert.equal((await box.json("settings")).setup.command, "make $(it) quick");

    await window.press(setting(/^run dev/), "Switch Script Off", setting("(off)"));
    await window.status("run").waitFor({ state: "hidden" });
    await window.screenshot("settings-view");
    await window.press(setting(/^run dev/), "Switch Script On", window.status("run"));
    await window.press(setting(/^setup/), "Remove Override", setting(/^setup.*npm ci/));
    assert.deepEqual((await box.json("settings")).overrides, ["scripts.run.dev.enabled"]);
  });

  await t.test(
    "doctor shows the shell and PATH, and Conductor's workspaces are imported",
    async () => {
      await window.command("Workbay: Doctor");
      await window.editor(/Login.shell.*bash.*PATH/s).waitFor();
      await window.screenshot("doctor");

      const path = join(box.env.HOME, "conductor/workspaces/app/lagos");
      box.git(root, "worktree", "add", "-q", path);
      await window.command("Workbay: Import Conductor");
      await window.dialog("become trusted").getByRole("button", { name: "Import" }).click();
      await window.told("Imported lagos").or(window.notification("Imported lagos")).waitFor();
      assert.ok((await box.status("lagos")).port && exists(path));
    },
  );
});
