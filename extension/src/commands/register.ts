import * as vscode from "vscode";
import { showFailure } from "../messages";
import { isRestricted, offerFolderTrust } from "../restrictedMode";
import type { Parts, Target } from "../target";
import { agentCommands } from "./agents";
import { createCommands } from "./create";
import { hostCommands } from "./hosts";
import { machineCommands } from "./machine";
import { navigationCommands } from "./navigation";
import { previewCommands } from "./previews";
import { runCommands } from "./runs";
import { secretCommands } from "./secrets";
import { settingsCommands } from "./settings";
import { standbyCommands } from "./standby";
import { suggestionCommands } from "./suggestions";
import { trustCommands } from "./trust";
import { workspaceCommands } from "./workspaces";

const GROUPS = [
  ...[createCommands, workspaceCommands, navigationCommands, runCommands, previewCommands],
  ...[settingsCommands, suggestionCommands, trustCommands, secretCommands, agentCommands],
  ...[standbyCommands, hostCommands, machineCommands],
];

const IN_VIEW_TITLES = new Set([
  ...["newWorkspace", "switch", "addOverride", "suggest", "doctor", "importConductor"],
  ...["addHost", "removeHost", "installCommand", "uninstall"],
]);

export function registerCommands(parts: Parts): vscode.Disposable[] {
  return GROUPS.flatMap((group) => Object.entries(group(parts))).map(([name, command]) => {
    const run = async (...targets: (Target | undefined)[]): Promise<unknown> => {
      // A row that is clicked as the tree is redrawn arrives as nothing, and must not be taken to
      // mean this window's workspace. A view's own button passes nothing too.
      if (targets.length > 0 && !targets[0] && !IN_VIEW_TITLES.has(name)) return undefined;
      const act = isRestricted(name) ? () => offerFolderTrust() : () => command(targets[0]);
      return parts.sidecar.ready().then<unknown>(act).catch(showFailure);
    };
    return vscode.commands.registerCommand(`workbay.${name}`, run);
  });
}
