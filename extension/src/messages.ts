import * as vscode from "vscode";
import type { Failure } from "./protocol.generated";

/** Keeps `[text](command:…)` in a notification from becoming a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** Keeps `$(name)` in the status bar or a quick pick from becoming an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

/** What the sidecar has refused, as the addon hands it on. */
export function failureOf(error: unknown): Failure | undefined {
  const isJson = error instanceof Error && error.message.startsWith("{");
  return isJson ? (JSON.parse(error.message) as Failure) : undefined;
}

export function showFailure(error: unknown): void {
  const failure = failureOf(error);
  const other = error instanceof Error ? error.message : String(error);
  const text = withoutLinks(failure ? `${failure.message} ${failure.hint}` : other);
  const buttons = failure?.workspace ? ["Open That Workspace"] : [];
  void vscode.window.showErrorMessage(text, ...buttons).then(async (answer) => {
    if (answer)
      await vscode.commands.executeCommand("workbay.open", { workspace: failure?.workspace });
  });
}

export function withProgress<T>(title: string, task: () => Promise<T>): Thenable<T> {
  const location = vscode.ProgressLocation.Notification;
  return vscode.window.withProgress({ location, title: withoutLinks(title) }, task);
}
