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
    const run = async (...targets: (Target | undefined)[]): Promise<void> => {
      // A row that is clicked as the tree is redrawn arrives as nothing, and must not be taken to
      // mean this window's workspace. The view's own button passes nothing too.
      if (targets.length > 0 && !targets[0] && name !== "newWorkspace") return;
      await sidecar
        .ready()
        .then(() => command(targets[0]))
        .catch(showFailure);
    };
    context.subscriptions.push(vscode.commands.registerCommand(`workbay.${name}`, run));
  }
  sidecar.ready().catch(showFailure);
}
