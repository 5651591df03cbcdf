import * as path from "node:path";
import * as vscode from "vscode";
import { withoutLinks } from "./messages";
import type { Sidecar } from "./sidecar";

const MANAGE = "Manage Workspace Trust";

/** These look and stop. None starts anything of a repository's. */
const ALLOWED = new Set([
  ...["open", "openHere", "switch", "showOtherRuns", "copyPath", "copyUrl", "openUrl"],
  ...["openPreview", "showOutput", "showSetupOutput", "stop", "stopAll", "toggleRun", "runMenu"],
  ...["trust", "revokeTrust", "rejectOverrides"],
]);

export function isRestricted(command: string): boolean {
  return !vscode.workspace.isTrusted && !ALLOWED.has(command);
}

export function offerFolderTrust(
  message = "In Restricted Mode, Workbay only shows and stops. Trust this folder to do more.",
): void {
  void vscode.window.showWarningMessage(withoutLinks(message), MANAGE).then(async (answer) => {
    if (answer) await vscode.commands.executeCommand("workbench.trust.manage");
  });
}

/** Once for each repository, in the first of its workspaces that opens restricted. */
export function explainFolderTrust(sidecar: Sidecar, memory: vscode.Memento): vscode.Disposable {
  return sidecar.onDidChange(() => {
    const { current } = sidecar;
    if (vscode.workspace.isTrusted || current?.kind !== "managed") return;
    const folder = path.dirname(current.path);
    if (current.fork || !current.trusted || memory.get(`explained ${folder}`)) return;
    void memory.update(`explained ${folder}`, true);
    offerFolderTrust(
      `Trust the parent folder, ${folder}, and every workspace of ${current.repository} opens ready to run. Forks' pull requests are kept outside it.`,
    );
  });
}
