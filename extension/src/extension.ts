import * as vscode from "vscode";
import { agentCommands, registerMcpServers } from "./agents";
import { ArchiveWatch } from "./archiveWatch";
import { createCommands } from "./commands/create";
import { hostCommands } from "./commands/hosts";
import { machineCommands } from "./commands/machine";
import { navigationCommands } from "./commands/navigation";
import { previewCommands } from "./commands/previews";
import { registerCommands } from "./commands/register";
import { runCommands } from "./commands/runs";
import { secretCommands } from "./commands/secrets";
import { settingsCommands } from "./commands/settings";
import { standbyCommands } from "./commands/standby";
import { suggestionCommands } from "./commands/suggestions";
import { trustCommands } from "./commands/trust";
import { workspaceCommands } from "./commands/workspaces";
import { registerDebugEnvironment } from "./debugEnvironment";
import { Notices } from "./notices";
import { Reports } from "./reports";
import { explainFolderTrust } from "./restrictedMode";
import { SettingsHelp } from "./settingsHelp";
import { SettingsView } from "./settingsView";
import { Sidebar } from "./sidebar";
import { Sidecar } from "./sidecar";
import { StatusBar } from "./statusBar";
import { Survey } from "./survey";
import { registerTasks } from "./tasks";
import { TerminalEnvironment } from "./terminalEnvironment";
import { Terminals } from "./terminals";
import { TrustReview } from "./trustReview";
import { registerWelcome } from "./welcome";

export function activate(context: vscode.ExtensionContext): void {
  const sidecar = new Sidecar(context.asAbsolutePath("bin"));
  const reports = new Reports();
  const terminals = new Terminals(sidecar, reports);
  const review = new TrustReview(sidecar, reports);
  const notices = new Notices(sidecar, context.workspaceState);
  const sidebar = new Sidebar(sidecar);
  const environment = new TerminalEnvironment(sidecar, context.environmentVariableCollection);

  context.subscriptions.push(
    sidecar,
    reports,
    terminals,
    review,
    notices,
    sidebar,
    environment,
    new Survey(sidecar, sidebar.view),
    new SettingsView(sidecar),
    new SettingsHelp(sidecar),
    new StatusBar(sidecar),
    new ArchiveWatch(sidecar),
    registerWelcome(sidecar, context.extension.id),
    registerTasks(sidecar),
    registerDebugEnvironment(sidecar),
    registerMcpServers(sidecar),
    explainFolderTrust(sidecar, context.globalState),
    registerCommands(sidecar, {
      ...createCommands(sidecar, review, terminals, notices),
      ...workspaceCommands(sidecar, review, terminals, notices),
      ...navigationCommands(sidecar, terminals),
      ...runCommands(sidecar, review, terminals, notices),
      ...previewCommands(sidecar),
      ...agentCommands(sidecar, terminals),
      ...secretCommands(sidecar, environment),
      ...hostCommands(sidecar),
      ...standbyCommands(sidecar),
      ...trustCommands(sidecar, review, notices),
      ...settingsCommands(sidecar),
      ...suggestionCommands(sidecar),
      ...machineCommands(sidecar, reports),
    }),
  );
  sidecar.stayConnected();
}
