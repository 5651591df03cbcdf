import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { showFailure } from "./messages";
import type { Sidecar } from "./sidecar";
import type { Target } from "./target";

type Selector = { scheme: string; pattern: string }[];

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
    this.client ??= start(this.sidecar.program, this.selector);
    await this.client.catch(showFailure);
  }

  dispose(): void {
    this.listener.dispose();
    this.client?.then((client) => client.dispose()).catch(() => undefined);
  }
}

async function start(program: string, documentSelector: Selector): Promise<LanguageClient> {
  const { LanguageClient, RevealOutputChannelOn } = await import("vscode-languageclient/node");

  const server = { command: program, args: ["lsp"], options: { cwd: "/" } };
  const client = new LanguageClient("workbay", "Workbay Settings", server, {
    documentSelector,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    middleware: {
      // The Run button's own route also asks for trust and shows the terminal.
      async executeCommand(_, [lens]: (Target & { uri: string })[]) {
        if (!lens) return;
        const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(lens.uri));
        if (document.isDirty && !(await document.save())) return;
        await vscode.commands.executeCommand("workbay.run", lens);
      },
    },
  });
  await client.start();
  return client;
}
