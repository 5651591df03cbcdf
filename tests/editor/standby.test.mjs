import assert from "node:assert/strict";
import { test } from "node:test";
import { openEditor } from "../support/editor.mjs";
import { OWN, Sandbox, until, write } from "../support/sandbox.mjs";

test("prebuilding is offered after a slow setup, used by the next workspace, and switched off", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({ [OWN]: `scripts = { setup = "echo done", run = "true" }` });
  write(box.home, { "config.toml": "slow_setup_seconds = 0" });
  const window = await openEditor(box, { "workbay.openNewWorkspace": "never" });
  await window.showSidebar();
  const create = async (title) => {
    await window.command("Workbay: New Workspace…");
    await window.answer("What will you work on?", title);
    await window.row(title).waitFor();
  };

  await create("First one");
  await window.press("Skip this wait next time", null, window.item("A prebuilt workspace"));
  await window.pick("Setup has run too");
  const { name } = await until(async () => (await box.json("standby")).prebuilt);
  await create("Second one");
  assert.equal((await box.status("second-one")).name, name);

  await window.command("Workbay: Keep Ready for the Next Workspace…");
  await window.page.getByText("A prebuilt workspace").waitFor();
  await window.screenshot("keep-ready");
  await window.pick("Each workspace is checked out");
  await until(async () => {
    const { mode, prebuilt, spareBytes } = await box.json("standby");
    return mode === "off" && !prebuilt && !spareBytes;
  });
});
