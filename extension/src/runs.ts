import codicons from "./lucideToCodicon.json";
import type { Run, ScriptKey, Workspace } from "./protocol.generated";
import type { Sidecar } from "./sidecar";

const CODICONS = new Map(Object.entries(codicons));

export function allRuns(workspace: Workspace): Run[] {
  return [...workspace.runs, ...workspace.agents, workspace.check, workspace.setup].filter(
    (run) => run !== null,
  );
}

export function runOf(workspace: Workspace, script: ScriptKey): Run | undefined {
  return allRuns(workspace).find((run) => run.script === script);
}

export function isRunScript(script: ScriptKey): boolean {
  return script.startsWith("run:");
}

export function isAgent(script: ScriptKey): boolean {
  return script.startsWith("agent:");
}

/** `dev` for a run script, `claude` for an agent, and `Setup` or `Check` for those. */
export function labelOf(script: ScriptKey): string {
  if (script.includes(":")) return script.slice(script.indexOf(":") + 1);
  return script.charAt(0).toUpperCase() + script.slice(1);
}

export function isLive(run: Run | null | undefined): boolean {
  return run?.status === "waiting" || run?.status === "running" || run?.status === "ready";
}

export function isStoppable(run: Run | undefined): boolean {
  return isLive(run) || run?.background === true;
}

export function runsElsewhere(sidecar: Sidecar): { workspace: Workspace; run: Run }[] {
  const others = sidecar.workspaces.filter((it) => !sidecar.isCurrent(it));
  return others.flatMap((workspace) =>
    allRuns(workspace)
      .filter(isStoppable)
      .map((run) => ({ workspace, run })),
  );
}

/** The scripts to list: those in the settings, and hidden or removed ones that are running. */
export function scriptsOf(workspace: Workspace): ScriptKey[] {
  const running = allRuns(workspace).filter(isStoppable);
  const scripts = [...workspace.scripts, ...running].map(({ script }) => script);
  return [...new Set([...scripts, ...(workspace.setup ? ["setup"] : [])])];
}

export function defaultScript(workspace: Workspace): ScriptKey | undefined {
  return workspace.scripts.find((script) => script.default)?.script;
}

/** A repository's address may be no valid URL. */
export function hostOf(url: string): string {
  const host = URL.canParse(url) ? new URL(url).host : url;
  return host.replace(/\.localhost:\d+$/, ".localhost");
}

export function isUsable(workspace: Workspace): boolean {
  return (
    workspace.state === "active" &&
    !workspace.activity &&
    !workspace.missing &&
    workspace.host?.connected !== false
  );
}

/** Settings name Lucide's icons. Nothing for `play`, the default, or for one that VS Code lacks. */
export function ownIcon(workspace: Workspace, key: ScriptKey): string | undefined {
  return CODICONS.get(workspace.scripts.find(({ script }) => script === key)?.icon ?? "");
}
