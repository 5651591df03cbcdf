import * as vscode from "vscode";
import type { Entry, EntryGroup, Origin, Settings } from "./protocol.generated";
import { diagnosticRow, icon, openAt, type Row, spoken, tags } from "./rows";
import type { Sidecar } from "./sidecar";

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

const GROUPS: Record<EntryGroup, { label: string; icon: string }> = {
  scripts: { label: "Scripts", icon: "terminal" },
  variables: { label: "Variables", icon: "symbol-variable" },
  options: { label: "Options", icon: "settings" },
};

/** The settings of this window's workspace: each value, its file, and what it shadows. */
export function registerSettingsView(sidecar: Sidecar): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const treeDataProvider: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: changed.event,
    getTreeItem: (row) => row.item,
    getChildren: (row) => (row ? row.children?.() : topRows(sidecar.state.settings)),
  };
  const view = vscode.window.createTreeView("workbay.settings", { treeDataProvider });
  // A redraw can swallow a click, so a change to the runs alone causes none.
  const shown = (): unknown[] => [sidecar.current?.title, sidecar.state.settings];
  sidecar.watch(shown, () => {
    view.description = sidecar.current?.title;
    changed.fire();
  });
  return view;
}

function topRows(settings: Settings | null): Row[] {
  if (!settings) return [];
  const groups = Object.entries(GROUPS).flatMap(([group, { label }]): Row[] => {
    const entries = settings.entries.filter((entry) => entry.group === group);
    const children = (): Row[] => entries.map((entry) => entryRow(settings, entry));
    return entries.length > 0 ? [{ item: { label, collapsibleState: Expanded }, children }] : [];
  });
  return [...settings.diagnostics.map(diagnosticRow), ...groups];
}

function where({ source, line }: Origin): string {
  return line === null ? source : `${source}:${line}`;
}

function oneLine(text: string): string {
  return text.trim().replace(/\s*\n\s*/g, " ⏎ ");
}

/** The origin and what it shadows are rows of their own, as a sidebar is too narrow for them. */
function entryRow(settings: Settings, entry: Entry): Row {
  const { group, key, title, value, script, state, remarks, overridden, shadows } = entry;
  const target = { key: key ?? undefined };
  const edit = key
    ? { title: "Edit", command: "workbay.override", arguments: [target] }
    : undefined;
  const command = openAt(settings.files[entry.source], entry.line) ?? edit;
  const origin: Row = {
    item: {
      label: where(entry),
      description: remarks.join(", "),
      tooltip: [where(entry), ...remarks].join(", "),
      iconPath: icon(entry.line === null ? "edit" : "file"),
      command,
    },
  };
  const lower = shadows.map((shadowed): Row => ({
    item: {
      label: `shadows ${where(shadowed)}`,
      description: oneLine(shadowed.value),
      tooltip: `${where(shadowed)}\n${shadowed.value}`,
      iconPath: icon("layers", "disabledForeground"),
      collapsibleState: None,
      command: openAt(settings.files[shadowed.source], shadowed.line),
    },
  }));
  const isUsed = state === "in-effect";
  return {
    ...target,
    item: {
      label: title,
      accessibilityInformation: spoken(title, !isUsed && state, value, `from ${where(entry)}`),
      description: [!isUsed && `(${state})`, oneLine(value)].filter(Boolean).join(" "),
      tooltip: [value.trim(), "", where(entry), ...remarks].join("\n"),
      iconPath: isUsed ? icon(GROUPS[group].icon) : icon("circle-slash", "disabledForeground"),
      contextValue: tags({
        overridable: key,
        overridden,
        on: script && isUsed,
        off: state === "off",
        choosable: isUsed && settings.run.some((run) => `run:${run.id}` === script && !run.default),
      }),
      collapsibleState: state === "unused" ? Collapsed : Expanded,
      command,
    },
    children: () => [origin, ...lower],
  };
}
