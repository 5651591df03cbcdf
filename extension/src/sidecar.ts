import { createRequire } from "node:module";
import * as path from "node:path";
import * as vscode from "vscode";
import { failureOf } from "./messages";
import type { Event, Methods, Place, State, Workspace } from "./protocol.generated";

/** Values cross as JSON. */
interface Connection {
  call(method: string, params: string): Promise<string>;
  nextEvent(): Promise<string>;
  isUninstalled(): boolean;
  close(): Promise<void>;
}

interface Addon {
  connect(program: string): Promise<Connection>;
  stopSidecar(): Promise<boolean>;
}

/** `outdated`: a sidecar of another version is still busy. */
export type Link = "connecting" | "connected" | "outdated" | "failed" | "uninstalled";

const NOTHING: State = { repositories: [], current: [], folders: {}, settings: null };
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 10_000;

export function placeOf(workspace: Workspace): Place {
  return { dir: workspace.path, workspace: workspace.id };
}

/** This window's connection, and the latest state that came over it. */
export class Sidecar implements vscode.Disposable {
  state = NOTHING;
  link: Link = "connecting";
  workspaces: Workspace[] = [];
  /** This window has a question to ask after its own workspace is archived. */
  isUninstalling = false;
  readonly program: string;
  private connection?: Promise<Connection>;
  private retry?: NodeJS.Timeout;
  private disposed = false;
  private activeFolder = activeFolder();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly listeners = [
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.subscribeAgain()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.changed.fire()),
    vscode.window.onDidChangeActiveTextEditor(() => {
      const before = this.activeFolder;
      this.activeFolder = activeFolder() ?? before;
      if (this.activeFolder !== before && this.state.current.length > 1) void this.subscribeAgain();
    }),
  ];

  constructor(private readonly binFolder: string) {
    this.program = path.join(binFolder, process.platform === "win32" ? "workbay.exe" : "workbay");
  }

  /** The workspace that this window has open; of several, that of the active editor. */
  get current(): Workspace | undefined {
    return this.find(this.state.current[0]);
  }

  get open(): Workspace[] {
    return this.workspaces.filter((workspace) => this.isCurrent(workspace));
  }

  find(id: string | undefined): Workspace | undefined {
    return this.workspaces.find((workspace) => workspace.id === id);
  }

  ofFolder(folder: vscode.WorkspaceFolder | undefined): Workspace | undefined {
    return this.find(folder && this.state.folders[folder.uri.fsPath]);
  }

  isCurrent(workspace: Workspace): boolean {
    return this.state.current.includes(workspace.id);
  }

  /** Calls `act` with each value of `select` that differs from the last, for as long as this lives. */
  watch<T>(select: () => T, act: (value: T) => unknown): void {
    let last: string | undefined;
    this.onDidChange(() => {
      const [value, before] = [select(), last];
      last = JSON.stringify([value]);
      if (last !== before) act(value);
    });
  }

  /** Resolves once there is a connection and a state. */
  ready(): Promise<Connection> {
    this.connection ??= this.connect().catch((error: unknown) => {
      this.connection = undefined;
      this.show(NOTHING, failureOf(error)?.kind === "version" ? "outdated" : "failed");
      throw error;
    });
    return this.connection;
  }

  async call<M extends keyof Methods>(
    method: M,
    params: Methods[M]["params"],
  ): Promise<Methods[M]["result"]> {
    if (this.link === "uninstalled") throw new Error("Workbay has been removed.");
    const answer = await (await this.ready()).call(method, JSON.stringify(params));
    return JSON.parse(answer) as Methods[M]["result"];
  }

  stayConnected(pause = 0): void {
    clearTimeout(this.retry);
    if (this.disposed) return;
    this.retry = setTimeout(() => {
      this.ready().catch(() =>
        this.stayConnected(Math.min(pause * 2 + FIRST_RETRY_MS, LAST_RETRY_MS)),
      );
    }, pause);
  }

  /** Stops the one that is running, with its runs. */
  async replace(): Promise<void> {
    await this.addon.stopSidecar();
    await this.ready();
  }

  async subscribeAgain(): Promise<void> {
    // The next connection subscribes by itself.
    await this.connection?.then((it) => this.subscribe(it)).catch(() => undefined);
  }

  private get addon(): Addon {
    return createRequire(__filename)(path.join(this.binFolder, "workbay.node")) as Addon;
  }

  private async connect(): Promise<Connection> {
    const connection = await this.addon.connect(this.program);
    await this.subscribe(connection);
    await this.receive(connection);
    void this.follow(connection);
    return connection;
  }

  private subscribe(connection: Connection): Promise<unknown> {
    const all = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
    const folders = all.sort((a, b) => +(b === this.activeFolder) - +(a === this.activeFolder));
    return connection.call("state/subscribe", JSON.stringify({ folders }));
  }

  private async receive(connection: Connection): Promise<boolean> {
    const event = JSON.parse(await connection.nextEvent()) as Event | null;
    if (event?.kind === "state") this.show(event.state, "connected");
    return event !== null;
  }

  private async follow(connection: Connection): Promise<void> {
    while (await this.receive(connection));
    this.connection = undefined;
    if (connection.isUninstalled()) {
      this.show(NOTHING, "uninstalled");
    } else {
      this.show(this.state, "connecting");
      this.stayConnected(FIRST_RETRY_MS);
    }
  }

  private show(state: State, link: Link): void {
    [this.state, this.link] = [state, link];
    this.workspaces = state.repositories.flatMap((repository) => repository.workspaces);
    this.changed.fire();
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.retry);
    this.connection?.then((connection) => connection.close()).catch(() => undefined);
    for (const part of [...this.listeners, this.changed]) part.dispose();
  }
}

function activeFolder(): string | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri && vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath;
}
