import * as vscode from "vscode";
import { withoutLinks } from "./messages";
import type { Workspace } from "./protocol.generated";
import { hasFailed } from "./runs";
import type { Sidecar } from "./sidecar";
import type { Target } from "./target";

const REPORTED = "reportedSetups";

/** The notifications that come unasked, each when the user has something to do. */
export class Notices {
  private readonly followed = new Set<string>();

  constructor(
    private readonly sidecar: Sidecar,
    private readonly memory: vscode.Memento,
  ) {
    sidecar.onDidChange(() => this.update());
  }

  /** Also report on a workspace that this window has set up but does not have open. */
  follow(workspace: Workspace): void {
    this.followed.add(workspace.id);
    this.update();
  }

  private update(): void {
    for (const workspace of this.sidecar.workspaces) {
      const isOurs = this.sidecar.isCurrent(workspace) || this.followed.has(workspace.id);
      const { id, title, state, setup, staleSetup } = workspace;
      if (isOurs && state === "active") this.offerToFreePorts(workspace);
      if (!isOurs || state !== "active" || !setup) continue;
      const target = { workspace: id, script: "setup" };
      if (hasFailed(setup) && this.isNews(setup.instance)) {
        const actions = { "Show Output": "workbay.showOutput", "Run Again": "workbay.runSetup" };
        void offer(
          vscode.window.showErrorMessage,
          `Setup of ${title} ${setup.summary}.`,
          actions,
          target,
        );
      } else if (staleSetup && this.isNews(`${setup.instance}/stale`)) {
        const actions = { "Run Setup Again": "workbay.runSetup" };
        void offer(
          vscode.window.showInformationMessage,
          `In ${title}, ${staleSetup}`,
          actions,
          target,
        );
      }
    }
  }

  private offerToFreePorts({ id, runs }: Workspace): void {
    for (const { script, instance, exit, id: name } of runs) {
      if (!exit?.portHolder?.workspace || !this.isNews(instance)) continue;
      const actions = { "Stop That and Run": "workbay.freePortAndRun" };
      const message = `${name} failed: ${exit.portHolder.text}.`;
      void offer(vscode.window.showErrorMessage, message, actions, { workspace: id, script });
    }
  }

  /** True only the first time, across reloads too. */
  private isNews(event: string): boolean {
    const reported = this.memory.get<string[]>(REPORTED, []);
    if (reported.includes(event)) return false;
    void this.memory.update(REPORTED, [...reported.slice(-20), event]);
    return true;
  }
}

async function offer(
  show: (message: string, ...buttons: string[]) => Thenable<string | undefined>,
  message: string,
  commands: Record<string, string>,
  target: Target,
): Promise<void> {
  const command = commands[(await show(withoutLinks(message), ...Object.keys(commands))) ?? ""];
  if (command) await vscode.commands.executeCommand(command, target);
}
