import * as vscode from "vscode";
import type { Sidecar } from "./sidecar";

/** For edits that no event tells of, such as an agent's in another workspace. */
const INTERVAL_MS = 20_000;

/** Has the sidecar look at each workspace's changes, whenever the user may be about to read them. */
export function surveyChanges(sidecar: Sidecar, view: vscode.TreeView<unknown>): vscode.Disposable {
  let [isRunning, isDue] = [false, false];
  async function ask(): Promise<void> {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    while (isDue) {
      isDue = false;
      for (const { root } of view.visible ? sidecar.state.repositories : []) {
        const list = { place: { dir: root, workspace: null }, archived: false, changes: true };
        // A repository that cannot be read shows no changes.
        await sidecar.call("workspace/list", list).catch(() => undefined);
      }
    }
    isRunning = false;
  }

  const askIfFocused = (): unknown => vscode.window.state.focused && ask();
  const timer = setInterval(askIfFocused, INTERVAL_MS);
  sidecar.watch(() => sidecar.workspaces.map((it) => it.activity ?? [it.id, it.branch]), ask);
  return vscode.Disposable.from(
    { dispose: () => clearInterval(timer) },
    view.onDidChangeVisibility(ask),
    vscode.window.onDidChangeWindowState(askIfFocused),
    vscode.window.onDidEndTerminalShellExecution(ask),
    vscode.workspace.onDidSaveTextDocument(ask),
  );
}
