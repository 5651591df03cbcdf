import * as os from "node:os";
import * as vscode from "vscode";
import type { ScriptKey, Workspace } from "./protocol.generated";
import { allRuns, isLive, isRunScript, labelOf } from "./runs";
import type { Sidecar } from "./sidecar";

/**
 * One tab for each script. A tab is `workbay attach` in an ordinary terminal, which has flow
 * control and survives a reload. After one, its name is all that is left to know it by.
 */
export class Terminals implements vscode.Disposable {
  private readonly seenRuns = new Set<string>();
  private readonly created = new Map<string, vscode.Terminal>();
  private readonly listeners: vscode.Disposable[];

  constructor(private readonly sidecar: Sidecar) {
    this.listeners = [
      sidecar.onDidChange(() => {
        this.showNewRuns();
      }),
      vscode.window.onDidOpenTerminal((terminal) => {
        // A restored tab has no name until its process has been found again.
        void terminal.processId.then(() => {
          this.makeWayFor(terminal);
        });
      }),
    ];
  }

  show(workspace: Workspace, script: ScriptKey, { focus = false } = {}): void {
    const name = this.nameOf(workspace, script);
    const open = vscode.window.terminals.find((tab) => tab.name === name && !tab.exitStatus);
    (open ?? this.create(name, workspace, script)).show(!focus);
  }

  private create(name: string, workspace: Workspace, script: ScriptKey): vscode.Terminal {
    const terminal = vscode.window.createTerminal({
      name,
      shellPath: this.sidecar.program,
      shellArgs: ["--workspace", workspace.id, "attach", "--stay", script],
      // Relative paths in the output become links from here.
      cwd: workspace.missing ? os.homedir() : workspace.path,
      env: { WORKBAY_HOME: process.env.WORKBAY_HOME ?? null },
      iconPath: new vscode.ThemeIcon(isRunScript(script) ? "play" : "tools"),
    });
    this.created.set(name, terminal);
    return terminal;
  }

  private nameOf(workspace: Workspace, script: ScriptKey): string {
    const { current } = this.sidecar;
    const label = isRunScript(script) ? `Run ${labelOf(script)}` : labelOf(script);
    // VS Code reads `${…}` in a terminal's name as a variable, and `$(…)` as an icon.
    const name = label.replaceAll("$", "$\u200b");
    if (workspace.id === current?.id) return name;
    const repository =
      workspace.repository === current?.repository ? "" : `${workspace.repository}/`;
    return `${name} (${repository}${workspace.name})`;
  }

  /** Whoever started them: nothing runs unseen in this window's workspace. */
  private showNewRuns(): void {
    for (const workspace of this.sidecar.workspaces.filter((w) => this.sidecar.isCurrent(w))) {
      for (const run of allRuns(workspace).filter(isLive)) {
        if (!this.seenRuns.has(run.instance)) this.show(workspace, run.script);
        this.seenRuns.add(run.instance);
      }
    }
  }

  /** VS Code may bring back a tab from before the reload after we have opened a new one. */
  private makeWayFor(restored: vscode.Terminal): void {
    const ours = this.created.get(restored.name);
    if (ours && ours !== restored && !ours.exitStatus) {
      this.created.delete(restored.name);
      ours.dispose();
    }
  }

  dispose(): void {
    for (const listener of this.listeners) listener.dispose();
  }
}
