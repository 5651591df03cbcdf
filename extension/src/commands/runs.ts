import * as vscode from "vscode";
import { confirm, failureOf, withoutIcons } from "../messages";
import type { Run, ScriptKey, Workspace } from "../protocol.generated";
import {
  allRuns,
  defaultScript,
  isStoppable,
  isUsable,
  labelOf,
  ownIcon,
  runOf,
  scriptsOf,
} from "../runs";
import { placeOf } from "../sidecar";
import { type Commands, type Parts, type Target, workspaceFor } from "../target";

const IN_ROOT =
  "Setup scripts are written for a new workspace, and some overwrite the root's own files.";

interface MenuItem extends vscode.QuickPickItem {
  command?: string;
  script?: ScriptKey;
}

export function runCommands({ sidecar, review, terminals, notices }: Parts): Commands {
  const inWorkspace =
    (act: (workspace: Workspace, script?: ScriptKey) => unknown) =>
    async (target?: Target): Promise<unknown> => {
      const workspace = await workspaceFor(sidecar, target, isUsable, "Workspace");
      return workspace && act(workspace, target?.script);
    };

  /** Says whether it has started. */
  async function start(
    workspace: Workspace,
    script: ScriptKey | undefined,
    restart = false,
  ): Promise<boolean> {
    const place = placeOf(workspace);
    if (!script && workspace.scripts.length + workspace.diagnostics.length === 0)
      return vscode.commands.executeCommand("workbay.suggest", { workspace: workspace.id });
    const isRisky = script === "setup" && workspace.kind === "root";
    if (isRisky && !(await confirm("Run setup in the root checkout?", IN_ROOT, "Run Setup")))
      return false;

    const begin = (): Promise<Run> => sidecar.call("run/start", { place, script, restart });
    const run = await begin().catch(async (error: unknown) => {
      if (failureOf(error)?.kind !== "untrusted") throw error;
      const accept = script === "setup" ? "Trust and Run Setup" : "Trust and Run";
      if (!(await review.offer(place, { accept }))) return undefined;
      // The answer has started a setup that was held.
      return script === "setup" && workspace.setup?.status === "held" ? workspace.setup : begin();
    });
    if (!run) return false;
    notices.follow(workspace);
    terminals.show(workspace, run.script);
    return true;
  }

  return {
    run: inWorkspace(start),
    toggleRun: inWorkspace((workspace) => {
      const script = defaultScript(workspace);
      const command = script && isStoppable(runOf(workspace, script)) ? "stop" : "run";
      return vscode.commands.executeCommand(`workbay.${command}`, {
        workspace: workspace.id,
        script,
      });
    }),
    restart: inWorkspace((workspace, script) => start(workspace, script, true)),
    runSetup: inWorkspace((workspace) => start(workspace, "setup")),
    installToolchains: inWorkspace(async (workspace) => {
      const setup = { place: placeOf(workspace), script: "setup", restart: false };
      await sidecar.call("run/start", { ...setup, onlyToolchains: true });
      terminals.show(workspace, "setup");
    }),
    stop: inWorkspace((w, script) =>
      sidecar.call("run/stop", { place: placeOf(w), script, all: false }),
    ),
    stopAll: inWorkspace((w) => sidecar.call("run/stop", { place: placeOf(w), all: true })),

    showOutput: inWorkspace(async (workspace, named) => {
      const script = named ?? (await pickRun(workspace));
      if (script) terminals.show(workspace, script, { focus: true });
    }),

    showSetupOutput: inWorkspace((workspace) => {
      if (!workspace.setup) throw new Error(`Setup has not run in ${workspace.title}.`);
      terminals.show(workspace, "setup", { focus: true });
    }),

    freePortAndRun: inWorkspace(async (workspace, script) => {
      const holder = script && runOf(workspace, script)?.exit?.portHolder;
      if (holder && holder.workspace && holder.script) {
        const place = { dir: workspace.path, workspace: holder.workspace };
        await sidecar.call("run/stop", { place, script: holder.script, all: false });
      }
      await start(workspace, script);
    }),

    runMenu: inWorkspace(async (workspace) => {
      const placeHolder = `Run or stop a script in ${workspace.title}`;
      const item = await vscode.window.showQuickPick(menuItems(workspace), { placeHolder });
      const target: Target = { workspace: workspace.id, script: item?.script };
      if (item?.command) await vscode.commands.executeCommand(item.command, target);
    }),
  };
}

async function pickRun(workspace: Workspace): Promise<ScriptKey | undefined> {
  const scripts = allRuns(workspace).map((run) => run.script);
  if (scripts.length === 0)
    throw new Error(`Nothing has run in ${workspace.title}. Run a script first.`);
  if (scripts.length === 1) return scripts[0];
  const items = scripts.map((script) => ({ label: withoutIcons(labelOf(script)), script }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "Script" }))?.script;
}

function menuItems(workspace: Workspace): MenuItem[] {
  const items = scriptsOf(workspace).map((script): MenuItem => {
    const run = runOf(workspace, script);
    const name = withoutIcons(labelOf(script));
    const description = withoutIcons(run?.summary ?? "");
    if (isStoppable(run))
      return { label: `$(debug-stop) Stop ${name}`, description, command: "workbay.stop", script };
    const label =
      script === "setup"
        ? `$(tools) Run Setup${run?.exit ? " Again" : ""}`
        : `$(${ownIcon(workspace, script) ?? "play"}) Run ${name}`;
    return { label, description, command: "workbay.run", script };
  });
  if (workspace.runs.some(isStoppable)) {
    items.push(
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      { label: "$(stop-circle) Stop All Run Scripts", command: "workbay.stopAll" },
    );
  }
  return items;
}
