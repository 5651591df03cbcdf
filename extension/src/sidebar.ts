import * as vscode from "vscode";
import { Meter } from "./meter";
import type { Row } from "./rows";
import { allRuns } from "./runs";
import { repositoryRow } from "./sidebarRows";
import type { Sidecar } from "./sidecar";
import { isFirstRun } from "./welcome";

/** VS Code draws a first change at once, and any that follows it only 200 ms later. */
const GATHER_MS = 10;
/** A run that waits for nothing in particular is about to change again. */
const STARTING_MS = 80;

const keysOf = (rows: Row[]): string =>
  JSON.stringify(rows.map(({ item }) => item.id ?? item.label));

export class Sidebar implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly meter: Meter;
  readonly view: vscode.TreeView<Row>;
  private top: Row[] = [];
  private readonly unfolded = new Set<string>();
  /** The children that VS Code has been given. It knows a row by its object. */
  private readonly shown = new WeakMap<Row, Row[]>();
  private readonly timers: NodeJS.Timeout[] = [];

  constructor(private readonly sidecar: Sidecar) {
    const options = { treeDataProvider: this, showCollapseAll: true };
    this.view = vscode.window.createTreeView("workbay.workspaces", options);
    this.meter = new Meter(sidecar, this.view, () => this.redrawSoon());
    sidecar.onDidChange(() => this.redrawSoon());
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row.item;
  }

  getChildren(row?: Row): Row[] {
    if (!row) return this.top;
    const children = row.children?.() ?? [];
    this.shown.set(row, children);
    return children;
  }

  private redrawSoon(): void {
    const runs = this.sidecar.workspaces.flatMap(allRuns);
    const isStarting = runs.some((run) => run.status === "waiting" && !run.waitingFor);
    this.timers.push(setTimeout(() => this.redraw(), isStarting ? STARTING_MS : GATHER_MS));
  }

  /** Only the rows that differ, as each one that is redrawn costs a round trip to the window. */
  private redraw(): void {
    this.timers.splice(0).forEach(clearTimeout);
    const { repositories, current } = this.sidecar.state;
    const shown = isFirstRun(this.sidecar.state) ? [] : repositories;
    const latest = shown.map((it) =>
      repositoryRow(it, { current, meter: this.meter, unfolded: this.unfolded }),
    );
    if (keysOf(latest) === keysOf(this.top)) {
      const stale = this.update(this.top, latest);
      if (stale.length > 0) this.changed.fire(stale);
    } else {
      this.top = latest;
      this.changed.fire(undefined);
    }
  }

  /** Makes each of `rows` like its twin in `latest`, and returns those that have to be redrawn. */
  private update(rows: Row[], latest: Row[]): Row[] {
    return rows.flatMap((row, index) => {
      const [before, children] = [JSON.stringify(row.item), this.shown.get(row)];
      Object.assign(row, latest[index]);
      if (JSON.stringify(row.item) !== before) return [row];
      if (!children) return [];
      const now = row.children?.() ?? [];
      return keysOf(now) === keysOf(children) ? this.update(children, now) : [row];
    });
  }

  dispose(): void {
    this.timers.splice(0).forEach(clearTimeout);
    for (const part of [this.view, this.meter, this.changed]) part.dispose();
  }
}
