import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { Selector } from "./languageClient";
import { showFailure } from "./messages";
import type { Sidecar } from "./sidecar";

/** Help in settings files. It starts when the first one is opened. */
export class SettingsHelp implements vscode.Disposable {
  private client?: Promise<LanguageClient>;
  private selector?: Selector;
  private readonly listener = vscode.workspace.onDidOpenTextDocument((document) => {
    this.startFor(document).catch(() => undefined);
  });

  constructor(private readonly sidecar: Sidecar) {
    // That the sidecar cannot be reached is shown elsewhere.
    for (const document of vscode.workspace.textDocuments)
      this.startFor(document).catch(() => undefined);
  }

  private async startFor(document: vscode.TextDocument): Promise<void> {
    if (this.client) return;
    this.selector ??= await this.sidecar
      .call("settings/file-names", {})
      .then((names) => names.map((name) => ({ scheme: "file", pattern: `**/${name}` })));
    if (!vscode.languages.match(this.selector, document)) return;
    const { selector } = this;
    this.client ??= import("./languageClient.js").then((it) =>
      it.start(this.sidecar.program, selector),
    );
    await this.client.catch(showFailure);
  }

  dispose(): void {
    this.listener.dispose();
    this.client?.then((client) => client.dispose()).catch(() => undefined);
  }
}
