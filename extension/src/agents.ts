import * as vscode from "vscode";
import { withoutIcons } from "./messages";
import type { Workspace } from "./protocol.generated";
import { isUsable } from "./runs";
import { placeOf, type Sidecar } from "./sidecar";
import { type Commands, type Parts, workspaceFor } from "./target";

export function agentCommands({ sidecar, terminals }: Parts): Commands {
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
  const open = (): Workspace[] => (vscode.workspace.isTrusted ? sidecar.open : []);
  const ids = (): string[] => open().map(({ id }) => id);
  sidecar.watch(ids, () => changed.fire());
  return vscode.lm.registerMcpServerDefinitionProvider("workbay", {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions: () =>
      open().map(({ id, repository, name }, _, all) => {
        const label = all.length > 1 ? `Workbay (${repository}/${name})` : "Workbay";
        return new vscode.McpStdioServerDefinition(label, sidecar.program, ["-w", id, "mcp"]);
      }),
  });
}
