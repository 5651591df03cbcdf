import { delimiter, dirname } from "node:path";
import * as vscode from "vscode";
import type { Additions, Workspace } from "./protocol.generated";
import { isUsable } from "./runs";
import { placeOf, type Sidecar } from "./sidecar";

/** `undefined` where the folder is in no workspace, or is not to get its environment. */
export async function additionsFor(
  sidecar: Sidecar,
  folder: vscode.WorkspaceFolder | undefined,
  secrets: boolean,
): Promise<Additions | undefined> {
  const workspace = sidecar.ofFolder(folder);
  if (!workspace || !isUsable(workspace) || !vscode.workspace.isTrusted) return undefined;
  return sidecar.call("workspace/additions", { place: placeOf(workspace), secrets });
}

/** To bring a terminal back after a restart, VS Code writes its environment to disk, in the clear. */
function areTerminalsStored(): boolean {
  const settings = vscode.workspace.getConfiguration("terminal.integrated");
  return (
    settings.get("enablePersistentSessions") !== false &&
    settings.get("persistentSessionReviveProcess") !== "never"
  );
}

/** Gives ordinary terminals and tasks the environment of their folder's workspace. */
export class TerminalEnvironment {
  private applied = "";
  private asked = 0;

  constructor(
    private readonly sidecar: Sidecar,
    private readonly collection: vscode.GlobalEnvironmentVariableCollection,
    subscriptions: vscode.Disposable[],
  ) {
    const update = (): Promise<void> => this.update();
    const bearing = (it: Workspace): unknown[] => [
      isUsable(it),
      it.branch,
      it.port,
      it.trusted,
      it.held,
      it.toolchains,
    ];
    const { workspace, window } = vscode;
    sidecar.watch(
      () => [workspace.isTrusted, sidecar.link, sidecar.state.settings, sidecar.open.map(bearing)],
      update,
    );
    // No state tells of a change to a secret, or to a file of variables.
    subscriptions.push(
      window.onDidChangeWindowState(({ focused }) => focused && update()),
      workspace.onDidSaveTextDocument(update),
      workspace.onDidChangeConfiguration(update),
    );
  }

  async update(): Promise<void> {
    if (this.sidecar.link === "connecting") return;
    const [turn, secrets] = [++this.asked, !areTerminalsStored()];
    const folders = vscode.workspace.workspaceFolders ?? [];
    const all = await Promise.all(
      // A run says what is wrong with them.
      folders.map((it) => additionsFor(this.sidecar, it, secrets).catch(() => undefined)),
    );
    if (turn !== this.asked || JSON.stringify(all) === this.applied) return;
    this.applied = JSON.stringify(all);
    this.collection.clear();
    this.collection.persistent = !secrets;
    if (all.some((it) => it?.variables.WORKBAY_PORT))
      this.collection.append("PATH", delimiter + dirname(this.sidecar.program));
    folders.forEach((workspaceFolder, index) => {
      if (all[index]) apply(this.collection.getScoped({ workspaceFolder }), all[index]);
    });
  }
}

function apply(collection: vscode.EnvironmentVariableCollection, additions: Additions): void {
  const { variables, pathPrefix, leftOut } = additions;
  // A collection cannot unset one.
  for (const [name, value] of Object.entries(variables)) collection.replace(name, value ?? "");
  // Once more after the rc files, which may put another version of a tool first.
  const when = { applyAtProcessCreation: true, applyAtShellIntegration: true };
  if (pathPrefix) collection.prepend("PATH", pathPrefix, when);
  const secrets = leftOut.length > 0 ? " For its secrets too, use Workbay: Open Terminal." : "";
  if (Object.keys(variables).length > 0)
    collection.description = `The workspace's ports, variables and toolchains.${secrets}`;
}
