import * as vscode from "vscode";
import { withoutLinks } from "./messages";
import type { Workspace } from "./protocol.generated";
import { type Sidecar, whenChanged } from "./sidecar";

/** Whoever archives a workspace, this window saves its editors of it first, and then lets go of it. */
export class ArchiveWatch implements vscode.Disposable {
  private readonly listeners: vscode.Disposable[];
  private reported = "[]";

  constructor(private readonly sidecar: Sidecar) {
    const open = (): Workspace[] => sidecar.workspaces.filter((it) => sidecar.isCurrent(it));
    this.listeners = [
      vscode.window.tabGroups.onDidChangeTabs(() => {
        this.reportUnsaved();
      }),
      whenChanged(
        sidecar,
        () => sidecar.link,
        () => {
          this.reported = "[]";
          this.reportUnsaved();
        },
      ),
      whenChanged(
        sidecar,
        () => sidecar.workspaces.filter((it) => it.activity === "archiving"),
        (leaving) => Promise.all(leaving.map((it) => saveEditors(sidecar, it))),
      ),
      whenChanged(
        sidecar,
        () => open().flatMap((it) => (it.state === "archived" && !it.activity ? [it.id] : [])),
        (ids) => this.letGo(open().filter(({ id }) => ids.includes(id))),
      ),
    ];
  }

  private reportUnsaved(): void {
    if (this.sidecar.link !== "connected") return;
    const unsaved = unsavedFiles();
    const holders = this.sidecar.workspaces.filter((workspace) =>
      unsaved.some((uri) => holds(this.sidecar, workspace, uri)),
    );
    const workspaces = holders.map(({ id }) => id);
    if (JSON.stringify(workspaces) === this.reported) return;
    this.reported = JSON.stringify(workspaces);
    this.sidecar.call("state/unsaved", { workspaces }).catch(() => undefined);
  }

  private async letGo(archived: Workspace[]): Promise<void> {
    for (const workspace of archived) {
      const message = `${workspace.title} is archived.`;
      if (unsavedFiles().some((uri) => holds(this.sidecar, workspace, uri))) {
        const text = withoutLinks(`${message} Restore it to save what is still open here.`);
        if (await vscode.window.showErrorMessage(text, "Restore"))
          await vscode.commands.executeCommand("workbay.restore", { workspace: workspace.id });
        continue;
      }
      // They would go with the window.
      const detail = workspace.notes.join("\n");
      if (detail) await vscode.window.showWarningMessage(message, { modal: true, detail });
      await this.close(workspace.id);
    }
  }

  private async close(id: string): Promise<void> {
    if (this.sidecar.find(id)?.state !== "archived") return;
    const folders = vscode.workspace.workspaceFolders ?? [];
    const others = folders.filter((folder) => this.sidecar.ofFolder(folder)?.id !== id);
    if (others.length > 0) {
      vscode.workspace.updateWorkspaceFolders(0, folders.length, ...others);
    } else {
      // A page cannot close its browser's tab.
      const what = vscode.env.uiKind === vscode.UIKind.Web ? "closeFolder" : "closeWindow";
      await vscode.commands.executeCommand(`workbench.action.${what}`);
    }
  }

  dispose(): void {
    for (const listener of this.listeners) listener.dispose();
  }
}

/** Returns the files that could not be saved. */
export async function saveEditors(sidecar: Sidecar, workspace: Workspace): Promise<vscode.Uri[]> {
  const failed = [];
  for (const uri of unsavedFiles().filter((it) => holds(sidecar, workspace, it))) {
    const isSaved = await vscode.workspace.save(uri).then(Boolean, () => false);
    if (!isSaved) failed.push(uri);
  }
  return failed;
}

function unsavedFiles(): vscode.Uri[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.flatMap(({ isDirty, input }) => {
    const { uri, modified = uri } = (input ?? {}) as { uri?: vscode.Uri; modified?: vscode.Uri };
    return isDirty && modified?.scheme === "file" ? [modified] : [];
  });
}

/** The window may have the workspace open by way of a link. */
function holds(sidecar: Sidecar, workspace: Workspace, file: vscode.Uri): boolean {
  return (
    file.path.startsWith(`${vscode.Uri.file(workspace.path).path}/`) ||
    sidecar.ofFolder(vscode.workspace.getWorkspaceFolder(file)) === workspace
  );
}
