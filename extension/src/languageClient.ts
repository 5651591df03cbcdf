// A bundle of its own, as its library is most of the extension's code and would slow activation.
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import type { Target } from "./target";

type Selector = { scheme: string; pattern: string }[];

export async function start(program: string, documentSelector: Selector): Promise<LanguageClient> {
  const server = { command: program, args: ["lsp"], options: { cwd: "/" } };
  const client = new LanguageClient("workbay", "Workbay Settings", server, {
    documentSelector,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
    },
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
