import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { chromium } from "playwright-core";
import { vsix } from "../../scripts/lib/build.mjs";
import { findChromium } from "../../scripts/lib/chromium.mjs";
import { startCodeServer } from "../../scripts/lib/code-server.mjs";
import { root } from "../../scripts/lib/shell.mjs";

const BROWSER_ARGUMENTS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost",
];

/** Makes a terminal's text and its tab part of the page. */
const READABLE_TERMINALS = {
  "terminal.integrated.gpuAcceleration": "off",
  "terminal.integrated.localEchoEnabled": "off",
  "terminal.integrated.tabs.hideCondition": "never",
};

export async function openBrowser(box) {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: BROWSER_ARGUMENTS,
  });
  box.cleanups.push(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  context.setDefaultTimeout(90_000);
  return context;
}

/** Installs the packaged extension in a real VS Code, and opens the sandbox's repository. */
export async function openEditor(box, settings = {}) {
  const profile = join(box.dir, "profile");
  settings = { ...READABLE_TERMINALS, "files.autoSave": "off", ...settings };
  const server = await startCodeServer({ vsix, profile, settings, env: box.env });
  box.cleanups.push(server.stop);
  const context = await openBrowser(box);
  box.cleanups.push(() =>
    Promise.all(
      context
        .pages()
        .map((page, i) =>
          new Window(page).screenshot(`last-${basename(process.argv[1], ".test.mjs")}-${i}`),
        ),
    ),
  );

  const window = new Window(await context.newPage());
  await window.page.goto(`${server.url}?folder=${encodeURIComponent(box.root)}`);
  return window;
}

export class Window {
  constructor(page) {
    this.page = page;
    // A reload brings back only the tabs that VS Code has told its server of.
    this.savedLayouts = 0;
    page.on("websocket", (socket) =>
      socket.on("framesent", ({ payload }) => {
        if (/setTerminalLayoutInfo.*"terminal":\d/is.test(String(payload))) this.savedLayouts++;
      }),
    );
  }

  /** They land in target/screenshots. */
  screenshot(name) {
    return this.page.screenshot({ path: join(root, "target/screenshots", `${name}.png`) });
  }

  async showSidebar() {
    await this.page.locator('.activitybar a.action-label[aria-label^="Workbay"]').click();
  }

  /** The palette closes when VS Code moves the focus, and is then opened once more. */
  async command(title) {
    const choose = async (timeout) => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(`>${title}`, { timeout });
      await this.item(title).first().click({ timeout });
    };
    await choose(15_000).catch(() => choose());
  }

  /** `prompt` is under an input box, or in the box of a list. */
  async type(prompt, text) {
    const box = this.page.locator(".quick-input-box input");
    const message = this.page.locator(".quick-input-message", { hasText: prompt });
    await message
      .or(box.and(this.page.getByPlaceholder(prompt)))
      .first()
      .waitFor();
    await box.fill(text);
  }

  async answer(prompt, text) {
    await this.type(prompt, text);
    await this.page.keyboard.press("Enter");
  }

  item(hasText) {
    return this.page.locator(".quick-input-list .monaco-list-row", { hasText });
  }

  pick(text) {
    return this.item(text).click();
  }

  async openFile(path) {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(path);
    await this.item(basename(path)).first().click();
    await this.page.locator(".tab.active", { hasText: basename(path) }).waitFor();
  }

  /** Leaves it unsaved. */
  async typeInto(path, text) {
    await this.openFile(path);
    await this.editor().click();
    await this.page.keyboard.type(text);
    await this.page.locator(".tab.dirty").waitFor();
  }

  /** Another window of the same editor. */
  async open(path, kind = "folder") {
    const window = new Window(await this.page.context().newPage());
    await window.page.goto(new URL(`?${kind}=${encodeURIComponent(path)}`, this.page.url()).href);
    return window;
  }

  /** Ctrl+; and then `key`. */
  async chord(key) {
    await this.page.keyboard.press("Control+Semicolon");
    await this.page.keyboard.press(key);
  }

  /** What a command has said in the status bar. */
  told(hasText) {
    return this.page.locator(".statusbar-item", { hasText });
  }

  get restricted() {
    return this.page.locator('[id="status.workspaceTrust"]', { hasText: "Restricted Mode" });
  }

  /** Types into the terminal that has just been opened, once it has a prompt. */
  async shell(command, expected) {
    await this.terminal(/[$#]\s*$/).click({ force: true });
    await this.page.keyboard.type(`${command}\n`);
    await this.terminal(expected).waitFor();
  }

  welcome(name) {
    return this.page.locator(".welcome-view").getByRole("button", { name });
  }

  /** Text on the page that the editor's own browser shows. */
  preview(text) {
    const frames = ["iframe.webview", "#active-frame", "iframe"];
    return frames.reduce((outer, frame) => outer.frameLocator(frame), this.page).getByText(text);
  }

  /** Does `action`, and returns the window that it opens. */
  async windowOpenedBy(action) {
    const [page] = await Promise.all([this.page.context().waitForEvent("page"), action()]);
    return new Window(page);
  }

  async reload() {
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
  }

  status(item, hasText) {
    return this.page.locator(`[id="workbay.workbay.${item}"]`, { hasText });
  }

  /** In the Workspaces view, or in the one that `view` names. */
  row(hasText, view = "Workspaces") {
    return this.page.locator(`.sidebar .monaco-list[aria-label^="${view}"] .monaco-list-row`, {
      hasText,
    });
  }

  editor(hasText) {
    return this.page.locator(".editor-instance .view-lines", { hasText });
  }

  /**
   * Clicks a sidebar row, or one of the buttons that it shows under the pointer, and waits for
   * `effect`. VS Code drops a click that lands while it redraws the tree, so that one is repeated.
   */
  async press(row, button, effect, state = "visible") {
    if (!row.click) row = this.row(row);
    const click = async (timeout) => {
      await row.hover();
      await (button ? row.getByRole("button", { name: button }) : row).click();
      await effect.waitFor({ state, timeout });
    };
    await click(15_000).catch(() => click());
  }

  dialog(hasText) {
    return this.page.locator(".monaco-dialog-box", { hasText });
  }

  notification(hasText) {
    return this.page.locator(".notification-toast", { hasText });
  }

  tab(hasText) {
    return this.page.locator(".tabs-list .terminal-tabs-entry", { hasText });
  }

  terminal(hasText) {
    return this.page.locator(".terminal-wrapper.active .xterm-rows", { hasText });
  }

  async closeTerminals() {
    await this.command("Terminal: Kill All Terminals");
    await this.page.locator(".terminal-wrapper").first().waitFor({ state: "detached" });
  }

  async hasTabs(...names) {
    assert.deepEqual(
      (await this.tab().allInnerTexts()).map((name) => name.trim()),
      names,
    );
  }
}
