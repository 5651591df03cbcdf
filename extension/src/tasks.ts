import * as vscode from "vscode";
import { textOf, withProgress } from "./messages";
import type { Run } from "./protocol.generated";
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
    const act = async (): Promise<Run | undefined> => {
      await sidecar.ready();
      const workspace = sidecar.ofFolder(folder);
      if (!workspace) throw new Error(`${folder.name} is not in a git repository.`);
      const call = { place: placeOf(workspace), script, all: false };
      if (stop) return sidecar.call("run/stop", call).then(() => undefined);
      const target = { workspace: workspace.id, script };
      if (!(await vscode.commands.executeCommand("workbay.run", target)))
        throw new Error(`${labelOf(script)} was not started.`);
      const waiting = `Waiting for ${labelOf(script)} to listen, end, or meet its "ready" setting`;
      return withProgress(waiting, () => sidecar.call("run/wait", call));
    };
    const execution = new vscode.CustomExecution(() => Promise.resolve(reporting(act)));
    const name = stop ? `stop ${script}` : script;
    const task = new vscode.Task(definition, folder, name, "workbay", execution, []);
    // The script has a tab of its own.
    task.presentationOptions = { reveal: vscode.TaskRevealKind.Never, showReuseMessage: false };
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

function reporting(act: () => Promise<Run | undefined>): vscode.Pseudoterminal {
  const [written, closed] = [new vscode.EventEmitter<string>(), new vscode.EventEmitter<number>()];
  const end = (text: string, code: number): void => {
    written.fire(`${text.replace(/\p{Cc}/gu, " ")}\r\n`);
    closed.fire(code);
  };
  const report = (run: Run | undefined): void => {
    const code = run?.status === "exited" ? run.exit?.code : null;
    end(run?.summary ?? "stopped", !run || run.status === "ready" ? 0 : (code ?? 1));
  };
  return {
    onDidWrite: written.event,
    onDidClose: closed.event,
    open: () => void act().then(report, (error: unknown) => end(textOf(error), 1)),
    close: () => undefined,
  };
}
