import * as vscode from "vscode";
import { tell, withoutIcons, withProgress } from "../messages";
import type { Host } from "../protocol.generated";
import { placeOf, type Sidecar } from "../sidecar";
import { type Commands, type Parts, workspaceFor } from "../target";

async function addHost(sidecar: Sidecar): Promise<Host | undefined> {
  const destination = await vscode.window.showInputBox({
    prompt: "The machine, as ssh takes it",
    placeHolder: "user@host, or a Host of ~/.ssh/config",
  });
  const name = destination && (await vscode.window.showInputBox({ prompt: "What to call it" }));
  if (!destination || !name) return undefined;
  return withProgress(`Connecting to ${name}…`, () =>
    sidecar.call("host/add", { name: name.trim(), destination: destination.trim() }),
  );
}

export async function pickHost(
  sidecar: Sidecar,
  { mayAdd = true } = {},
): Promise<Host | undefined> {
  const items: (vscode.QuickPickItem & { host?: Host })[] = (
    await sidecar.call("host/list", {})
  ).map((host) => ({
    label: host.name,
    description: withoutIcons(host.problem ?? host.destination),
    host,
  }));
  if (mayAdd) items.push({ label: "$(add) Add a Host…" });
  const chosen = await vscode.window.showQuickPick(items, { placeHolder: "Host" });
  return chosen && (chosen.host ?? addHost(sidecar));
}

export function hostCommands({ sidecar }: Parts): Commands {
  return {
    async addHost() {
      await addHost(sidecar);
    },

    async removeHost() {
      const host = await pickHost(sidecar, { mayAdd: false });
      if (host) await sidecar.call("host/remove", { name: host.name, force: false });
    },

    async fetchBack(target) {
      const workspace = await workspaceFor(
        sidecar,
        target,
        ({ host }) => host !== null,
        "Workspace on a host",
      );
      if (!workspace) return;
      const name = await withProgress(`Fetching ${workspace.title}…`, () =>
        sidecar.call("host/fetch", { workspace: placeOf(workspace) }),
      );
      tell(`Its commits are here, as ${name}.`);
    },
  };
}
