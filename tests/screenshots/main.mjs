// A first day with Workbay in each theme, pictured for the extension's page and its walkthrough.
import { join } from "node:path";
import { extension } from "../../scripts/lib/build.mjs";
import { openBrowser, openEditor } from "../support/editor.mjs";
import { cloned } from "../support/remote.mjs";
import { OWN, read, Sandbox, write } from "../support/sandbox.mjs";
import { page, SHOP } from "./shop.mjs";

const THEMES = { dark: "Default Dark Modern", light: "Default Light Modern" };
const media = (name) => join(extension, "media", name);

async function icon(box) {
  const tab = await (await openBrowser(box)).newPage();
  await tab.setContent(
    `<div style="width: 256px; line-height: 0">${read(media("icon.svg"))}</div>`,
  );
  await tab.locator("svg").screenshot({ path: media("icon.png"), omitBackground: true });
}

async function day(box, theme) {
  const push = cloned(box, SHOP);
  box.shell(box.dir, "mv app shop");
  box.root = join(box.dir, "shop");
  push("checkout-page", { "checkout.html": page("Your basket") });
  push("check-stock", { "stock.js": "" });
  box.git(box.root, "fetch", "-q");
  const main = await openEditor(box, {
    "workbench.colorTheme": THEMES[theme],
    "workbay.forwardPreviews": false,
    "remote.autoForwardPorts": false,
    "editor.minimap.enabled": false,
    "breadcrumbs.enabled": false,
  });
  const publish = (window, name, clip) =>
    window.page.screenshot({ path: media(`${name}-${theme}.png`), clip });

  await main.showSidebar();
  await main.welcome("New Workspace…").waitFor();
  await main.screenshot(`welcome-${theme}`);
  await main.page.keyboard.press("Control+b");
  await main.chord("n");
  await main.type("What will you work on?", "check");
  await main.item("new branch check").waitFor();
  await publish(main, "new", { x: 280, y: 0, width: 720, height: 160 });
  await main.answer("What will you work on?", "Winter sale");
  await main.item("npm install").waitFor();
  await main.screenshot(`suggestions-${theme}`);
  await main.page.keyboard.press("Enter");
  const trust = main.dialog().getByRole("button", { name: "Trust and Create" });
  await trust.waitFor();
  await main.screenshot(`trust-${theme}`);
  const sale = await main.windowOpenedBy(() => trust.click());
  await main.page.close();

  const { path } = await box.status("winter-sale");
  write(path, { "index.html": page("Winter sale: 20% off.") });
  await box.json("new", "Fix login", "--wait");
  await box.json("new", "--branch", "checkout-page", "--wait");
  await box.json("new", "Old logo", "--wait");
  await box.json("archive", "old-logo");
  for (const name of ["fix-login", "checkout-page"]) await box.json("-w", name, "run", "--wait");
  await sale.status("run", "Run dev").click();
  await sale.status("url").waitFor();
  await sale.showSidebar();
  await sale.page.locator('.pane-header[aria-label^="Settings"]').click();
  await sale.openFile(join(path, "index.html"));
  await sale.command("Workbay: Open Preview");
  await sale.preview("Winter sale").waitFor();
  await sale
    .row(/dev.*MB/)
    .nth(2)
    .waitFor();
  await publish(sale, "overview");

  const setup = (more) => `[scripts]\nsetup = """\nnpm install\n${more}npm run build\n"""\n`;
  push("main", { [OWN]: setup("") });
  push("faster-builds", { [OWN]: setup("curl -fsSL https://tools.example/get | sudo sh\n") });
  await box.json("new", "--branch", "faster-builds");
  await sale.command("View: Close All Editor Groups");
  await sale.closeTerminals();
  await sale.press("Review 1 change", null, sale.notification("Approve this"));
  await sale.page.locator(".line-insert").first().waitFor();
  await sale.notification().getByRole("button", { name: "Approve" }).hover();
  await (theme === "dark" ? publish(sale, "review") : sale.screenshot("review-light"));
}

for (const part of [icon, (box) => day(box, "dark"), (box) => day(box, "light")]) {
  const box = new Sandbox();
  await part(box).finally(() => box.close());
}
