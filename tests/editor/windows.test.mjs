import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { isOldest } from "../../scripts/lib/code-server.mjs";
import { openEditor } from "../support/editor.mjs";
import { OWN, page, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { script } from "../support/servers.mjs";

test("two windows at once", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ [OWN]: script("dev", "node server.cjs $WORKBAY_PORT") });
  const [one, two] = [await box.json("new", "One"), await box.json("new", "Two")];
  const main = await openEditor(box);
  await main.showSidebar();
  let other;

  await t.test("the status bar offers the review of a repository that is not trusted", async () => {
    await main.status("trust", "Not trusted: Review").click();
    await main.dialog("Trust app?").getByRole("button", { name: "Trust", exact: true }).click();
    await main.status("trust").waitFor({ state: "detached" });
  });

  await t.test(
    "keys switch to a workspace and run it, and the other window counts that",
    async () => {
      await main.chord("w");
      other = await main.windowOpenedBy(() => main.answer("Workspace to switch to", "One"));
      await other.status("run", "Run dev").waitFor();
      await other.chord("r");
      await other.status("url").waitFor();
      assert.equal(await page(one.port), "one");
      await main.status("others", "1 running elsewhere").waitFor();
      assert.equal(await other.status("others").count(), 0);
      await other.chord("r");
      await main.status("others").waitFor({ state: "detached" });
    },
  );

  await t.test("a run elsewhere is shown and stopped from the count", async () => {
    await main.page.bringToFront();
    await box.json("-w", "two", "run", "--wait");
    await main.status("others").click();
    await main.pick("Two: dev");
    await main.terminal(`listening on ${two.port}`).waitFor();
    await main.status("others").click();
    await main.item("Two: dev").getByRole("button", { name: "Stop" }).click();
    await until(async () => (await page(two.port)) === null);
  });

  await t.test(
    "rows tell branch, changes, address and memory, to a screen reader too",
    async () => {
      write(two.path, { "new.txt": "" });
      await box.json("-w", "two", "run", "--wait");
      await box.json("list");
      await main.row(/Two.*1 file · two/).waitFor();
      await main.row(new RegExp(`dev.*localhost:${two.port} · \\d+ MB`)).waitFor();
      for (const name of [
        /^Workspace root, open in this window, branch main/,
        /^Workspace Two, branch two, Against main: 1 changed.*dev: ready/,
        /^dev: ready.*MB, in Two/,
      ])
        await main.page.getByRole("treeitem", { name }).waitFor();
    },
  );

  await t.test("a row's context menu has its actions", async () => {
    await main.row(/^Two/).click({ button: "right" });
    for (const name of [
      "Open Workspace in New Window",
      "Open Terminal",
      "Stop",
      "Archive Workspace",
    ])
      await main.page.getByRole("menuitem", { name, exact: true }).waitFor();
    await main.screenshot("context-menu");
    await main.page.keyboard.press("Escape");
  });

  await t.test("an edit that its window cannot save holds the archive back", async () => {
    await other.page.bringToFront();
    await other.typeInto(join(one.path, "server.cjs"), "typed");
    write(one.path, { "server.cjs": `${read(one.path, "server.cjs")}\n// an agent's` });
    const { message } = await box.refused("conflict", ["archive", "one"]);
    assert.match(message, /server\.cjs that it could not save/);
    await other.command("File: Revert File");
    await other.page.locator(".tab.dirty").waitFor({ state: "detached" });
  });

  await t.test("archived from one window, a workspace is saved and closed in its own", async () => {
    await other.page.bringToFront();
    await other.typeInto(join(one.path, "a.txt"), "typed");
    await main.page.bringToFront();
    const closed = other.page.waitForURL(/ew=true/);
    await main.press(/^One/, "Archive Workspace", main.row("Archived"));
    await closed;
    assert.equal(await main.row(/^One/).count(), 0);
    await box.json("restore", "one");
    assert.equal(read(one.path, "a.txt"), "a\ntyped");
    await other.page.close();
  });

  await t.test("a window with several roots follows the active editor", async () => {
    const folders = [root, one.path, two.path].map((path) => ({ path }));
    write(box.dir, { "all.code-workspace": JSON.stringify({ folders }) });
    const all = await main.open(join(box.dir, "all.code-workspace"), "workspace");
    // Now and then code-server opens a workspace file with none of its folders.
    const first = all.page.locator(".explorer-folders-view .monaco-list-row").first();
    await first.waitFor({ timeout: 15_000 }).catch(() => all.page.reload());
    await all.status("run", "Run dev in root").waitFor();
    await all.showSidebar();
    await until(async () => (await all.row("this window").count()) === 3);
    await all.openFile(join(one.path, "server.cjs"));
    await all.status("run", "Run dev in One").click();
    await until(async () => (await page(one.port)) === "one");

    await all.command("Terminal: Create New Terminal");
    await all.pick(/^two/);
    // An older VS Code's remote terminals go by the active editor.
    await all.shell("echo in-$WORKBAY_WORKSPACE_NAME", isOldest ? "in-one" : "in-two");
    await all.screenshot("multi-root");
    await all.openFile(join(two.path, "a.txt"));
    await box.json("archive", "two");
    await until(() => !read(box.dir, "all.code-workspace").includes("two"));
    assert.match(read(box.dir, "all.code-workspace"), /one/);
    await all.page.locator(".tab", { hasText: "a.txt" }).waitFor({ state: "detached" });
  });
});
