import * as vscode from "vscode";
import { withoutIcons } from "./messages";
import type { Workspace } from "./protocol.generated";
import { isUsable } from "./runs";
import { placeOf, type Sidecar, whenChanged } from "./sidecar";
import { type Commands, workspaceFor } from "./target";
import type { Terminals } from "./terminals";

export function agentCommands(sidecar: Sidecar, terminals: Terminals): Commands {
  return {
    async startAgent(target) {
      const workspace = await workspaceFor(sidecar, target, isUsable, "Workspace");
      if (!workspace) return;
      const agents = await sidecar.call("agent/list", {});
      const items = agents
        .sort((a, b) => Number(b.installed) - Number(a.installed))
        .map(({ name, title, installed }) => ({
          name,
          label: withoutIcons(title),
          description: installed ? "" : "not installed",
        }));
      const placeHolder = `Agent to start in ${workspace.title}`;
      const chosen = await vscode.window.showQuickPick(items, { placeHolder });
      if (!chosen) return;
      const call = { place: placeOf(workspace), name: chosen.name, arguments: [] };
      terminals.show(workspace, (await sidecar.call("agent/start", call)).script, { focus: true });
    },
  };
}

/** Gives VS Code's own agent the tools of each workspace that this window has open. */
export function registerMcpServers(sidecar: Sidecar): vscode.Disposable {
  // It came with VS Code 1.101.
  if (!("McpStdioServerDefinition" in (vscode as object))) return vscode.Disposable.from();
  const changed = new vscode.EventEmitter<void>();
  const open = (): Workspace[] =>
    sidecar.workspaces.filter((it) => sidecar.isCurrent(it) && vscode.workspace.isTrusted);
  const listener = whenChanged(
    sidecar,
    () => open().map(({ id }) => id),
    () => {
      changed.fire();
    },
  );
  const provider = vscode.lm.registerMcpServerDefinitionProvider("workbay", {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions() {
      return open().map(
        ({ id, repository, name }, _, all) =>
          new vscode.McpStdioServerDefinition(
            all.length > 1 ? `Workbay (${repository}/${name})` : "Workbay",
            sidecar.program,
            ["--workspace", id, "mcp"],
          ),
      );
    },
  });
  return vscode.Disposable.from(provider, listener, changed);
}
