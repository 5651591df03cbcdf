import * as vscode from "vscode";
import { type Sidecar, whenChanged } from "./sidecar";

/** For edits that no event tells of, such as an agent's in another workspace. */
const INTERVAL_MS = 20_000;

/** Has the sidecar look at each workspace's changes, whenever the user may be about to read them. */
export class Survey implements vscode.Disposable {
  private readonly parts: vscode.Disposable[];
  private readonly timer = setInterval(() => {
    if (vscode.window.state.focused) this.ask();
  }, INTERVAL_MS);
  private running = false;
  private isDue = false;

  constructor(
    private readonly sidecar: Sidecar,
    private readonly view: vscode.TreeView<unknown>,
  ) {
    const ask = (): void => {
      this.ask();
    };
    this.parts = [
      view.onDidChangeVisibility(ask),
      vscode.window.onDidChangeWindowState(({ focused }) => {
        if (focused) this.ask();
      }),
      vscode.window.onDidEndTerminalShellExecution(ask),
      vscode.workspace.onDidSaveTextDocument(ask),
      whenChanged(
        sidecar,
        () => sidecar.workspaces.flatMap((it) => (it.activity ? [] : [it.id, it.branch, it.state])),
        ask,
      ),
    ];
  }

  private ask(): void {
    this.isDue = true;
    if (!this.running) void this.run();
  }

  private async run(): Promise<void> {
    this.running = true;
    while (this.isDue) {
      this.isDue = false;
      for (const { root } of this.view.visible ? this.sidecar.state.repositories : []) {
        const place = { dir: root, workspace: null };
        // A repository that cannot be read shows no changes.
        await this.sidecar
          .call("workspace/list", { place, archived: false, changes: true })
          .catch(() => undefined);
      }
    }
    this.running = false;
  }

  dispose(): void {
    clearInterval(this.timer);
    for (const part of this.parts) part.dispose();
  }
}
