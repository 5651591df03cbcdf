import * as vscode from "vscode";
import type { Row } from "./rows";
import { repositoryRow } from "./sidebarRows";
import type { Sidecar } from "./sidecar";

export class Sidebar implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly onDidChangeTreeData: vscode.Event<void>;
  readonly view: vscode.TreeView<Row>;

  constructor(private readonly sidecar: Sidecar) {
    this.onDidChangeTreeData = sidecar.onDidChange;
    this.view = vscode.window.createTreeView("workbay.workspaces", { treeDataProvider: this });
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row.item;
  }

  getChildren(row?: Row): Row[] {
    const { repositories, current } = this.sidecar.state;
    return row ? (row.children?.() ?? []) : repositories.map((r) => repositoryRow(r, current));
  }

  dispose(): void {
    this.view.dispose();
  }
}
