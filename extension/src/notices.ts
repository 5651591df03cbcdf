import type * as vscode from "vscode";
import { offer } from "./messages";
import type { Workspace } from "./protocol.generated";
import type { Sidecar } from "./sidecar";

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
      if (isOurs && state === "active") this.offerToRunAgain(workspace);
      if (!isOurs || state !== "active" || !setup) continue;
      const target = { workspace: id, script: "setup" };
      if (setup.failed && this.isNews(setup.instance)) {
        const actions = { "Show Output": "showOutput", "Run Again": "runSetup" };
        offer("Error", `Setup of ${title} ${setup.summary}.`, actions, target);
      } else if (staleSetup && this.isNews(`${setup.instance}/stale`)) {
        offer(
          "Information",
          `In ${title}, ${staleSetup}`,
          { "Run Setup Again": "runSetup" },
          target,
        );
      }
    }
  }

  private offerToRunAgain({ id, runs }: Workspace): void {
    for (const { script, instance, exit, summary, id: name } of runs) {
      const [holder, target] = [exit?.portHolder, { workspace: id, script }];
      if (holder?.workspace && this.isNews(instance))
        offer(
          "Error",
          `${name} failed: ${holder.text}.`,
          { "Stop That and Run": "freePortAndRun" },
          target,
        );
      if (exit?.reason === "sidecar-lost" && this.isNews(instance))
        offer("Warning", `${name} ${summary}.`, { "Run Again": "run" }, target);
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
