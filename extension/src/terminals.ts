import * as os from "node:os";
import * as vscode from "vscode";
import { showFailure } from "./messages";
import type { ScriptKey, Workspace } from "./protocol.generated";
import type { Reports } from "./reports";
import { allRuns, isAgent, isLive, isRunScript, labelOf } from "./runs";
import { placeOf, type Sidecar } from "./sidecar";

/**
 * One tab for each script. A tab is `workbay attach` in an ordinary terminal, which has flow
 * control and survives a reload. VS Code brings it back seconds late, at times under another name,
 * and at times not at all, so tabs are opened without waiting and known by their process.
 */
export class Terminals {
  private readonly seenRuns = new Set<string>();
  private readonly tabs = new Map<string, vscode.Terminal>();

  constructor(
    private readonly sidecar: Sidecar,
    private readonly reports: Reports,
    subscriptions: vscode.Disposable[],
  ) {
    sidecar.onDidChange(() => this.showNewRuns());
    subscriptions.push(vscode.window.onDidOpenTerminal((terminal) => this.adopt(terminal)));
    for (const terminal of vscode.window.terminals) void this.adopt(terminal);
  }

  show(workspace: Workspace, script: ScriptKey, { focus = false } = {}): void {
    const name = this.nameOf(workspace, script);
    // Restricted Mode has no terminals.
    if (vscode.workspace.isTrusted)
      (this.find(name) ?? this.create(name, workspace, script)).show(!focus);
    else if (focus) this.showLog(name, workspace, script).catch(showFailure);
  }

  /** With the whole of the workspace's environment, which VS Code itself never sees. */
  openShell(workspace: Workspace): void {
    if (workspace.host) throw new Error(`${workspace.title} is on a host. Open it in a window.`);
    const shellArgs = ["--workspace", workspace.id, "exec", "--", vscode.env.shell];
    vscode.window
      .createTerminal({ ...this.launching(workspace), name: workspace.name, shellArgs })
      .show();
  }

  private async showLog(name: string, workspace: Workspace, script: ScriptKey): Promise<void> {
    const { text } = await this.sidecar.call("run/logs", { place: placeOf(workspace), script });
    await this.reports.show(name, text);
  }

  private launching({ missing, host, state, path }: Workspace): vscode.TerminalOptions {
    return {
      shellPath: this.sidecar.program,
      // Relative paths in the output become links from here.
      cwd: missing || host || state === "archived" ? os.homedir() : path,
      // Or VS Code would start it anew whenever the workspace's variables change.
      strictEnv: true,
      env: { ...process.env, TERM_PROGRAM: "vscode", COLORTERM: "truecolor" },
    };
  }

  private find(name: string): vscode.Terminal | undefined {
    const tab = this.tabs.get(name);
    return tab?.exitStatus ? undefined : tab;
  }

  private create(name: string, workspace: Workspace, script: ScriptKey): vscode.Terminal {
    const terminal = vscode.window.createTerminal({
      ...this.launching(workspace),
      name,
      shellArgs: ["--workspace", workspace.id, "attach", "--stay", script],
      iconPath: new vscode.ThemeIcon(
        isRunScript(script) ? "play" : isAgent(script) ? "sparkle" : "tools",
      ),
    });
    this.tabs.set(name, terminal);
    return terminal;
  }

  private nameOf(workspace: Workspace, script: ScriptKey): string {
    const current = this.sidecar.state.current.length > 1 ? undefined : this.sidecar.current;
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
    if (!vscode.workspace.isTrusted) return;
    for (const workspace of this.sidecar.open) {
      for (const run of allRuns(workspace).filter(isLive)) {
        if (!this.seenRuns.has(run.instance)) this.show(workspace, run.script);
        this.seenRuns.add(run.instance);
      }
    }
  }

  /** Takes over a tab from before a reload, or closes it if there is a new one already. */
  private async adopt(terminal: vscode.Terminal): Promise<void> {
    const pid = await terminal.processId;
    if (pid === undefined || [...this.tabs.values()].includes(terminal)) return;
    const viewed = await this.sidecar.call("terminal/viewer", { pid }).catch(() => null);
    const workspace = this.sidecar.find(viewed?.workspace);
    if (!viewed || !workspace) return;
    const name = this.nameOf(workspace, viewed.script);
    if (this.find(name)) terminal.dispose();
    else this.tabs.set(name, terminal);
  }
}
