import * as vscode from "vscode";
import type { Workspace } from "./protocol.generated";
import type { Sidecar } from "./sidecar";

/** Gives VS Code's own agent the tools of each workspace that this window has open. */
export function registerMcpServers(sidecar: Sidecar): vscode.Disposable {
  // VS Code 1.100 has this API only as a proposal, and throws.
  if (vscode.version.startsWith("1.100.")) return vscode.Disposable.from();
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
