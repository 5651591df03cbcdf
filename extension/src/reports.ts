import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Difference } from "./protocol.generated";

const SCHEME = "workbay-report";
/** Its lines wrap, so that nothing hides beyond the edge. */
const SCRIPT = "workbay-script";

/** Shows text in a read-only editor. */
export class Reports implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.texts.get(uri.query),
  });

  async show(title: string, text: string, language = "plaintext"): Promise<void> {
    await vscode.window.showTextDocument(await this.open(title, text, language), {
      preview: false,
    });
  }

  /** All in one tab, so that none is missed. */
  async compare(title: string, differences: Difference[]): Promise<void> {
    const pairs = [];
    for (const { name, before, after } of differences) {
      const [left, right] = [
        await this.open(name, before, SCRIPT),
        await this.open(name, after, SCRIPT),
      ];
      pairs.push([right, left, right]);
    }
    const [only, ...more] = pairs;
    if (only && more.length === 0) {
      const label = `${differences[0]?.name ?? ""} (${title})`;
      await vscode.commands.executeCommand("vscode.diff", only[1], only[2], label, {
        preview: false,
      });
    } else {
      await vscode.commands.executeCommand("vscode.changes", title, pairs);
    }
  }

  private async open(name: string, text: string, language: string): Promise<vscode.Uri> {
    // VS Code would go on showing an earlier text of the same address, across restarts too.
    const query = randomUUID();
    this.texts.set(query, text);
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name.replace(/^\/+/, "")}`, query });
    await vscode.languages.setTextDocumentLanguage(
      await vscode.workspace.openTextDocument(uri),
      language,
    );
    return uri;
  }

  dispose(): void {
    this.provider.dispose();
  }
}
