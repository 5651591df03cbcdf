import * as vscode from "vscode";
import { watchForArchives } from "./archiveWatch";
import { registerCommands } from "./commands/register";
import { registerDebugEnvironment } from "./debugEnvironment";
import { registerMcpServers } from "./mcpServers";
import { Notices } from "./notices";
import { Reports } from "./reports";
import { explainFolderTrust } from "./restrictedMode";
import { registerSettingsHelp } from "./settingsHelp";
import { registerSettingsView } from "./settingsView";
import { Sidebar } from "./sidebar";
import { Sidecar } from "./sidecar";
import { registerStatusBar } from "./statusBar";
import { surveyChanges } from "./survey";
import { registerTasks } from "./tasks";
import { TerminalEnvironment } from "./terminalEnvironment";
import { Terminals } from "./terminals";
import { TrustReview } from "./trustReview";
import { registerWelcome } from "./welcome";

export function activate(context: vscode.ExtensionContext): void {
  const { subscriptions, environmentVariableCollection: variables } = context;
  const [sidecar, reports] = [new Sidecar(context.asAbsolutePath("bin")), new Reports()];
  const sidebar = new Sidebar(sidecar);
  const parts = {
    sidecar,
    reports,
    terminals: new Terminals(sidecar, reports, subscriptions),
    review: new TrustReview(sidecar, reports, subscriptions),
    notices: new Notices(sidecar, context.workspaceState),
    environment: new TerminalEnvironment(sidecar, variables, subscriptions),
  };
  subscriptions.push(
    sidecar,
    reports,
    sidebar,
    surveyChanges(sidecar, sidebar.view),
    watchForArchives(sidecar),
    explainFolderTrust(sidecar, context.globalState),
    registerSettingsView(sidecar),
    registerSettingsHelp(sidecar),
    registerTasks(sidecar),
    registerDebugEnvironment(sidecar),
    registerMcpServers(sidecar),
    ...registerStatusBar(sidecar),
    ...registerWelcome(sidecar, context.extension.id),
    ...registerCommands(parts),
  );
  sidecar.stayConnected();
}
