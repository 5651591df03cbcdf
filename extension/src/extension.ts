import * as vscode from "vscode";
import { agentCommands, registerMcpServers } from "./agents";
import { hostCommands } from "./commands/hosts";
import { machineCommands } from "./commands/machine";
import { previewCommands } from "./commands/previews";
import { runCommands } from "./commands/runs";
import { secretCommands } from "./commands/secrets";
import { settingsCommands } from "./commands/settings";
import { standbyCommands } from "./commands/standby";
import { suggestionCommands } from "./commands/suggestions";
import { trustCommands } from "./commands/trust";
import { workspaceCommands } from "./commands/workspaces";
import { showFailure } from "./messages";
import { Notices } from "./notices";
import { Reports } from "./reports";
import { SettingsHelp } from "./settingsHelp";
import { SettingsView } from "./settingsView";
import { Sidebar } from "./sidebar";
import { Sidecar } from "./sidecar";
import { StatusBar } from "./statusBar";
import { Survey } from "./survey";
import type { Target } from "./target";
import { Terminals } from "./terminals";
import { TrustReview } from "./trustReview";

const IN_VIEW_TITLES = ["newWorkspace", "doctor", "importConductor", "addOverride", "suggest"];

export function activate(context: vscode.ExtensionContext): void {
  const sidecar = new Sidecar(context.asAbsolutePath("bin"));
  const terminals = new Terminals(sidecar);
  const reports = new Reports();
  const review = new TrustReview(sidecar, reports);
  const notices = new Notices(sidecar, context.workspaceState);
  const sidebar = new Sidebar(sidecar);
  const views = [
    sidebar,
    new Survey(sidecar, sidebar.view),
    new SettingsView(sidecar),
    new StatusBar(sidecar),
  ];
  context.subscriptions.push(
    sidecar,
    terminals,
    reports,
    notices,
    ...views,
    new SettingsHelp(sidecar),
    registerMcpServers(sidecar),
  );

  const commands = {
    ...workspaceCommands(sidecar, review, terminals, notices),
    ...runCommands(sidecar, review, terminals, notices),
    ...previewCommands(sidecar),
    ...agentCommands(sidecar, terminals),
    ...secretCommands(sidecar),
    ...hostCommands(sidecar),
    ...standbyCommands(sidecar),
    ...trustCommands(sidecar, review, notices),
    ...settingsCommands(sidecar),
    ...suggestionCommands(sidecar),
    ...machineCommands(sidecar, reports),
  };
  for (const [name, command] of Object.entries(commands)) {
    const run = async (...targets: (Target | undefined)[]): Promise<void> => {
      // A row that is clicked as the tree is redrawn arrives as nothing, and must not be taken to
      // mean this window's workspace. A view's own button passes nothing too.
      if (targets.length > 0 && !targets[0] && !IN_VIEW_TITLES.includes(name)) return;
      await sidecar
        .ready()
        .then(() => command(targets[0]))
        .catch(showFailure);
    };
    context.subscriptions.push(vscode.commands.registerCommand(`workbay.${name}`, run));
  }
  sidecar.ready().catch(showFailure);
}
