import { confirm, tell, withProgress } from "../messages";
import type { Workspace } from "../protocol.generated";
import { isLive } from "../runs";
import { placeOf } from "../sidecar";
import { type Commands, type Parts, repositoryFor, workspaceFor } from "../target";

const isArchived = (workspace: Workspace): boolean => workspace.state === "archived";

export function workspaceCommands({ sidecar, review, terminals, notices }: Parts): Commands {
  return {
    async archive(target) {
      const fits = (w: Workspace): boolean => w.state === "active" && w.kind !== "root";
      const workspace = await workspaceFor(sidecar, target, fits, "Workspace to archive");
      if (!workspace) return;
      const place = placeOf(workspace);
      const question = { accept: "Trust and Archive", decline: "Archive Without Its Script" };
      const { archiveScriptHeld } = await sidecar.call("workspace/get", { place, changes: true });
      if (archiveScriptHeld && !(await review.offer(place, question))) return;
      const { notes } = await withProgress(`Archiving ${workspace.title}…`, () =>
        sidecar.call("workspace/archive", { place }),
      );
      if (!sidecar.isCurrent(workspace)) tell(`Archived ${workspace.title}.`, notes);
    },

    async archiveMerged(target) {
      const place = await repositoryFor(sidecar, target);
      if (!place) return;
      const { workspaces, notes } = await withProgress("Archiving merged workspaces…", () =>
        sidecar.call("workspace/archive-merged", { place }),
      );
      tell(`Archived ${workspaces.map(({ title }) => title).join(", ") || "nothing"}.`, notes);
    },

    async restore(target) {
      const workspace = await workspaceFor(sidecar, target, isArchived, "Workspace to restore");
      if (!workspace) return;
      const restored = await withProgress(`Restoring ${workspace.title}…`, () =>
        sidecar.call("workspace/restore", { place: placeOf(workspace) }),
      );
      notices.follow(restored);
      if (isLive(restored.setup)) terminals.show(restored, "setup");
    },

    async delete(target) {
      const prompt = "Archived workspace to delete";
      const workspace = await workspaceFor(sidecar, target, isArchived, prompt);
      if (!workspace) return;
      const [place, question] = [placeOf(workspace), `Delete ${workspace.title}?`];
      const { text: detail } = await sidecar.call("workspace/loss", { place });
      if (await confirm(question, detail, "Delete"))
        await sidecar.call("workspace/delete", { place });
    },
  };
}
