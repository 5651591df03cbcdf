import * as vscode from "vscode";
import type { ScriptKey } from "./protocol.generated";
import { allRuns, isStoppable } from "./runs";
import type { Sidecar } from "./sidecar";

const INTERVAL_MS = 5000;

/** The memory and CPU of each run, measured while the sidebar is being looked at. */
export class Meter implements vscode.Disposable {
  private summaries: Record<string, string> = {};
  private readonly timer = setInterval(() => void this.measure(), INTERVAL_MS);

  constructor(
    private readonly sidecar: Sidecar,
    private readonly view: vscode.TreeView<unknown>,
    private readonly onChange: () => void,
  ) {
    const ready = (): string[] =>
      sidecar.workspaces.flatMap(allRuns).flatMap((run) => (run.url ? [run.instance] : []));
    sidecar.watch(ready, () => this.measure());
    view.onDidChangeVisibility(() => this.measure());
  }

  of(workspace: string, script: ScriptKey): string | undefined {
    return this.summaries[`${workspace}/${script}`];
  }

  private async measure(): Promise<void> {
    const hasRuns = this.sidecar.workspaces.flatMap(allRuns).some(isStoppable);
    const isWanted = hasRuns && this.view.visible && vscode.window.state.focused;
    const usages = isWanted ? await this.sidecar.call("run/measure", {}).catch(() => []) : [];
    const latest = Object.fromEntries(
      usages.map(({ workspace, script, summary }) => [`${workspace}/${script}`, summary]),
    );
    if (JSON.stringify(latest) === JSON.stringify(this.summaries)) return;
    this.summaries = latest;
    this.onChange();
  }

  dispose(): void {
    clearInterval(this.timer);
  }
}
