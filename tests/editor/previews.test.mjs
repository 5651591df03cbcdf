import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/lib/shell.mjs";
import { openBrowser, openEditor, Window } from "../support/editor.mjs";
import { OWN, read, Sandbox, write } from "../support/sandbox.mjs";
import { script, SERVE } from "../support/servers.mjs";

const VITE = `node ${join(root, "node_modules/vite/bin/vite.js")} --port $WORKBAY_PORT --strictPort`;
const main = (text) =>
  `document.querySelector("h1").textContent = "${text}"; import.meta.hot.accept();`;

test("two workspaces of a real Vite app each hot-reload through the proxy", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    "index.html": `<h1></h1><script type="module" src="/main.js"></script>`,
    "main.js": main("first"),
    [OWN]: script("dev", VITE),
  });
  const browser = await openBrowser(box);
  const opened = [];
  for (const name of ["one", "two"]) {
    const [{ path }, page] = [await box.json("new", name), await browser.newPage()];
    await page.goto((await box.json("-w", name, "open")).url);
    await page.getByText(`dev is stopped in ${name}`).waitFor();
    const connected = page.waitForEvent("console", (it) => it.text() === "[vite] connected.");
    const socket = page.waitForEvent("websocket");
    await box.json("-w", name, "run");
    await connected;
    assert.equal(new URL((await socket).url()).host, new URL(page.url()).host);
    await page.evaluate(`globalThis.isSamePage = true; document.cookie = "${name}=1"`);
    opened.push({ name, path, page });
  }
  for (const { name, path } of opened) write(path, { "main.js": main(`edited in ${name}`) });
  for (const { name, page } of opened) {
    await page.getByText(`edited in ${name}`).waitFor();
    assert.deepEqual(await page.evaluate("[isSamePage, document.cookie]"), [true, `${name}=1`]);
  }

  const [{ path, page }] = opened;
  write(path, { "vite.config.js": "throw new Error('no such plugin')" });
  await box.failing("-w", "one", "restart", "--wait");
  await page.goto(page.url());
  await page.getByText("dev has crashed in one").waitFor();
  await new Window(page).screenshot("crashed-page");
});

test("previews in the editor", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", "node server.cjs $(cat $SANDBOX/port)") });
  write(box.dir, { port: `${(await box.json("new", "one")).port}` });
  await box.json("-w", "one", "run", "--wait");
  const window = await openEditor(box, {
    "workbench.trustedDomains.promptInTrustedWorkspace": false,
  });
  await window.showSidebar();

  await t.test("a port that another workspace has is offered to be freed", async () => {
    await window.status("run", "Run dev").click();
    const offer = window.notification("is taken by dev in one");
    await offer.waitFor();
    await window.screenshot("port-taken");
    await offer.getByRole("button", { name: "Stop That and Run" }).click();
    await window.status("url", "dev.root.app.localhost").waitFor();
    assert.equal((await box.status("one")).runs[0].status, "stopped");
  });

  await t.test("the page opens in a browser tab, and beside the code", async () => {
    const { page } = await window.windowOpenedBy(() => window.status("url").click());
    await page.getByText("root").waitFor();
    // A web editor forwards by path.
    assert.equal(new URL(page.url()).pathname, `/proxy/${read(box.dir, "port")}/`);
    await page.close();
    await window.command("Workbay: Open Preview");
    const frames = window.page.frameLocator("iframe.webview").frameLocator("#active-frame");
    await frames.frameLocator("iframe").getByText("root").waitFor();
  });

  await t.test("a running script shows its memory", async () => {
    await window.row(/dev.*localhost:\d+ · \d+ MB/).waitFor();
    await window.screenshot("preview");
  });
});

test("where the editor has host names of its own for ports, the preview opens at that of its server", async (t) => {
  const box = new Sandbox(t, {
    env: { VSCODE_PROXY_URI: "http://port-{{port}}.editor.localhost:1/" },
  });
  box.repository({ [OWN]: script("dev", SERVE) });
  const { ports } = await box.json("run", "--wait");
  const window = await openEditor(box);
  const context = window.page.context();
  await context.route(/editor\.localhost/, (route) => route.fulfill({ body: "forwarded" }));
  const { page } = await window.windowOpenedBy(() => window.status("url").click());
  await page.getByText("forwarded").waitFor();
  assert.equal(page.url(), `http://port-${ports[0]}.editor.localhost:1/`);
});
