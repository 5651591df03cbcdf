import * as vscode from "vscode";
import { showFailure } from "../messages";
import { isRestricted, offerFolderTrust } from "../restrictedMode";
import type { Sidecar } from "../sidecar";
import type { Commands, Target } from "../target";

const IN_VIEW_TITLES = new Set([
  ...["newWorkspace", "switch", "addOverride", "suggest", "doctor", "importConductor"],
  ...["addHost", "removeHost", "installCommand", "uninstall"],
]);

export function registerCommands(sidecar: Sidecar, commands: Commands): vscode.Disposable {
  const registered = Object.entries(commands).map(([name, command]) => {
    const run = async (...targets: (Target | undefined)[]): Promise<unknown> => {
      // A row that is clicked as the tree is redrawn arrives as nothing, and must not be taken to
      // mean this window's workspace. A view's own button passes nothing too.
      if (targets.length > 0 && !targets[0] && !IN_VIEW_TITLES.has(name)) return undefined;
      if (isRestricted(name)) {
        offerFolderTrust();
        return undefined;
      }
      return sidecar
        .ready()
        .then(() => command(targets[0]))
        .catch(showFailure);
    };
    return vscode.commands.registerCommand(`workbay.${name}`, run);
  });
  return vscode.Disposable.from(...registered);
}
