import * as vscode from "vscode";
import { withoutIcons, withoutLinks } from "../messages";
import type { StandbyMode } from "../protocol.generated";
import { placeOf, type Sidecar } from "../sidecar";
import { type Commands, repositoryFor, type Target } from "../target";

const CHOICES: (vscode.QuickPickItem & { mode: StandbyMode })[] = [
  { mode: "checkout", label: "A spare checkout", detail: "Its files are there. Nothing runs." },
  {
    mode: "prebuilt",
    label: "A prebuilt workspace",
    detail: "Setup has run too, and runs again when the default branch moves.",
  },
  { mode: "off", label: "Nothing", detail: "Each workspace is checked out when you ask." },
];

export function standbyCommands(sidecar: Sidecar): Commands {
  const choosing =
    (mode: StandbyMode) =>
    async (target?: Target): Promise<void> => {
      const workspace = sidecar.workspaces.find(({ id }) => id === target?.workspace);
      if (workspace)
        await sidecar.call("standby/set", { place: placeOf(workspace), mode, wait: false });
    };

  return {
    prebuild: choosing("prebuilt"),
    declinePrebuilding: choosing("checkout"),

    async keepReady(target) {
      const place = await repositoryFor(sidecar, target);
      if (!place) return;
      const now = await sidecar.call("standby/set", { place, wait: false });
      const chosen = await vscode.window.showQuickPick(
        CHOICES.map((it) => ({ ...it, description: it.mode === now.mode ? "current" : "" })),
        { title: "Keep Ready for the Next Workspace", placeHolder: withoutIcons(now.text) },
      );
      if (!chosen) return;
      const { prebuilt, text } = await vscode.window.withProgress(
        { location: { viewId: "workbay.workspaces" } },
        () => sidecar.call("standby/set", { place, mode: chosen.mode, wait: true }),
      );
      if (prebuilt?.setup?.exit?.code) void vscode.window.showErrorMessage(withoutLinks(text));
    },
  };
}
