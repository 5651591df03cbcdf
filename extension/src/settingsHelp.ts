import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { Selector } from "./languageClient";
import { showFailure } from "./messages";
import { type Sidecar, whenChanged } from "./sidecar";

/** Help in settings files. It starts when the first one is opened. */
export class SettingsHelp implements vscode.Disposable {
  private client?: Promise<LanguageClient>;
  private selector?: Selector;
  private readonly listeners: vscode.Disposable[];

  constructor(private readonly sidecar: Sidecar) {
    const consider = (document: vscode.TextDocument): void => {
      if (sidecar.link === "connected") this.startFor(document).catch(() => undefined);
    };
    this.listeners = [
      vscode.workspace.onDidOpenTextDocument(consider),
      // Its server is the sidecar, and goes with that.
      whenChanged(
        sidecar,
        () => sidecar.link,
        () => {
          this.stop();
          vscode.workspace.textDocuments.forEach(consider);
        },
      ),
    ];
  }

  private async startFor(document: vscode.TextDocument): Promise<void> {
    if (this.client) return;
    this.selector ??= await this.sidecar
      .call("settings/file-names", {})
      .then((names) => names.map((name) => ({ scheme: "file", pattern: `**/${name}` })));
    if (!vscode.languages.match(this.selector, document)) return;
    const { selector } = this;
    this.client ??= import("./languageClient").then((it) =>
      it.start(this.sidecar.program, selector),
    );
    await this.client.catch(showFailure);
  }

  private stop(): void {
    this.client?.then((client) => client.dispose()).catch(() => undefined);
    this.client = undefined;
  }

  dispose(): void {
    for (const listener of this.listeners) listener.dispose();
    this.stop();
  }
}
