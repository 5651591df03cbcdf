import * as vscode from "vscode";
import type { Meter } from "./meter";
import type { Repository, Run, ScriptKey, Workspace } from "./protocol.generated";
import { actionRow, diagnosticRow, icon, listed, type Row, spoken, tags } from "./rows";
import {
  allRuns,
  defaultScript,
  hostOf,
  isAgent,
  isLive,
  isRunScript,
  isStoppable,
  isUsable,
  labelOf,
  ownIcon,
  runOf,
  scriptsOf,
} from "./runs";

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
const [WARNING, ERROR] = ["list.warningForeground", "list.errorForeground"];

/** With more workspaces than this, one is folded until it has something to show. */
const MAX_UNFOLDED = 4;

interface Outlook {
  current: string[];
  meter: Meter;
  /** The workspaces that have had something to show. They stay unfolded, so that no row jumps. */
  unfolded: Set<string>;
}

export function repositoryRow(repository: Repository, outlook: Outlook): Row {
  const { id, name, root, trusted, workspaces } = repository;
  const archived = workspaces.filter(({ state }) => state === "archived").length;
  const isCurrent = (it: Workspace): boolean => outlook.current.includes(it.id);
  const isCrowded = workspaces.length - archived > MAX_UNFOLDED;
  const rows = (state: Workspace["state"]): Row[] =>
    workspaces
      .filter((w) => w.state === state)
      .sort((a, b) => +(isCrowded && isCurrent(b)) - +(isCrowded && isCurrent(a)))
      .map((w) => workspaceRow(w, isCrowded, outlook));
  const archive: Row = {
    item: {
      id: `${id}/archived`,
      label: "Archived",
      description: `${archived}`,
      accessibilityInformation: spoken(`Archived workspaces of ${name}`, `${archived}`),
      iconPath: icon("archive"),
      collapsibleState: Collapsed,
    },
    children: () => rows("archived"),
  };
  const first = actionRow("New Workspace…", "newWorkspace", { repository: id }, icon("add"));
  return {
    repository: id,
    item: {
      id,
      label: name,
      description: trusted ? "" : "not trusted",
      tooltip: root,
      accessibilityInformation: spoken(`Repository ${name}`, !trusted && "not trusted"),
      iconPath: icon("repo"),
      contextValue: tags({ repository, trusted, untrusted: !trusted }),
      collapsibleState: Expanded,
    },
    children: () => [
      ...rows("active"),
      ...(archived > 0 ? [archive] : []),
      ...(workspaces.length > 1 ? [] : [first]),
    ],
  };
}

function workspaceRow(workspace: Workspace, isCrowded: boolean, outlook: Outlook): Row {
  const { id, title, name, branch, port, state, activity, missing, kind, changes, host } =
    workspace;
  const [usable, isCurrent] = [isUsable(workspace), outlook.current.includes(id)];
  const script = defaultScript(workspace);
  const run = script === undefined ? undefined : runOf(workspace, script);
  const scripts = usable ? scriptsOf(workspace) : [];
  const remarks = remarkRows(workspace, isCurrent);
  const isLeaf = scripts.length + remarks.length === 0;
  const condition = activity
    ? `${workspace.progress?.toLowerCase() ?? activity}…`
    : missing && "folder missing";
  const where = host && `on ${host.name}${host.connected ? "" : ", disconnected"}`;
  const against =
    changes &&
    `Against ${changes.target}: ${changes.files} changed (${changes.uncommitted} uncommitted), ${changes.ahead} ahead, ${changes.behind} behind`;
  const running = allRuns(workspace)
    .filter(isStoppable)
    .map((it) => `${labelOf(it.script)}: ${it.summary}`);
  const isOfNote = running.length + remarks.length > 0 || workspace.setup?.status === "held";
  if (isCurrent || isOfNote || workspace.setup?.failed) outlook.unfolded.add(id);
  const collapsibleState = isLeaf
    ? None
    : isCrowded && !outlook.unfolded.has(id)
      ? Collapsed
      : Expanded;
  const tooltip = [
    title,
    workspace.path,
    host?.problem,
    `Branch: ${branch ?? "detached"}`,
    port && `Ports: ${port}–${port + 9}`,
    against,
    ...running,
  ];
  return {
    workspace: id,
    item: {
      // VS Code keeps a row as it first saw it.
      id: `${id}/${collapsibleState}`,
      label: title,
      description: listed(
        condition,
        where,
        isCurrent && "this window",
        branch !== name && (branch ?? "detached"),
        changes?.summary,
        workspace.archiveSize,
        // One that is only made from the title is the first to be cut off.
        branch === name && branch !== title && branch,
      ),
      accessibilityInformation: spoken(
        `Workspace ${title}`,
        condition,
        where,
        isCurrent && "open in this window",
        `branch ${branch ?? "detached"}`,
        against,
        ...running,
      ),
      tooltip: tooltip.filter(Boolean).join("\n"),
      iconPath: workspaceIcon(workspace),
      contextValue: tags({
        startable: usable && script && !isStoppable(run),
        stoppable: usable && isStoppable(run),
        usable,
        hosted: host,
        previewable: usable && workspace.previews.length > 0,
        busy: workspace.runs.some(isStoppable),
        settable: usable && scripts.includes("setup"),
        setUp: usable && workspace.setup,
        openable: usable && !isCurrent,
        archivable: state === "active" && !activity && kind !== "root",
        archived: state === "archived" && !activity,
      }),
      collapsibleState,
    },
    children: () => [...remarks, ...scripts.map((key) => scriptRow(workspace, key, outlook.meter))],
  };
}

function workspaceIcon(workspace: Workspace): vscode.ThemeIcon {
  if (workspace.host?.connected === false) return icon("debug-disconnect", WARNING);
  if (workspace.activity || isLive(workspace.setup)) return icon("loading~spin");
  if (workspace.missing) return icon("warning", WARNING);
  if (isUsable(workspace) && workspace.setup?.failed) return icon("error", ERROR);
  if (workspace.held) return icon("shield", WARNING);
  const shape = workspace.host ? "cloud" : workspace.kind === "root" ? "home" : "git-branch";
  return icon(shape, allRuns(workspace).some(isLive) ? "charts.green" : undefined);
}

function scriptRow(workspace: Workspace, script: ScriptKey, meter: Meter): Row {
  const run = runOf(workspace, script);
  const target = { workspace: workspace.id, script };
  const usage = isStoppable(run) && meter.of(workspace.id, script);
  const address = workspace.host ? run?.url : run?.directUrl;
  const state =
    run?.status === "ready" && address && !run.stopping ? hostOf(address) : run?.summary;
  const summary = `${labelOf(script)}: ${run?.summary ?? "not started"}`;
  const isHeld = run?.status === "held";
  const command = isHeld ? "workbay.trust" : "workbay.showOutput";
  return {
    ...target,
    item: {
      id: `${workspace.id}/${script}`,
      label: labelOf(script),
      description: listed(state, usage),
      tooltip: summary,
      accessibilityInformation: spoken(summary, usage, `in ${workspace.title}`),
      iconPath: runIcon(run, ownIcon(workspace, script)),
      contextValue: tags({
        startable: !isStoppable(run) && !isHeld,
        stoppable: isStoppable(run),
        restartable: isLive(run) && isRunScript(script),
        listening: run?.url,
        output: run,
        untrusted: isHeld,
      }),
      command: run && { title: "Show", command, arguments: [target] },
    },
  };
}

function runIcon(run: Run | undefined, own: string | undefined): vscode.ThemeIcon {
  if (run?.status === "held") return icon("shield", WARNING);
  if (run?.stopping || run?.status === "waiting") return icon("loading~spin");
  if (run && isAgent(run.script)) return icon("sparkle", "charts.green");
  if (run && isLive(run) && !isRunScript(run.script)) return icon("loading~spin");
  if (isStoppable(run)) return icon(own ?? "circle-filled", "charts.green");
  if (run?.failed) return icon("error", ERROR);
  return icon(run?.status === "exited" ? "check" : (own ?? "circle-outline"));
}

/** What the user should know of a workspace, each with the way to act on it if there is one. */
function remarkRows(workspace: Workspace, isCurrent: boolean): Row[] {
  const { id, diagnostics, notes, held, staleSetup, scripts, prebuildingOffer } = workspace;
  const rows = [
    ...diagnostics.map(diagnosticRow),
    ...notes.map((note) => ({ item: { label: note, tooltip: note, iconPath: icon("info") } })),
  ];
  const offer = (
    label: string,
    command: string,
    look: vscode.ThemeIcon,
    tooltip?: string,
  ): void => {
    rows.push(actionRow(label, command, { workspace: id }, look, tooltip));
  };
  if (held) offer(`Review ${held}`, "trust", icon("shield", WARNING));
  if (staleSetup)
    offer(staleSetup, "runSetup", icon("sync", WARNING), `${staleSetup} Click to run setup again.`);
  if (prebuildingOffer)
    offer("Skip this wait next time…", "keepReady", icon("zap"), prebuildingOffer);
  // A root does not list its setup script.
  const isBare = scripts.length + diagnostics.length === 0 && workspace.kind !== "root";
  if (isCurrent && isUsable(workspace) && isBare)
    offer("Suggest Settings…", "suggest", icon("lightbulb"));
  return rows;
}
