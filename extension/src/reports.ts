import * as vscode from "vscode";
import type { Difference } from "./protocol.generated";

const SCHEME = "workbay-report";

/** Shows text in a read-only editor. */
export class Reports implements vscode.Disposable {
  private readonly texts: string[] = [];
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.texts[Number(uri.query)],
  });

  async show(title: string, text: string): Promise<void> {
    await vscode.window.showTextDocument(this.uriOf(title, text), { preview: false });
  }

  /** All in one tab, so that none is missed. */
  async compare(title: string, differences: Difference[]): Promise<void> {
    const pairs = differences.map(({ name, before, after }) => {
      const [left, right] = [this.uriOf(name, before), this.uriOf(name, after)];
      return [right, left, right];
    });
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

  private uriOf(name: string, text: string): vscode.Uri {
    const query = `${this.texts.push(text) - 1}`;
    return vscode.Uri.from({ scheme: SCHEME, path: `/${name.replace(/^\/+/, "")}`, query });
  }

  dispose(): void {
    this.provider.dispose();
  }
}
