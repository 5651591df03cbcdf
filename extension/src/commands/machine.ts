import * as vscode from "vscode";
import { fitsDialog, tell, withoutLinks, withProgress } from "../messages";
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
      tell(`Imported ${workspaces.map(({ title }) => title).join(", ") || "nothing new"}.`, notes);
    },

    async installCommand() {
      const { program } = sidecar;
      const { path, text } = await sidecar.call("machine/command", { program, install: true });
      await vscode.commands.executeCommand("setContext", "workbay.hasCommand", !!path);
      if (path) tell(text);
      else void vscode.window.showWarningMessage(withoutLinks(text));
    },

    async uninstall() {
      for (let archiveFirst = false; ; archiveFirst = true) {
        const { active, text, question } = await withProgress("Taking stock…", () =>
          sidecar.call("machine/inventory", { archiveFirst }),
        );
        const button = active.length > 0 ? "Archive Them" : "Remove Everything";
        const options = { modal: fitsDialog(text), detail: text };
        if (!options.modal) await reports.show("What Workbay Keeps", text);
        if (!(await vscode.window.showWarningMessage(question, options, button))) return;
        if (active.length > 0) continue;
        await withProgress("Removing…", () => sidecar.call("machine/uninstall", { agreed: text }));
        return;
      }
    },
  };
}
