import * as vscode from "vscode";
import { offer } from "./messages";
import type { Workspace } from "./protocol.generated";
import type { Sidecar } from "./sidecar";

/** Whoever archives a workspace, this window saves its editors of it first, and then lets go of it. */
export function watchForArchives(sidecar: Sidecar): vscode.Disposable {
  let reported = "[]";
  function reportUnsaved(): void {
    const holders = sidecar.workspaces.filter((it) => unsavedIn(sidecar, it).length > 0);
    const workspaces = sidecar.link === "connected" ? holders.map(({ id }) => id) : [];
    if (JSON.stringify(workspaces) === reported) return;
    reported = JSON.stringify(workspaces);
    if (sidecar.link === "connected")
      sidecar.call("state/unsaved", { workspaces }).catch(() => undefined);
  }

  const leaving = (): string[] =>
    sidecar.workspaces.flatMap((it) => (it.activity === "archiving" ? it.id : []));
  const gone = (): string[] =>
    sidecar.open.flatMap((it) => (it.state === "archived" && !it.activity ? it.id : []));
  sidecar.watch(() => [sidecar.link, sidecar.workspaces.length], reportUnsaved);
  sidecar.watch(leaving, (ids) => ids.map((id) => saveEditors(sidecar, id)));
  sidecar.watch(gone, (ids) => ids.map((id) => letGo(sidecar, id)));
  return vscode.window.tabGroups.onDidChangeTabs(reportUnsaved);
}

async function saveEditors(sidecar: Sidecar, id: string): Promise<unknown> {
  const workspace = sidecar.find(id);
  const files = workspace ? unsavedIn(sidecar, workspace) : [];
  const saved = await Promise.allSettled(files.map(async (uri) => vscode.workspace.save(uri)));
  const file = files[saved.findIndex((one) => one.status === "rejected" || !one.value)]?.fsPath;
  return file && sidecar.call("state/cannot-save", { workspace: id, file });
}

async function letGo(sidecar: Sidecar, id: string): Promise<unknown> {
  const workspace = sidecar.find(id);
  if (!workspace || sidecar.isUninstalling) return;
  const [message, detail] = [`${workspace.title} is archived.`, workspace.notes.join("\n")];
  if (unsavedIn(sidecar, workspace).length > 0) {
    const text = `${message} Restore it to save what is still open here.`;
    offer("Error", text, { Restore: "restore" }, { workspace: id });
    return;
  }
  // Its notes would go with the window.
  if (detail) await vscode.window.showWarningMessage(message, { modal: true, detail });
  if (sidecar.find(id)?.state === "active") return;
  const folders = vscode.workspace.workspaceFolders ?? [];
  const others = folders.filter((folder) => sidecar.state.folders[folder.uri.fsPath] !== id);
  if (others.length > 0) {
    const tabs = allTabs().filter((tab) => fileIn(sidecar, workspace, tab));
    await vscode.window.tabGroups.close(tabs, true);
    return vscode.workspace.updateWorkspaceFolders(0, folders.length, ...others);
  }
  // A page cannot close its browser's tab.
  const what = vscode.env.uiKind === vscode.UIKind.Web ? "closeFolder" : "closeWindow";
  return vscode.commands.executeCommand(`workbench.action.${what}`);
}

function unsavedIn(sidecar: Sidecar, workspace: Workspace): vscode.Uri[] {
  const unsaved = allTabs().filter((tab) => tab.isDirty);
  return unsaved.flatMap((tab) => fileIn(sidecar, workspace, tab) ?? []);
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

/** The file that `tab` shows, if that is one of the workspace's. */
function fileIn(sidecar: Sidecar, workspace: Workspace, tab: vscode.Tab): vscode.Uri | undefined {
  const { uri, modified, result } = (tab.input ?? {}) as Record<string, vscode.Uri | undefined>;
  const file = uri ?? modified ?? result;
  if (file?.scheme !== "file") return undefined;
  // The window may have the workspace open by way of a link.
  const isInside =
    file.path.startsWith(`${vscode.Uri.file(workspace.path).path}/`) ||
    sidecar.ofFolder(vscode.workspace.getWorkspaceFolder(file))?.id === workspace.id;
  return isInside ? file : undefined;
}
