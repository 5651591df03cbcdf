import * as vscode from "vscode";
import { textOf } from "./messages";
import type { ScriptKey, Workspace } from "./protocol.generated";
import { isRunScript, isUsable, labelOf } from "./runs";
import { placeOf, type Sidecar } from "./sidecar";

interface Definition extends vscode.TaskDefinition {
  script: string;
  stop?: boolean;
}

/** Each script as a task. One for a run script ends when that is ready, and leaves it running. */
export function registerTasks(sidecar: Sidecar): vscode.Disposable {
  function taskFor(definition: Definition, folder: vscode.WorkspaceFolder): vscode.Task {
    const { script, stop } = definition;
    const act = async (): Promise<string | undefined> => {
      await sidecar.ready();
      const workspace = sidecar.ofFolder(folder);
      if (!workspace) return `${folder.name} is not in a git repository.`;
      if (!stop) return runUntilReady(sidecar, workspace, script);
      await sidecar.call("run/stop", { place: placeOf(workspace), script, all: false });
      return undefined;
    };
    const execution = new vscode.CustomExecution(() => Promise.resolve(reporting(act)));
    const name = stop ? `stop ${script}` : script;
    const task = new vscode.Task(definition, folder, name, "workbay", execution, []);
    // The script has a tab of its own.
    task.presentationOptions = { reveal: vscode.TaskRevealKind.Never, close: true };
    if (script === "check") task.group = vscode.TaskGroup.Test;
    return task;
  }

  return vscode.tasks.registerTaskProvider("workbay", {
    async provideTasks() {
      if (sidecar.link === "connecting") await sidecar.ready().catch(() => undefined);
      return (vscode.workspace.workspaceFolders ?? []).flatMap((folder) => {
        const workspace = sidecar.ofFolder(folder);
        const scripts = workspace && isUsable(workspace) ? workspace.scripts : [];
        return scripts.flatMap(({ id, script }) => {
          const name =
            isRunScript(script) && !["setup", "check", "archive"].includes(id) ? id : script;
          const start = { type: "workbay", script: name };
          const both = isRunScript(script) ? [start, { ...start, stop: true }] : [start];
          return both.map((definition) => taskFor(definition, folder));
        });
      });
    },
    resolveTask: ({ definition, scope }) =>
      typeof scope === "object" ? taskFor(definition as Definition, scope) : undefined,
  });
}

/** Returns what went wrong, if anything did. */
async function runUntilReady(
  sidecar: Sidecar,
  workspace: Workspace,
  script: ScriptKey,
): Promise<string | undefined> {
  const target = { workspace: workspace.id, script };
  if (!(await vscode.commands.executeCommand("workbay.run", target)))
    return `${labelOf(script)} was not started.`;
  const run = await sidecar.call("run/wait", { place: placeOf(workspace), script });
  const isWell = run.status === "ready" || (run.status === "exited" && run.exit?.code === 0);
  return isWell ? undefined : `${run.id}: ${run.exit ? run.summary : "not ready in time"}`;
}

function reporting(act: () => Promise<string | undefined>): vscode.Pseudoterminal {
  const [written, closed] = [new vscode.EventEmitter<string>(), new vscode.EventEmitter<number>()];
  const end = (problem: string | undefined): void => {
    if (problem) written.fire(`${problem.replace(/\p{Cc}/gu, " ")}\r\n`);
    closed.fire(problem ? 1 : 0);
  };
  return {
    onDidWrite: written.event,
    onDidClose: closed.event,
    open: () => void act().catch(textOf).then(end),
    close: () => undefined,
  };
}
