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

export function showFailure(error: unknown): void {
  let text = error instanceof Error ? error.message : String(error);
  if (text.startsWith("{")) {
    const failure = JSON.parse(text) as Failure;
    text = `${failure.message} ${failure.hint}`;
  }
  void vscode.window.showErrorMessage(withoutLinks(text));
}

export function withProgress<T>(title: string, task: () => Promise<T>): Thenable<T> {
  const location = vscode.ProgressLocation.Notification;
  return vscode.window.withProgress({ location, title: withoutLinks(title) }, task);
}
