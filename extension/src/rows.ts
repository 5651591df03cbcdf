import * as vscode from "vscode";
import type { Diagnostic } from "./protocol.generated";
import type { Target } from "./target";

/** A command started from a row gets the row as its target. */
export interface Row extends Target {
  item: vscode.TreeItem;
  children?: () => Row[];
}

/** The words that the menus in package.json look for. */
export function tags(conditions: Record<string, unknown>): string {
  return Object.keys(conditions)
    .filter((tag) => conditions[tag])
    .join(" ");
}

/** Whatever is not text is left out. */
export function listed(...parts: unknown[]): string {
  return parts.filter((part) => part && typeof part === "string").join(" · ");
}

/** What a screen reader says for a row, in place of its icon and its arrows. */
export function spoken(...parts: unknown[]): vscode.AccessibilityInformation {
  return { label: listed(...parts).replaceAll(" · ", ", ") };
}

export function icon(name: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, color === undefined ? undefined : new vscode.ThemeColor(color));
}

export function openAt(
  path: string | null | undefined,
  line: number | null,
): vscode.Command | undefined {
  if (!path || line === null) return undefined;
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  return {
    title: "Open",
    command: "vscode.open",
    arguments: [vscode.Uri.file(path), { selection }],
  };
}

/** A row that runs one of Workbay's commands when it is clicked. */
export function actionRow(
  label: string,
  name: string,
  target: Target,
  iconPath: vscode.ThemeIcon,
  tooltip = label,
): Row {
  const command = { title: label, command: `workbay.${name}`, arguments: [target] };
  return { item: { label, tooltip, iconPath, command } };
}

export function diagnosticRow({ file, path, line, severity, message }: Diagnostic): Row {
  return {
    item: {
      label: message,
      description: `${file}:${line}`,
      tooltip: `${file}:${line}: ${message}`,
      iconPath: icon(severity, `list.${severity}Foreground`),
      command: openAt(path, line),
    },
  };
}
