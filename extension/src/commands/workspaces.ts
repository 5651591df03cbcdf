import * as vscode from "vscode";
import { withoutLinks, withProgress } from "../messages";
import type { Notices } from "../notices";
import type { StartPoint, Workspace } from "../protocol.generated";
import { isLive, isUsable } from "../runs";
import { placeOf, type Sidecar } from "../sidecar";
import { type Commands, repositoryFor, type Target, workspaceFor } from "../target";
import type { Terminals } from "../terminals";
import type { TrustReview } from "../trustReview";
import { pickHost } from "./hosts";
import { offerSuggestions } from "./suggestions";

export function workspaceCommands(
  sidecar: Sidecar,
  review: TrustReview,
  terminals: Terminals,
  notices: Notices,
): Commands {
  const isArchived = (workspace: Workspace): boolean => workspace.state === "archived";

  function followSetupHere(workspace: Workspace): void {
    notices.follow(workspace);
    if (isLive(workspace.setup)) terminals.show(workspace, "setup");
  }

  async function create(
    target: Target | undefined,
    start: StartPoint,
    host?: string,
  ): Promise<void> {
    const place = await repositoryFor(sidecar, target);
    if (!place) return;
    if (!(await offerSuggestions(sidecar, place))) return;
    // Also refuses a folder that no workspace can be made from, before a name is asked for.
    const question = { start, accept: "Trust and Create", decline: "Create Without Trusting" };
    if (!(await review.offer(place, question))) return;
    // Whatever goes wrong here, the create reports.
    sidecar.call("standby/prepare", { place, start }).catch(() => undefined);
    const title = await vscode.window.showInputBox({
      title: "New Workspace",
      prompt: "What will you work on? Leave it empty for a generated name.",
      placeHolder: start.pr ? `Pull request ${start.pr}` : (start.branch ?? "Fix the login page"),
      ignoreFocusOut: true,
    });
    if (title === undefined) return;
    const workspace = await withProgress("Creating the workspace…", () =>
      sidecar.call("workspace/create", { place, title, start, prepared: true, host }),
    );
    showNotes(workspace);
    if (workspace.held) {
      const question = { accept: "Trust", decline: "Leave It Held" };
      await review.offer(placeOf(workspace), question);
    }
    const where = vscode.workspace.getConfiguration("workbay").get<string>("openNewWorkspace");
    if (where === "never" || host)
      followSetupHere(
        await sidecar.call("workspace/get", { place: placeOf(workspace), changes: false }),
      );
    else await openFolder(workspace, where !== "thisWindow");
  }

  return {
    newWorkspace: (target) => create(target, {}),

    async newWorkspaceOnHost(target) {
      const host = await pickHost(sidecar);
      if (host) await create(target, {}, host.name);
    },

    async newWorkspaceFrom(target) {
      const from = await vscode.window.showInputBox({
        prompt: "The branch, tag or commit to start from",
      });
      if (from) await create(target, { from: from.trim() });
    },

    async newWorkspaceOnBranch(target) {
      const branch = await vscode.window.showInputBox({
        prompt: "The branch to work on, local or on origin",
      });
      if (branch) await create(target, { branch: branch.trim() });
    },

    async newWorkspaceFromPullRequest(target) {
      const number = await vscode.window.showInputBox({
        prompt: "The number of the pull request or merge request",
        validateInput: (text) => (/^\s*[#!]?\d{1,9}\s*$/.test(text) ? undefined : "Such as 123"),
      });
      if (number) await create(target, { pr: Number(number.replace(/\D/g, "")) });
    },

    async archiveMerged(target) {
      const place = await repositoryFor(sidecar, target);
      if (!place) return;
      const { workspaces, notes } = await withProgress("Archiving merged workspaces…", () =>
        sidecar.call("workspace/archive-merged", { place }),
      );
      const titles = workspaces.map(({ title }) => title).join(", ") || "nothing";
      void vscode.window.showInformationMessage(
        withoutLinks(`Archived ${titles}. ${notes.join(" ")}`),
      );
    },

    async open(target) {
      const isOther = (w: Workspace): boolean => isUsable(w) && !sidecar.isCurrent(w);
      const workspace = await workspaceFor(sidecar, target, isOther, "Workspace to open");
      if (workspace) await openFolder(workspace, true);
    },

    async archive(target) {
      const fits = (w: Workspace): boolean => w.state === "active" && w.kind !== "root";
      const workspace = await workspaceFor(sidecar, target, fits, "Workspace to archive");
      if (!workspace) return;
      const place = placeOf(workspace);
      const question = { accept: "Trust and Archive", decline: "Archive Without Its Script" };
      const { archiveScriptHeld } = await sidecar.call("workspace/get", { place, changes: true });
      if (archiveScriptHeld && !(await review.offer(place, question))) return;
      await saveEditorsIn(workspace);
      showNotes(
        await withProgress(`Archiving ${workspace.title}…`, () =>
          sidecar.call("workspace/archive", { place }),
        ),
      );
    },

    async restore(target) {
      const workspace = await workspaceFor(sidecar, target, isArchived, "Workspace to restore");
      if (!workspace) return;
      const restored = await withProgress(`Restoring ${workspace.title}…`, () =>
        sidecar.call("workspace/restore", { place: placeOf(workspace) }),
      );
      showNotes(restored);
      followSetupHere(restored);
    },

    async delete(target) {
      const workspace = await workspaceFor(
        sidecar,
        target,
        isArchived,
        "Archived workspace to delete",
      );
      if (!workspace) return;
      const place = placeOf(workspace);
      const { text: detail } = await sidecar.call("workspace/loss", { place });
      if (
        await vscode.window.showWarningMessage(
          `Delete ${workspace.title}?`,
          { modal: true, detail },
          "Delete",
        )
      ) {
        await sidecar.call("workspace/delete", { place });
      }
    },
  };
}

async function openFolder(workspace: Workspace, forceNewWindow: boolean): Promise<void> {
  const options = { forceNewWindow, forceReuseWindow: !forceNewWindow };
  await vscode.commands.executeCommand("vscode.openFolder", folderOf(workspace), options);
}

function folderOf({ host, path }: Workspace): vscode.Uri {
  if (!host) return vscode.Uri.file(path);
  const authority = `ssh-remote+${host.destination.replace("ssh://", "")}`;
  return vscode.Uri.from({ scheme: "vscode-remote", authority, path });
}

function showNotes({ notes }: Workspace): void {
  for (const note of notes) void vscode.window.showWarningMessage(withoutLinks(note));
}

async function saveEditorsIn(workspace: Workspace): Promise<void> {
  const folder = `${vscode.Uri.file(workspace.path).path}/`;
  for (const document of vscode.workspace.textDocuments) {
    if (document.isDirty && document.uri.path.startsWith(folder) && !(await document.save())) {
      throw new Error(`${document.fileName} could not be saved. Save or close it, then archive.`);
    }
  }
}
