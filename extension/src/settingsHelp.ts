import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { showFailure } from "./messages";
import type { Sidecar } from "./sidecar";

/** Help in settings files. It starts when the first one is opened. */
export function registerSettingsHelp(sidecar: Sidecar): vscode.Disposable {
  let client: Promise<LanguageClient> | undefined;
  let selector: { scheme: string; pattern: string }[] = [];

  function startFor(document: vscode.TextDocument): void {
    if (client || !vscode.languages.match(selector, document)) return;
    client = import("./languageClient").then((it) => it.start(sidecar.program, selector));
    client.catch(showFailure);
  }

  function stop(): void {
    client?.then((it) => it.dispose()).catch(() => undefined);
    [client, selector] = [undefined, []];
  }

  // Its server is the sidecar, and goes with that.
  sidecar.watch(
    () => sidecar.link === "connected",
    async (isConnected) => {
      stop();
      const names = isConnected ? await sidecar.call("settings/file-names", {}) : [];
      selector = names.map((name) => ({ scheme: "file", pattern: `**/${name}` }));
      vscode.workspace.textDocuments.forEach(startFor);
    },
  );
  return vscode.Disposable.from(
    { dispose: stop },
    vscode.workspace.onDidOpenTextDocument(startFor),
  );
}
