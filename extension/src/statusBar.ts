import * as vscode from "vscode";
import { withoutIcons } from "./messages";
import type { Workspace } from "./protocol.generated";
import { defaultScript, hasFailed, isLive, isStoppable, isUsable, labelOf, runOf } from "./runs";
import type { Sidecar } from "./sidecar";
import type { Target } from "./target";

interface Look {
  icon: string;
  label?: string;
  tooltip: string;
  command: string;
  target: Target;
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
  item.command = { title: look.tooltip, command: look.command, arguments: [look.target] };
  item.backgroundColor =
    look.background && new vscode.ThemeColor(`statusBarItem.${look.background}`);
  item.show();
}

function runButton(workspace: Workspace): Look | undefined {
  const script = defaultScript(workspace);
  if (!script) return undefined;
  const run = runOf(workspace, script);
  const target = { workspace: workspace.id, script };
  const [verb, command] = isStoppable(run) ? ["Stop", "workbay.stop"] : ["Run", "workbay.run"];
  const label = `${verb} ${labelOf(script)}`;
  const tooltip = `${label} in ${workspace.title}${run ? ` (${run.summary})` : ""}`;
  const isBetween = run?.stopping === true || run?.status === "waiting";
  const icon = isBetween ? "loading~spin" : isStoppable(run) ? "debug-stop" : "play";
  return { icon, label, tooltip, command, target };
}

function menuButton(workspace: Workspace): Look | undefined {
  if (workspace.scripts.length === 0) return undefined;
  const tooltip = `Run or stop a script in ${workspace.title}`;
  return {
    icon: "chevron-down",
    tooltip,
    command: "workbay.runMenu",
    target: { workspace: workspace.id },
  };
}

function address(workspace: Workspace): Look | undefined {
  const listening = workspace.runs.filter(({ url }) => url);
  const run = listening.find(({ script }) => script === defaultScript(workspace)) ?? listening[0];
  if (!run?.url) return undefined;
  const target = { workspace: workspace.id, script: run.script };
  const label = new URL(run.url).host;
  return { icon: "globe", label, tooltip: `Open ${run.url}`, command: "workbay.openUrl", target };
}

function setupState(workspace: Workspace): Look | undefined {
  const { setup, diagnostics } = workspace;
  const target = { workspace: workspace.id, script: "setup" };
  const broken = diagnostics.find(({ severity }) => severity === "error");
  if (broken) {
    const tooltip = `${broken.file}:${broken.line}: ${broken.message}`;
    const command = "workbay.workspaces.focus";
    return {
      icon: "error",
      label: "Workbay settings",
      tooltip,
      command,
      target: {},
      background: "errorBackground",
    };
  }
  const look = { tooltip: `Setup: ${setup?.summary ?? ""}`, command: "workbay.showOutput", target };
  if (isLive(setup)) return { ...look, icon: "loading~spin", label: "Setting up" };
  if (hasFailed(setup))
    return { ...look, icon: "error", label: "Setup failed", background: "errorBackground" };
  if (setup?.status !== "held") return undefined;
  return {
    ...look,
    icon: "shield",
    label: "Review setup",
    command: "workbay.trust",
    background: "warningBackground",
  };
}
