import * as vscode from "vscode";
import { withoutIcons } from "./messages";
import type { Workspace } from "./protocol.generated";
import {
  defaultScript,
  hasFailed,
  hostOf,
  isLive,
  isStoppable,
  isUsable,
  labelOf,
  runOf,
} from "./runs";
import { ownIcon } from "./scriptIcons";
import type { Sidecar } from "./sidecar";

interface Look {
  icon: string;
  label?: string;
  tooltip: string;
  /** Without arguments: VS Code drops a click on a command with some if the item has just changed. */
  command: string;
  background?: "errorBackground" | "warningBackground";
}

/** From left to right, for this window's workspace. */
const ITEMS: [id: string, name: string, look: (workspace: Workspace) => Look | undefined][] = [
  ["run", "Workbay Run", runButton],
  ["menu", "Workbay Run Menu", menuButton],
  ["url", "Workbay Address", address],
  ["setup", "Workbay Setup", setupState],
];

export class StatusBar implements vscode.Disposable {
  private readonly parts: vscode.Disposable[] = [];

  constructor(sidecar: Sidecar) {
    ITEMS.forEach(([id, name, lookOf], index) => {
      const item = vscode.window.createStatusBarItem(
        id,
        vscode.StatusBarAlignment.Left,
        40 - index / 10,
      );
      item.name = name;
      const listener = sidecar.onDidChange(() => {
        const { current } = sidecar;
        render(item, current && isUsable(current) ? lookOf(current) : undefined);
      });
      this.parts.push(item, listener);
    });
  }

  dispose(): void {
    for (const part of this.parts) part.dispose();
  }
}

function render(item: vscode.StatusBarItem, look: Look | undefined): void {
  if (!look) {
    item.hide();
    return;
  }
  item.text = `$(${look.icon}) ${withoutIcons(look.label ?? "")}`.trim();
  item.tooltip = look.tooltip;
  item.accessibilityInformation = { label: look.tooltip, role: "button" };
  item.command = `workbay.${look.command}`;
  item.backgroundColor =
    look.background && new vscode.ThemeColor(`statusBarItem.${look.background}`);
  item.show();
}

function runButton(workspace: Workspace): Look | undefined {
  const script = defaultScript(workspace);
  if (!script) return undefined;
  const run = runOf(workspace, script);
  const [verb, command] = isStoppable(run) ? ["Stop", "stop"] : ["Run", "run"];
  const label = `${verb} ${labelOf(script)}`;
  const tooltip = `${label} in ${workspace.title}${run ? ` (${run.summary})` : ""}`;
  const isBetween = run?.stopping === true || run?.status === "waiting";
  const icon = isBetween
    ? "loading~spin"
    : isStoppable(run)
      ? "debug-stop"
      : (ownIcon(workspace, script) ?? "play");
  return { icon, label, tooltip, command };
}

function menuButton(workspace: Workspace): Look | undefined {
  if (workspace.scripts.length === 0) return undefined;
  return {
    icon: "chevron-down",
    tooltip: `Run or stop a script in ${workspace.title}`,
    command: "runMenu",
  };
}

function address(workspace: Workspace): Look | undefined {
  const url = workspace.previews[0]?.url;
  if (!url || !workspace.runs.some((run) => run.url)) return undefined;
  return { icon: "globe", label: hostOf(url), tooltip: `Open ${url}`, command: "openUrl" };
}

function setupState({ setup, diagnostics, staleSetup, held }: Workspace): Look | undefined {
  const broken = diagnostics.find(({ severity }) => severity === "error");
  const failure = { icon: "error", background: "errorBackground" } as const;
  if (broken) {
    const tooltip = `${broken.file}:${broken.line}: ${broken.message}`;
    return { ...failure, label: "Workbay settings", tooltip, command: "workspaces.focus" };
  }
  const look = { tooltip: `Setup: ${setup?.summary ?? ""}`, command: "showSetupOutput" };
  if (isLive(setup)) return { ...look, icon: "loading~spin", label: "Setting up" };
  if (hasFailed(setup)) return { ...look, ...failure, label: "Setup failed" };
  if (held)
    return {
      icon: "shield",
      label: "Review",
      tooltip: `Review ${held}`,
      command: "trust",
      background: "warningBackground",
    };
  if (staleSetup && setup?.status !== "held") {
    return { icon: "sync", label: "Run Setup Again", tooltip: staleSetup, command: "runSetup" };
  }
  if (setup?.status !== "held") return undefined;
  return {
    ...look,
    icon: "shield",
    label: "Review setup",
    command: "trust",
    background: "warningBackground",
  };
}
