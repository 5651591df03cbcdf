import * as vscode from "vscode";
import { withoutIcons } from "./messages";
import type { Notices } from "./notices";
import type { Place, ScriptKey, Workspace } from "./protocol.generated";
import type { Reports } from "./reports";
import { placeOf, type Sidecar } from "./sidecar";
import type { TerminalEnvironment } from "./terminalEnvironment";
import type { Terminals } from "./terminals";
import type { TrustReview } from "./trustReview";

/** What a command acts on, by id: a sidebar row, or nothing when it comes from the palette. */
export interface Target {
  repository?: string;
  workspace?: string;
  script?: ScriptKey;
  /** A setting's dotted key. */
  key?: string;
}

/** What commands work with. */
export interface Parts {
  sidecar: Sidecar;
  reports: Reports;
  terminals: Terminals;
  review: TrustReview;
  notices: Notices;
  environment: TerminalEnvironment;
}

export type Commands = Record<string, (target?: Target) => Promise<unknown>>;

/** The target's workspace; else this window's, if it `fits`; else one that the user picks. */
export async function workspaceFor(
  sidecar: Sidecar,
  target: Target | undefined,
  fits: (workspace: Workspace) => boolean,
  prompt: string,
): Promise<Workspace | undefined> {
  if (target?.workspace) return sidecar.find(target.workspace);
  if (sidecar.current && fits(sidecar.current)) return sidecar.current;
  const items = sidecar.workspaces.filter(fits).map((workspace) => ({
    label: withoutIcons(workspace.title),
    description: withoutIcons(`${workspace.repository} · ${workspace.branch ?? "detached"}`),
    workspace,
  }));
  const placeHolder = items.length > 0 ? prompt : `${prompt}: there is none`;
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.workspace;
}

/** A place in the target's repository, or in this window's. */
export async function repositoryFor(
  sidecar: Sidecar,
  target: Target | undefined,
): Promise<Place | undefined> {
  const { current, state } = sidecar;
  const named = sidecar.find(target?.workspace);
  if (named) return placeOf(named);
  const repository = state.repositories.find(({ id }) => id === target?.repository);
  const isOwn = !repository || repository.name === current?.repository;
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (current && isOwn && (repository || folders.length === 1)) return placeOf(current);
  if (repository) return { dir: repository.root, workspace: null };

  if (folders.length === 0) throw new Error("No folder is open. Open a git repository first.");
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
  return folder && { dir: folder.uri.fsPath, workspace: null };
}
