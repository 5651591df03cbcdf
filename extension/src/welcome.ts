import * as vscode from "vscode";
import { confirm, setContext, showFailure } from "./messages";
import type { State } from "./protocol.generated";
import { allRuns } from "./runs";
import type { Sidecar } from "./sidecar";

const GIT_INIT_MS = 200;

/** A repository with nothing but its root, in which there is nothing to run or to mend. */
export function isFirstRun({ repositories: [only, ...others] }: State): boolean {
  const [root, ...more] = only?.workspaces ?? [];
  if (!root || others.length + more.length > 0) return false;
  return root.scripts.length + root.diagnostics.length + allRuns(root).length === 0;
}

/** What the Workspaces view says while it has no rows, and what its buttons do. */
export function registerWelcome(sidecar: Sidecar, extension: string): vscode.Disposable[] {
  const { executeCommand, registerCommand } = vscode.commands;
  sidecar.watch(() => contextOf(sidecar), setContext);
  sidecar.watch(
    () => sidecar.link === "connected",
    async (isConnected) => {
      // This also brings the copy on PATH up to date after an upgrade.
      const wish = { program: sidecar.program, install: false };
      if (isConnected)
        setContext({ hasCommand: !!(await sidecar.call("machine/command", wish)).path });
    },
  );
  const watchers = (vscode.workspace.workspaceFolders ?? []).map((folder) => {
    const git = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(folder, ".git"),
    );
    git.onDidCreate(() => setTimeout(() => void sidecar.subscribeAgain(), GIT_INIT_MS));
    return git;
  });
  const tour = (): Thenable<unknown> =>
    executeCommand("workbench.action.openWalkthrough", `${extension}#start`);
  return [
    ...watchers,
    // On its first day, VS Code answers the first call with a walkthrough of its own.
    registerCommand("workbay.walkthrough", () => tour().then(tour)),
    registerCommand("workbay.reconnect", () => reconnect(sidecar).catch(showFailure)),
  ];
}

/** The keys that package.json picks the welcome and ticks off the walkthrough by. */
function contextOf({ link, state, current, workspaces }: Sidecar): Record<string, unknown> {
  const bare = state.settings?.entries.length ? "noWorkspace" : "noSettings";
  return {
    welcome: link !== "connected" ? link : isFirstRun(state) ? bare : "noRepository",
    hasWorkspace: state.settings !== null,
    hasScripts: !!current?.scripts.length,
    hasOwnWorkspace: workspaces.some(({ kind }) => kind === "managed"),
    isServing: workspaces.some(({ runs }) => runs.some(({ url }) => url)),
  };
}

async function reconnect(sidecar: Sidecar): Promise<unknown> {
  if (sidecar.link !== "outdated") return sidecar.ready();
  const question = "Stop every run, and change to this version of Workbay?";
  const detail = "Otherwise it takes over once they have ended and their windows are closed.";
  return (await confirm(question, detail, "Stop Them")) && sidecar.replace();
}
