import assert from "node:assert/strict";
import { delimiter, dirname } from "node:path";
import { test } from "node:test";
import { program } from "../../scripts/lib/build.mjs";
import { openEditor } from "../support/editor.mjs";
import { exists, Sandbox, until, write } from "../support/sandbox.mjs";
import { VITE_PROJECT } from "../support/vite.mjs";

const PROMPT = "What will you work on?";

test("a first run, with nothing but the .vsix and an empty home", async (t) => {
  const box = new Sandbox(t, { env: { WORKBAY_HOME: "" } });
  box.env.PATH = box.env.PATH.replace(dirname(program) + delimiter, "");
  const root = box.repository(VITE_PROJECT);
  const window = await openEditor(box, { "workbay.forwardPreviews": false });
  await window.showSidebar();

  await t.test("the welcome leads to the walkthrough", async () => {
    const step = window.page.locator(".getting-started-step", { hasText: "Make a workspace" });
    await window.page.locator(".welcome-view").getByText("Take the tour").click();
    await step.click();
    const picture = window.page.getByAltText("The New Workspace prompt");
    await until(() => picture.evaluate((image) => image.naturalWidth > 0));
    await window.screenshot("walkthrough");
  });

  await t.test("a repository with no settings gets to a running preview", async () => {
    await window.welcome("New Workspace…").click();
    await window.answer(PROMPT, "Fix login");
    await window.item("--strictPort").waitFor();
    await window.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    const trust = window.dialog("npm ci").getByRole("button", { name: "Trust and Create" });
    const own = await window.windowOpenedBy(() => trust.click());
    await own.status("run", "Run dev").click();
    await own.status("url", "dev.fix-login.app.localhost").waitFor();
    await own.command("Workbay: Open Preview");
    await own.preview("strict").waitFor();
    assert.ok(exists(box.env.HOME, "workbay/app/fix-login/node_modules"));
    // In a remote window, VS Code itself tells of each port that it finds.
    for (const each of [own, window])
      assert.deepEqual(await each.notification(/^(?!.*forwarded ports)/s).allInnerTexts(), []);
    await own.command("Terminal: Create New Terminal");
    await own.shell("workbay --version", /workbay \d/);
    await own.page.close();
  });

  await t.test("the prompt says what Enter will do", async () => {
    box.git(root, "branch", "feature/search");
    await window.chord("n");
    for (const [typed, told] of [
      ["Dark mode", "new branch dark-mode from main"],
      ["fix/typo", "new branch fix/typo from main"],
      ["#12", "pull request 12 of app"],
      ["https://git.example/a/app/pull/5/files", "pull request 5 of app"],
      ["origin/feature/search", /^feature\/search\s*branch/],
      ["sear", /feature\/search\s*branch/],
      ["Fix login", "already has a workspace called fix-login"],
    ]) {
      await window.type(PROMPT, typed);
      await window.item(told).waitFor();
    }
    await window.page.keyboard.press("Enter");
    const opened = await window.windowOpenedBy(() => window.answer(PROMPT, "feature/search"));
    await opened.page.close();
    await window.notification("Creating the workspace").waitFor({ state: "detached" });
    assert.equal((await box.status("feature-search")).branch, "feature/search");
  });

  await t.test("a slow create shows its progress, and Cancel leaves nothing", async () => {
    write(root, { ".git/hooks/post-checkout": "#!/bin/sh\ntouch $SANDBOX/hooked; sleep 601\n" });
    await window.command("Workbay: New Workspace…");
    await window.answer(PROMPT, "Second thoughts");
    const progress = window.notification("Creating the workspace: Checking out");
    await progress.waitFor();
    await until(() => exists(box.dir, "hooked"));
    await window.screenshot("creating");
    await progress.getByRole("button", { name: "Cancel" }).click();
    await until(async () => (await box.json("list")).length === 3);
    assert.ok(!exists(box.env.HOME, "workbay/app/second-thoughts"));
    assert.equal(box.git(root, "branch", "--list", "second-thoughts"), "");
    await until(() => !box.processes().some(({ command }) => command.startsWith("sleep\0")));
  });

  await t.test("the extension puts the command on PATH", async () => {
    write(box.env.HOME, { ".bash_profile": 'PATH="$HOME/.local/bin:$PATH"' });
    await window.command("Workbay: Put the workbay Command on PATH");
    await window.told("The workbay command is on PATH").waitFor();
    assert.match(box.shell(root, "bash -lc 'workbay list'"), /fix-login/);
  });

  await t.test("one command removes it all, and the window does not bring it back", async () => {
    await window.command("Workbay: Remove Everything That Workbay Keeps…");
    await window.dialog("app/fix-login").getByRole("button", { name: "Archive Them" }).click();
    const remove = window.dialog().getByRole("button", { name: "Remove Everything" });
    await remove.waitFor();
    await window.screenshot("uninstall");
    await remove.click();
    await window.welcome("Show the Extension").waitFor();
    for (const path of [".workbay", "workbay", ".local/bin/workbay"])
      assert.ok(!exists(box.env.HOME, path), path);
  });
});
