import * as vscode from "vscode";
import { runCommands } from "./commands/runs";
import { trustCommands } from "./commands/trust";
import { workspaceCommands } from "./commands/workspaces";
import { showFailure } from "./messages";
import { Notices } from "./notices";
import { Sidebar } from "./sidebar";
import { Sidecar } from "./sidecar";
import { StatusBar } from "./statusBar";
import type { Target } from "./target";
import { Terminals } from "./terminals";
import { TrustReview } from "./trustReview";

export function activate(context: vscode.ExtensionContext): void {
  const sidecar = new Sidecar(context.asAbsolutePath("bin"));
  const terminals = new Terminals(sidecar);
  const review = new TrustReview(sidecar);
  const notices = new Notices(sidecar, context.workspaceState);
  const parts = [sidecar, terminals, review, notices, new Sidebar(sidecar), new StatusBar(sidecar)];
  context.subscriptions.push(...parts);

  const commands = {
    ...workspaceCommands(sidecar, review, terminals, notices),
    ...runCommands(sidecar, review, terminals, notices),
    ...trustCommands(sidecar, review, notices),
  };
  for (const [name, command] of Object.entries(commands)) {
    const run = (target?: Target): Promise<void> =>
      sidecar
        .ready()
        .then(() => command(target))
        .catch(showFailure);
    context.subscriptions.push(vscode.commands.registerCommand(`workbay.${name}`, run));
  }
  sidecar.ready().catch(showFailure);
}
