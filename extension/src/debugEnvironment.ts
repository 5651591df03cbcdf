import * as vscode from "vscode";
import type { Sidecar } from "./sidecar";
import { additionsFor } from "./terminalEnvironment";

/** These take `environment`, a list. Every other debugger in wide use takes `env`. */
const WITH_LISTS = ["cppdbg", "cppvsdbg"];

export function registerDebugEnvironment(sidecar: Sidecar): vscode.Disposable {
  async function variablesFor(
    folder: vscode.WorkspaceFolder | undefined,
    { cwd }: vscode.DebugConfiguration,
    secrets: boolean,
  ): Promise<Record<string, string | null | undefined>> {
    // Workbay's troubles must not keep anyone from debugging.
    if (sidecar.link === "connecting") await sidecar.ready().catch(() => undefined);
    const { getWorkspaceFolder, workspaceFolders: all = [] } = vscode.workspace;
    // It may run in another of the window's folders, such as a fork's.
    if (typeof cwd === "string") folder = getWorkspaceFolder(vscode.Uri.file(cwd)) ?? folder;
    folder ??= all.length === 1 ? all[0] : undefined;
    const found = await additionsFor(sidecar, folder, secrets).catch(() => undefined);
    const path = found?.pathPrefix ? { PATH: found.pathPrefix + (process.env.PATH ?? "") } : {};
    return { ...found?.variables, ...path };
  }

  return vscode.debug.registerDebugConfigurationProvider("*", {
    /** VS Code itself would look for `${env:WORKBAY_PORT}` in its own environment. */
    async resolveDebugConfiguration(folder, configuration) {
      const json = JSON.stringify(configuration);
      if (!json.includes("${env:")) return configuration;
      const variables = new Map(
        Object.entries(await variablesFor(folder, configuration, !isTyped(configuration))),
      );
      const filled = json.replace(/\$\{env:(\w+)\}/g, (whole, name: string) =>
        JSON.stringify(variables.get(name) ?? whole).slice(1, -1),
      );
      return JSON.parse(filled) as vscode.DebugConfiguration;
    },

    async resolveDebugConfigurationWithSubstitutedVariables(folder, configuration) {
      if (configuration.request !== "launch") return configuration;
      const variables = await variablesFor(folder, configuration, !isTyped(configuration));
      if (Object.keys(variables).length === 0) return configuration;
      if (!WITH_LISTS.includes(configuration.type))
        return { ...configuration, env: { ...variables, ...(configuration.env as object) } };
      const list = Object.entries(variables).map(([name, value]) => ({ name, value }));
      const own = (configuration.environment ?? []) as unknown[];
      return { ...configuration, environment: [...list, ...own] };
    },
  });
}

/** For a terminal, VS Code types the variables on its command line, and so into its history. */
function isTyped({ console, terminal, type }: vscode.DebugConfiguration): boolean {
  return /terminal|integrated|external/i.test(JSON.stringify([console, terminal, type]));
}
