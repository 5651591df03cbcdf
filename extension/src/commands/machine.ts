import * as vscode from "vscode";
import { confirm, fitsDialog, setContext, tell, withoutLinks, withProgress } from "../messages";
import type { Inventory, Place } from "../protocol.generated";
import { placeOf } from "../sidecar";
import type { Commands, Parts } from "../target";

/** Commands that need no workspace. */
export function machineCommands({ sidecar, reports }: Parts): Commands {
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
      if (!(await confirm("Import Conductor's workspaces?", detail, "Import"))) return;
      const place = here();
      const { workspaces, notes } = await sidecar.call("workspace/import-conductor", { place });
      tell(`Imported ${workspaces.map(({ title }) => title).join(", ") || "nothing new"}.`, notes);
    },

    async installCommand() {
      const { program } = sidecar;
      const { path, text } = await sidecar.call("machine/command", { program, install: true });
      setContext({ hasCommand: !!path });
      if (path) tell(text);
      else void vscode.window.showWarningMessage(withoutLinks(text));
    },

    uninstall() {
      sidecar.isUninstalling = true;
      return uninstall(false).finally(() => (sidecar.isUninstalling = false));
    },
  };

  async function uninstall(archiveFirst: boolean): Promise<unknown> {
    const stock = (): Promise<Inventory> => sidecar.call("machine/inventory", { archiveFirst });
    const { active, text, question } = await withProgress("Taking stock…", stock);
    const options = { modal: fitsDialog(text), detail: text };
    if (!options.modal) await reports.show("What Workbay Keeps", text);
    const button = active.length > 0 ? "Archive Them" : "Remove Everything";
    if (!(await vscode.window.showWarningMessage(question, options, button))) return;
    if (active.length > 0) return uninstall(true);
    return withProgress("Removing…", () => sidecar.call("machine/uninstall", { agreed: text }));
  }
}
