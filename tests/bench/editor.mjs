// What a user of the editor sees, in code-server and Chromium.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { openEditor } from "../support/editor.mjs";
import { OWN, write } from "../support/sandbox.mjs";
import { script } from "../support/servers.mjs";
import { tended } from "../support/standby.mjs";
import { inSandbox, inTurns, report, reportAlone, settle } from "./measure.mjs";
import { flood } from "./output.mjs";
import { sourceTree } from "./trees.mjs";
import { createWithWorktrunk } from "./workspaces.mjs";

const ROWS = ".sidebar .monaco-list-row";
const TERMINAL = ".terminal-wrapper.active .xterm-rows";
const MANY = 200;
/** VS Code holds back a change to a tree that follows another within 200 ms. */
const QUIET_MS = 500;

export async function editor() {
  for (const part of [create, output, manyWorkspaces]) await inSandbox(part);
}

/**
 * Timed in the page, from the last Enter that `action` presses (else from its start) until an
 * element that `selector` finds matches `pattern`. Also gives the longest that the page stood still.
 */
async function untilShown({ page }, selector, pattern, action) {
  await page.evaluate(
    ([selector, source]) => {
      const { document, MutationObserver, addEventListener } = globalThis;
      let [began, beat, stall] = [performance.now(), performance.now(), 0];
      addEventListener(
        "keydown",
        ({ key }) => key === "Enter" && (began = performance.now()),
        true,
      );
      const pulse = setInterval(() => {
        stall = Math.max(stall, performance.now() - beat);
        beat = performance.now();
      }, 10);
      globalThis.shown = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          const all = [...document.querySelectorAll(selector)];
          if (!all.some(({ textContent }) => new RegExp(source).test(textContent))) return;
          observer.disconnect();
          clearInterval(pulse);
          resolve({ elapsed: performance.now() - began, stall, at: Date.now() });
        });
        observer.observe(document.body, { subtree: true, childList: true, characterData: true });
      });
    },
    [selector, pattern.source],
  );
  await action();
  return page.evaluate("shown");
}

async function create(box) {
  await box.trustedRepository({ ...sourceTree(1_300), [OWN]: script("dev", "true") });
  const window = await openEditor(box, { "workbay.openNewWorkspace": "never" });
  await window.showSidebar();
  await window.row("root").waitFor();
  const { ours, peer } = await inTurns(5, {
    async ours(round) {
      await tended(box, "checkout");
      settle();
      await window.command("Workbay: New Workspace…");
      const answer = () => window.answer("What will you work on?", `ours-${round}`);
      return (await untilShown(window, ROWS, new RegExp(`^ours-${round}$`), answer)).elapsed;
    },
    async peer(round) {
      await tended(box);
      settle();
      const elapsed = createWithWorktrunk(box, `peer-${round}`);
      box.git(box.root, "worktree", "remove", `../app.peer-${round}`);
      return elapsed;
    },
  });
  report(
    "Create in the editor, from Enter to its row, 1,300 files",
    ours,
    "worktrunk's CLI",
    peer,
    10,
  );
}

async function output(box) {
  const command = `${flood(box, 50)}; echo THE-$((1 + 1))-END`;
  const tasks = [
    {
      label: "flood",
      type: "shell",
      command,
      group: { kind: "build", isDefault: true },
      presentation: { echo: false },
    },
  ];
  await box.trustedRepository({
    [OWN]: script("dev", command),
    ".vscode/tasks.json": JSON.stringify({ version: "2.0.0", tasks }),
  });
  const window = await openEditor(box);
  await window.status("run", "Run dev").waitFor();
  const printing = (start) => async () => {
    const shown = await untilShown(window, TERMINAL, /THE-2-END/, start);
    await window.closeTerminals();
    return shown;
  };
  const { ours, peer } = await inTurns(3, {
    ours: printing(() => window.status("run", "Run dev").click()),
    peer: printing(() => window.command("Tasks: Run Build Task")),
  });
  const each = (all, key) => all.map((it) => it[key]);
  report(
    "50 MB into a visible editor tab",
    each(ours, "elapsed"),
    "a VS Code task",
    each(peer, "elapsed"),
    10,
  );
  report(
    "… the longest that the editor stood still",
    each(ours, "stall"),
    "a VS Code task",
    each(peer, "stall"),
  );
}

export async function manyWorkspaces(box) {
  await box.trustedRepository({
    [OWN]: script("dev", "date +%s%3N > $SANDBOX/began; exec sleep 600"),
  });
  write(box.home, { "config.toml": "spare_checkouts = false" });
  for (let index = 0; index < MANY; index++) await box.json("new", `work-${index}`);
  const window = await openEditor(box);
  await window.showSidebar();
  await window.row("work-0").waitFor();
  // Its command line has no part in the time, which is from when the script itself begins.
  const change = async (name) => {
    await box.json("list");
    const start = () => box.json("-w", name, "run");
    const { at } = await untilShown(window, ROWS, /^dev\s*running/, start);
    const began = Number(box.shell(box.dir, "cat began"));
    await box.json("-w", name, "stop");
    await window.row(/dev.*running/).waitFor({ state: "detached" });
    await pause(QUIET_MS);
    return at - began;
  };
  const { own, other } = await inTurns(9, {
    own: () => change("root"),
    other: (round) => change(`work-${round}`),
  });
  reportAlone(`A change shown in the sidebar, ${MANY} workspaces`, other, 100);
  reportAlone("… in the window's own workspace, where a tab opens too", own, 100);

  const activation = (view) => async () => {
    await window.command(view);
    await window.reload();
    await window.status("run").waitFor();
    await window.command("Developer: Show Running Extensions");
    const entry = window.page.locator(".runtime-extensions-editor .extension", {
      hasText: "Workbay",
    });
    const [, time] = /Activation: (\d+)ms/.exec(await entry.innerText()) ?? assert.fail("no time");
    return Number(time);
  };
  const { alone, restored } = await inTurns(7, {
    alone: activation("File: Focus on Files Explorer"),
    restored: activation("Workbay: Focus on Workspaces View"),
  });
  reportAlone(`Activating the extension, ${MANY} workspaces`, alone, 100);
  reportAlone("… with its view restored, in one batch with built-in extensions", restored, 100);
}
