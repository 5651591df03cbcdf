import * as vscode from "vscode";
import { withoutIcons, withoutLinks, withProgress } from "../messages";
import type { StandbyMode } from "../protocol.generated";
import { type Commands, type Parts, repositoryFor } from "../target";

const CHOICES: (vscode.QuickPickItem & { mode: StandbyMode })[] = [
  { mode: "checkout", label: "A spare checkout", detail: "Its files are there. Nothing runs." },
  {
    mode: "prebuilt",
    label: "A prebuilt workspace",
    detail: "Setup has run too, and runs again when the default branch moves.",
  },
  { mode: "off", label: "Nothing", detail: "Each workspace is checked out when you ask." },
];

export function standbyCommands({ sidecar }: Parts): Commands {
  return {
    async keepReady(target) {
      const place = await repositoryFor(sidecar, target);
      if (!place) return;
      const now = await sidecar.call("standby/set", { place, wait: false });
      const chosen = await vscode.window.showQuickPick(
        CHOICES.map((it) => ({ ...it, description: it.mode === now.mode ? "current" : "" })),
        { title: "Keep Ready for the Next Workspace", placeHolder: withoutIcons(now.text) },
      );
      if (!chosen) return;
      const { prebuilt, text } = await withProgress("Getting the next workspace ready…", () =>
        sidecar.call("standby/set", { place, mode: chosen.mode, wait: true }),
      );
      if (prebuilt?.setup?.failed) void vscode.window.showErrorMessage(withoutLinks(text));
    },
  };
}
