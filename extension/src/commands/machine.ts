import * as vscode from "vscode";
import { withoutLinks, withProgress } from "../messages";
import type { Place } from "../protocol.generated";
import type { Reports } from "../reports";
import { placeOf, type Sidecar } from "../sidecar";
import type { Commands } from "../target";

/** Commands that need no workspace. */
export function machineCommands(sidecar: Sidecar, reports: Reports): Commands {
  const here = (): Place =>
    sidecar.current ? placeOf(sidecar.current) : { dir: "/", workspace: null };

  return {
    async doctor() {
      const { text } = await withProgress("Asking your login shell…", () =>
        sidecar.call("workspace/doctor", { place: here() }),
      );
      await reports.show("Workbay Doctor", text);
    },

    async importConductor() {
      const detail =
        "They stay where they are and get new ports. Their repositories become trusted.";
      const question = "Import Conductor's workspaces?";
      if (
        !(await vscode.window.showInformationMessage(question, { modal: true, detail }, "Import"))
      )
        return;
      const { workspaces, notes } = await sidecar.call("workspace/import-conductor", {
        place: here(),
      });
      const titles = workspaces.map(({ title }) => title).join(", ") || "nothing new";
      void vscode.window.showInformationMessage(
        withoutLinks(`Imported ${titles}. ${notes.join(" ")}`),
      );
    },
  };
}
