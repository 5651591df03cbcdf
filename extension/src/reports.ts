import * as vscode from "vscode";

const SCHEME = "workbay-report";

/** Shows text in a read-only editor. */
export class Reports implements vscode.Disposable {
  private readonly texts: string[] = [];
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.texts[Number(uri.query)],
  });

  async show(title: string, text: string): Promise<void> {
    const query = `${this.texts.push(text) - 1}`;
    await vscode.window.showTextDocument(
      vscode.Uri.from({ scheme: SCHEME, path: `/${title}`, query }),
    );
  }

  dispose(): void {
    this.provider.dispose();
  }
}
