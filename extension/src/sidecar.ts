import { createRequire } from "node:module";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Event, Methods, Place, State, Workspace } from "./protocol.generated";

interface Connection {
  call(method: string, params: unknown): Promise<unknown>;
  nextEvent(): Promise<Event | null>;
  close(): Promise<void>;
}

interface Addon {
  connect(program: string): Promise<Connection>;
}

const RECONNECT_MS = 1000;

export function placeOf(workspace: Workspace): Place {
  return { dir: workspace.path, workspace: workspace.id };
}

/** This window's connection, and the latest state that came over it. */
export class Sidecar implements vscode.Disposable {
  state: State = { repositories: [], current: [], settings: null };
  readonly program: string;
  private connection?: Promise<Connection>;
  private disposed = false;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly folderListener = vscode.workspace.onDidChangeWorkspaceFolders(() =>
    this.connection?.then(subscribe),
  );

  constructor(private readonly binFolder: string) {
    this.program = path.join(binFolder, process.platform === "win32" ? "workbay.exe" : "workbay");
  }

  get workspaces(): Workspace[] {
    return this.state.repositories.flatMap((repository) => repository.workspaces);
  }

  /** The workspace that this window has open. */
  get current(): Workspace | undefined {
    return this.workspaces.find(({ id }) => id === this.state.current[0]);
  }

  isCurrent(workspace: Workspace): boolean {
    return this.state.current.includes(workspace.id);
  }

  /** Resolves once there is a connection and a state. */
  ready(): Promise<Connection> {
    this.connection ??= this.connect().catch((error: unknown) => {
      this.connection = undefined;
      throw error;
    });
    return this.connection;
  }

  async call<M extends keyof Methods>(
    method: M,
    params: Methods[M]["params"],
  ): Promise<Methods[M]["result"]> {
    // The addon takes JSON, which has no `undefined`.
    const json: unknown = JSON.parse(JSON.stringify(params));
    return (await (await this.ready()).call(method, json)) as Methods[M]["result"];
  }

  private async connect(): Promise<Connection> {
    const addon = createRequire(__filename)(path.join(this.binFolder, "workbay.node")) as Addon;
    const connection = await addon.connect(this.program);
    await subscribe(connection);
    await this.receive(connection);
    void this.follow(connection);
    void vscode.commands.executeCommand("setContext", "workbay.connected", true);
    return connection;
  }

  private async receive(connection: Connection): Promise<boolean> {
    const event = await connection.nextEvent();
    if (event?.kind === "state") {
      this.state = event.state;
      this.changed.fire();
    }
    return event !== null;
  }

  private async follow(connection: Connection): Promise<void> {
    while (await this.receive(connection));
    this.connection = undefined;
    setTimeout(() => {
      // If this fails too, the next command tries again and shows why.
      if (!this.disposed) this.ready().catch(() => undefined);
    }, RECONNECT_MS);
  }

  dispose(): void {
    this.disposed = true;
    void this.connection?.then((connection) => connection.close());
    this.folderListener.dispose();
    this.changed.dispose();
  }
}

function subscribe(connection: Connection): Promise<unknown> {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  return connection.call("state/subscribe", { folders });
}
