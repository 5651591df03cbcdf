import * as vscode from "vscode";
import { Meter } from "./meter";
import type { Row } from "./rows";
import { repositoryRow } from "./sidebarRows";
import type { Sidecar } from "./sidecar";

export class Sidebar implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly meter: Meter;
  private readonly listener: vscode.Disposable;
  readonly view: vscode.TreeView<Row>;

  constructor(private readonly sidecar: Sidecar) {
    const redraw = (): void => {
      this.changed.fire();
    };
    this.listener = sidecar.onDidChange(redraw);
    this.meter = new Meter(sidecar, () => this.view.visible, redraw);
    this.view = vscode.window.createTreeView("workbay.workspaces", { treeDataProvider: this });
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row.item;
  }

  getChildren(row?: Row): Row[] {
    const { repositories, current } = this.sidecar.state;
    return row
      ? (row.children?.() ?? [])
      : repositories.map((r) => repositoryRow(r, current, this.meter));
  }

  dispose(): void {
    for (const part of [this.view, this.meter, this.listener, this.changed]) part.dispose();
  }
}
