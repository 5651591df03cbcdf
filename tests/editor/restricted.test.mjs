import assert from "node:assert/strict";
import { dirname, relative } from "node:path";
import { test } from "node:test";
import { openEditor } from "../support/editor.mjs";
import { cloned } from "../support/remote.mjs";
import { OWN, page, Sandbox, until } from "../support/sandbox.mjs";
import { script } from "../support/servers.mjs";

test("Restricted Mode", async (t) => {
  const box = new Sandbox(t);
  const push = cloned(box, { [OWN]: script("dev", "node server.cjs $WORKBAY_PORT") });
  push("refs/pull/7/head", { "a.txt": "from a fork" });
  await box.json("trust", "--yes");
  const [one, two] = [await box.json("new", "one"), await box.json("new", "two")];
  const fork = await box.json("new", "--pr", "7");
  await box.json("-w", "one", "run", "--wait");
  box.root = one.path;
  const window = await openEditor(box, {
    "security.workspace.trust.enabled": true,
    "security.workspace.trust.startupPrompt": "never",
    // It would ask about the root, which a user has trusted long before.
    "git.enabled": false,
  });
  const advice = (it) => it.notification(`Trust the parent folder, ${dirname(one.path)},`);

  await t.test("it says once which folder to trust", async () => {
    await advice(window).waitFor();
    await window.screenshot("restricted");
    const second = await window.open(two.path);
    await second.status("others").waitFor();
    assert.equal(await advice(second).count(), 0);
    await second.page.close();
    await window.command("Notifications: Clear All Notifications");
  });

  await t.test("it shows and stops, and starts nothing", async () => {
    await window.showSidebar();
    await window.press(`localhost:${one.port}`, null, window.editor(/listening.on/));
    await window.status("run", "Stop dev").click();
    await window.status("run", "Run dev").click();
    await window.notification("In Restricted Mode").waitFor();
    assert.equal((await box.status("one")).runs[0].status, "stopped");
  });

  await t.test("trusting that folder covers the next workspace, and not a fork's", async () => {
    await window.notification().getByRole("button", { name: "Manage Workspace Trust" }).click();
    await window.page.getByRole("button", { name: /^Trust Parent/ }).click();
    await window.restricted.waitFor({ state: "detached" });
    await window.command("View: Close All Editors");
    await window.status("run", "Run dev").click();
    await until(async () => (await page(one.port)) === "one");

    const next = await window.open(two.path);
    await next.status("run", "Run dev").click();
    await until(async () => (await page(two.port)) === "two");
    await next.page.close();

    assert.equal(relative(dirname(one.path), fork.path), "../app.forks/pr-7");
    const forks = await window.open(fork.path);
    await forks.restricted.waitFor();
    await forks.status("trust", "Review").click();
    await forks.editor(/Files.that.the.fork.changes/).waitFor();
    await forks.notification("To approve this, trust the folder").waitFor();
    assert.ok((await box.status("pr-7")).held);
  });
});
