import * as vscode from "vscode";
import { withoutIcons } from "./messages";
import type { Workspace } from "./protocol.generated";
import {
  defaultScript,
  hostOf,
  isLive,
  isStoppable,
  isUsable,
  labelOf,
  ownIcon,
  runOf,
  runsElsewhere,
} from "./runs";
import type { Sidecar } from "./sidecar";

interface Look {
  icon: string;
  label?: string;
  tooltip: string;
  /** Without arguments: VS Code drops a click on a command with some if the item has just changed. */
  command: string;
  background?: "errorBackground" | "warningBackground";
}

type Source = (sidecar: Sidecar) => Look | undefined;

const here =
  (lookOf: (workspace: Workspace, sidecar: Sidecar) => Look | undefined): Source =>
  (sidecar) =>
    sidecar.current && isUsable(sidecar.current) ? lookOf(sidecar.current, sidecar) : undefined;

/** From left to right. */
const ITEMS: [id: string, name: string, source: Source][] = [
  ["run", "Workbay Run", here(runButton)],
  ["menu", "Workbay Run Menu", here(menuButton)],
  ["url", "Workbay Address", here(address)],
  ["setup", "Workbay Setup", here(setupState)],
  ["trust", "Workbay Review", here(reviewButton)],
  ["others", "Workbay Runs in Other Workspaces", otherRuns],
  ["link", "Workbay Connection", connection],
];

export function registerStatusBar(sidecar: Sidecar): vscode.Disposable[] {
  return ITEMS.map(([id, name, source], index) => {
    const item = vscode.window.createStatusBarItem(
      id,
      vscode.StatusBarAlignment.Left,
      40 - index / 10,
    );
    item.name = name;
    sidecar.watch(() => source(sidecar), render.bind(null, item));
    return item;
  });
}

function render(item: vscode.StatusBarItem, look: Look | undefined): void {
  if (!look) return item.hide();
  item.text = `$(${look.icon}) ${withoutIcons(look.label ?? "")}`.trim();
  item.tooltip = look.tooltip;
  item.accessibilityInformation = { label: look.tooltip, role: "button" };
  item.command = `workbay.${look.command}`;
  item.backgroundColor =
    look.background && new vscode.ThemeColor(`statusBarItem.${look.background}`);
  item.show();
}

function runButton(workspace: Workspace, { state }: Sidecar): Look | undefined {
  // Broken settings must not take the Stop button away.
  const script = defaultScript(workspace) ?? workspace.runs.find(isStoppable)?.script;
  if (!script) return undefined;
  const run = runOf(workspace, script);
  const [verb, command] = isStoppable(run) ? ["Stop", "stop"] : ["Run", "run"];
  const action = `${verb} ${labelOf(script)}`;
  const placed = `${action} in ${workspace.title}`;
  const tooltip = `${placed}${run ? ` (${run.summary})` : ""}`;
  const isBetween = run?.stopping === true || run?.status === "waiting";
  const icon = isBetween
    ? "loading~spin"
    : isStoppable(run)
      ? "debug-stop"
      : (ownIcon(workspace, script) ?? "play");
  return { icon, label: state.current.length > 1 ? placed : action, tooltip, command };
}

function menuButton(workspace: Workspace): Look | undefined {
  const more = workspace.runs.filter(
    (it) => isStoppable(it) && it.script !== defaultScript(workspace),
  );
  if (workspace.scripts.length + more.length === 0) return undefined;
  const label = more.length > 0 ? `${more.map(({ id }) => id).join(", ")} running` : "";
  const tooltip = `Run or stop a script in ${workspace.title}. ${label}`;
  return { icon: "chevron-down", label, tooltip, command: "runMenu" };
}

function address(workspace: Workspace): Look | undefined {
  const url = workspace.previews[0]?.url;
  if (!url || !workspace.runs.some((run) => run.url)) return undefined;
  return { icon: "globe", label: hostOf(url), tooltip: `Open ${url}`, command: "openUrl" };
}

function setupState({ setup, diagnostics, staleSetup }: Workspace): Look | undefined {
  const broken = diagnostics.find(({ severity }) => severity === "error");
  const failure = { icon: "error", background: "errorBackground" } as const;
  if (broken) {
    const tooltip = `${broken.file}:${broken.line}: ${broken.message}`;
    return { ...failure, label: "Error in Workbay settings", tooltip, command: "workspaces.focus" };
  }
  const look = { tooltip: `Setup: ${setup?.summary ?? ""}`, command: "showSetupOutput" };
  if (isLive(setup)) return { ...look, icon: "loading~spin", label: "Setting up" };
  if (setup?.failed) return { ...look, ...failure, label: "Setup failed" };
  if (!staleSetup || setup?.status === "held") return undefined;
  return { icon: "sync", label: "Run Setup Again", tooltip: staleSetup, command: "runSetup" };
}

function reviewButton(workspace: Workspace, { state }: Sidecar): Look | undefined {
  const { repository, trusted, held, setup } = workspace;
  const look = { icon: "shield", command: "trust", background: "warningBackground" } as const;
  // A repository that asks for nothing is any that the user happens to open.
  if (!trusted && state.settings?.entries.length) {
    const tooltip = `Review what ${repository} asks to run, and trust it`;
    return { ...look, label: "Not trusted: Review", tooltip };
  }
  if (!held && setup?.status !== "held") return undefined;
  return { ...look, label: "Review", tooltip: `Review ${held ?? "its setup"}` };
}

function otherRuns(sidecar: Sidecar): Look | undefined {
  const runs = runsElsewhere(sidecar);
  const names = runs.map(({ workspace, run }) => `${labelOf(run.script)} in ${workspace.title}`);
  const label = `${runs.length} running elsewhere`;
  const tooltip = `${label}: ${names.slice(0, 10).join(", ")}${runs.length > 10 ? "…" : ""}`;
  return runs.length > 0 ? { icon: "pulse", label, tooltip, command: "showOtherRuns" } : undefined;
}

function connection({ link }: Sidecar): Look | undefined {
  const look = { command: "reconnect", background: "warningBackground" } as const;
  if (link === "outdated") {
    const tooltip = "Another version of Workbay is still in use. Its runs go on.";
    return { ...look, icon: "sync", label: "Workbay: upgrade waiting", tooltip };
  }
  if (link !== "failed") return undefined;
  const tooltip = "Workbay's background process cannot be reached. Click to see why.";
  return { ...look, icon: "debug-disconnect", label: "Workbay", tooltip };
}
