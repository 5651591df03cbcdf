import * as vscode from "vscode";
import { showFailure } from "./messages";
import type { State } from "./protocol.generated";
import { allRuns } from "./runs";
import { type Sidecar, whenChanged } from "./sidecar";

/** A repository with nothing but its root, in which there is nothing to run or to mend. */
export function isFirstRun({ repositories: [only, ...others] }: State): boolean {
  const [root, ...more] = only?.workspaces ?? [];
  if (!root || others.length + more.length > 0) return false;
  return root.scripts.length + root.diagnostics.length + allRuns(root).length === 0;
}

/** What the Workspaces view says while it has no rows, and what its buttons do. */
export function registerWelcome(sidecar: Sidecar, extension: string): vscode.Disposable {
  const setContext = (key: string, value: unknown): Thenable<unknown> =>
    vscode.commands.executeCommand("setContext", `workbay.${key}`, value);
  const folders = vscode.workspace.workspaceFolders ?? [];
  const initialised = folders.flatMap((folder) => {
    const watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(folder, ".git"),
    );
    return [
      watcher,
      watcher.onDidCreate(() => setTimeout(() => void sidecar.subscribeAgain(), 200)),
    ];
  });

  return vscode.Disposable.from(
    ...initialised,
    whenChanged(
      sidecar,
      () => contextOf(sidecar),
      (keys) => Object.entries(keys).map(([key, value]) => setContext(key, value)),
    ),
    whenChanged(
      sidecar,
      () => sidecar.link === "connected",
      async (isConnected) => {
        if (!isConnected) return;
        // This also brings the copy on PATH up to date after an upgrade.
        const call = sidecar.call("machine/command", { program: sidecar.program, install: false });
        await setContext("hasCommand", !!(await call.catch(() => undefined))?.path);
      },
    ),
    vscode.commands.registerCommand("workbay.walkthrough", async () => {
      // On its first day, VS Code answers the first call with its own walkthrough.
      for (let call = 0; call < 2; call++)
        await vscode.commands.executeCommand(
          "workbench.action.openWalkthrough",
          `${extension}#start`,
        );
    }),
    vscode.commands.registerCommand("workbay.reconnect", () =>
      reconnect(sidecar).catch(showFailure),
    ),
  );
}

/** The keys that package.json picks the welcome and ticks off the walkthrough by. */
function contextOf({ link, state, current, workspaces }: Sidecar): Record<string, unknown> {
  const bare = state.settings?.entries.length ? "noWorkspace" : "noSettings";
  return {
    welcome: link !== "connected" ? link : isFirstRun(state) ? bare : "noRepository",
    hasScripts: !!current?.scripts.length,
    hasOwnWorkspace: workspaces.some(({ kind }) => kind === "managed"),
    isServing: workspaces.some(({ runs }) => runs.some(({ url }) => url)),
  };
}

async function reconnect(sidecar: Sidecar): Promise<void> {
  if (sidecar.link !== "outdated") {
    await sidecar.ready();
    return;
  }
  const question = "Stop every run, and change to this version of Workbay?";
  const detail =
    "Otherwise that happens by itself, once they have ended and their windows are closed.";
  if (await vscode.window.showWarningMessage(question, { modal: true, detail }, "Stop Them"))
    await sidecar.replace();
}
