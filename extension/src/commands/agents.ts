import * as vscode from "vscode";
import { withoutIcons } from "../messages";
import { isUsable } from "../runs";
import { placeOf } from "../sidecar";
import { type Commands, type Parts, workspaceFor } from "../target";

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
