import assert from "node:assert/strict";
import { test } from "node:test";
import { openEditor } from "../support/editor.mjs";
import { CONDUCTOR, exists, OWN, Sandbox, until, write } from "../support/sandbox.mjs";

test("the editor's controls", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({
    [CONDUCTOR]: `[scripts]
      setup = "echo no compiler; test -e $SANDBOX/fixed"
      [scripts.run.dev]
      command = "node server.cjs $CONDUCTOR_PORT"
      [scripts.run.ask]
      command = 'read -p "name? " name; echo "hello $name"; sleep 600'`,
  });
  const window = await openEditor(box, { "workbay.openNewWorkspace": "never" });
  await window.showSidebar();
  const statuses = async () => (await box.status("root")).runs.map(({ status }) => status);
  const title = "[x](command:y) $(bug)";

  await t.test("setup is held for review; a failure offers its output and another go", async () => {
    await window.press("not trusted", "New Workspace", window.item("A generated name"));
    await window.answer("What will you work on?", title);
    await window.dialog().getByRole("button", { name: "Create Without Trusting" }).click();
    await window.press("held for review", null, window.dialog("Trust and Run Setup"));
    await window.dialog("no compiler").getByRole("button", { name: "Trust and Run Setup" }).click();

    const failure = window.notification("failed with exit code 1");
    await failure.waitFor();
    await window.screenshot("setup-failed");
    assert.equal(await failure.locator(".notification-list-item-message a").count(), 0);
    assert.equal(await window.row(title).count(), 1);
    await failure.getByRole("button", { name: "Run Again" }).click();
    await window.terminal("setup: failed").waitFor();
    await window.closeTerminals();
    await failure.getByRole("button", { name: "Show Output" }).click();
    await window.terminal(/no compiler.*setup: failed/s).waitFor();

    write(box.dir, { fixed: "" });
    await window.press("failed with exit code 1", "Run", window.terminal("setup: finished"));
    await window.closeTerminals();
  });

  await t.test(
    "the menu starts a script, its tab takes typing, and closing the tab stops nothing",
    async () => {
      await window.status("menu").click();
      await window.pick("Run ask");
      await window.terminal("name?").click({ force: true });
      await window.page.keyboard.type("Ada\n");
      await window.terminal("hello Ada").waitFor();
      await window.closeTerminals();
      assert.deepEqual(await statuses(), ["running"]);
    },
  );

  await t.test("a run started in a shell gets a tab, and Stop All stops both", async () => {
    await box.json("run", "--wait");
    await window.terminal("listening on").waitFor();
    await window.hasTabs("Run dev");
    await window.status("menu").click();
    await window.page.getByText("Stop All Run Scripts").waitFor();
    await window.screenshot("menu");
    await window.pick("Stop All Run Scripts");
    await until(async () => (await statuses()).join() === "stopped,stopped");
  });

  await t.test("edits to the settings and other tools' worktrees show by themselves", async () => {
    write(root, { [OWN]: "[scripts\n" });
    await window.status("setup", "Workbay settings").waitFor();
    await window.status("run", "Run dev").click();
    await window.notification(`${OWN}:1`).waitFor();
    await window.screenshot("broken-settings");
    write(root, { [OWN]: 'scripts.run.fresh = { command = "true", default = true }' });
    await window.status("run", "Run fresh").waitFor();

    box.git(root, "worktree", "add", "-q", "../by-hand", "-b", "topic");
    await window.row(/by-hand.*topic/).waitFor();
    box.git(root, "worktree", "remove", "../by-hand");
    await window.row("by-hand").waitFor({ state: "detached" });
  });

  await t.test("the window finds a new sidecar, and Delete says what would be lost", async () => {
    await box.killSidecar();
    const { path } = await box.json("new", "doomed");
    write(path, { "notes.md": "x" });
    await box.json("archive", "doomed");
    await window.press("Archived", null, window.row("doomed"));
    await window.press("doomed", "Delete Archived Workspace", window.dialog("notes.md"));
    await window.dialog("notes.md").getByRole("button", { name: "Delete" }).click();
    await window.row("Archived").waitFor({ state: "detached" });
  });

  await t.test("after a reload, a run has one tab and one viewer", async () => {
    const viewers = () => box.processes().filter(({ command }) => command.includes("--stay"));
    const saved = window.savedLayouts;
    await box.json("run", "dev", "--wait");
    await window.terminal("listening on").waitFor();
    await until(() => window.savedLayouts > saved);
    await window.reload();
    await window.terminal("listening on").waitFor();
    await window.status("url").waitFor();
    await until(async () => viewers().length === 1 && (await window.tab().count()) === 1);
    await window.hasTabs("Run dev");
  });

  await t.test("a long review opens in the editor", async () => {
    const lines = Array.from({ length: 60 }, (_, index) => `echo step ${index}`).join("\n");
    write(root, { [OWN]: `scripts.setup = '''\n${lines}\ntouch ran'''` });
    await window.command("Workbay: Stop Trusting Repository");
    await window.press("not trusted", "Review and Trust", window.notification("Trust app?"));
    await window.page.locator(".view-line", { hasText: /echo.step.10/ }).waitFor();
    await window.screenshot("long-review");
    // Its notification may be gone by the time that it has been read.
    await window.command("Notifications: Clear All Notifications");
    await window.page.locator(".editor-actions").getByRole("button", { name: "Approve" }).click();
    await window.row("not trusted").waitFor({ state: "detached" });
    assert.ok(!exists(root, "ran"), "setup started by itself in the root");
  });
});
