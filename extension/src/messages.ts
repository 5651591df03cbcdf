import * as vscode from "vscode";
import type { Failure } from "./protocol.generated";
import type { Target } from "./target";

const TELL_MS = 8000;
const MAX_DIALOG_LINES = 24;
const MAX_DIALOG_CHARACTERS = 1500;

/** Keeps `[text](command:…)` in a notification from becoming a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** Keeps `$(name)` in the status bar or a quick pick from becoming an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

/** A dialog would cut a long text short, and block scrolling through it. */
export function fitsDialog(text: string): boolean {
  return text.length <= MAX_DIALOG_CHARACTERS && text.split("\n").length <= MAX_DIALOG_LINES;
}

/** What the sidecar has refused, as the addon hands it on. */
export function failureOf(error: unknown): Failure | undefined {
  const isJson = error instanceof Error && error.message.startsWith("{");
  return isJson ? (JSON.parse(error.message) as Failure) : undefined;
}

export function textOf(error: unknown): string {
  const failure = failureOf(error);
  if (failure) return `${failure.message} ${failure.hint}`;
  return error instanceof Error ? error.message : String(error);
}

/** A notification whose buttons each run one of Workbay's commands on `target`. */
export function offer(
  severity: "Error" | "Warning" | "Information",
  message: string,
  commands: Record<string, string>,
  target: Target,
): void {
  void vscode.window[`show${severity}Message`](
    withoutLinks(message),
    ...Object.keys(commands),
  ).then(
    (button) =>
      button && vscode.commands.executeCommand(`workbay.${commands[button] ?? ""}`, target),
  );
}

export function showFailure(error: unknown): void {
  const { kind, workspace } = failureOf(error) ?? {};
  if (kind === "cancelled") return;
  offer("Error", textOf(error), workspace ? { "Open That Workspace": "open" } : {}, { workspace });
}

/** What a command has done goes to the status bar, unless it has left the user something to do. */
export function tell(result: string, notes: string[] = []): void {
  if (notes.length === 0) vscode.window.setStatusBarMessage(withoutIcons(result), TELL_MS);
  else void vscode.window.showWarningMessage(withoutLinks([result, ...notes].join(" ")));
}

export function withProgress<T>(title: string, task: () => Promise<T>): Thenable<T> {
  const location = vscode.ProgressLocation.Window;
  return vscode.window.withProgress({ location, title: withoutIcons(withoutLinks(title)) }, task);
}

export async function confirm(question: string, detail: string, button: string): Promise<boolean> {
  return !!(await vscode.window.showWarningMessage(question, { modal: true, detail }, button));
}

/** For the `when` clauses of package.json. */
export function setContext(keys: Record<string, unknown>): void {
  for (const [key, value] of Object.entries(keys))
    void vscode.commands.executeCommand("setContext", `workbay.${key}`, value);
}
