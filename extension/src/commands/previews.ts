import * as vscode from "vscode";
import { withoutIcons } from "../messages";
import type { Preview, Workspace } from "../protocol.generated";
import { isUsable } from "../runs";
import { placeOf } from "../sidecar";
import { type Commands, type Parts, type Target, workspaceFor } from "../target";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export function previewCommands({ sidecar }: Parts): Commands {
  const opening =
    (open: (url: vscode.Uri) => Thenable<unknown>) =>
    async (target?: Target): Promise<void> => {
      const workspace = await workspaceFor(sidecar, target, isUsable, "Workspace");
      if (!workspace) return;
      const preview = await (!target?.script && workspace.previews.length > 1
        ? pick(workspace)
        : sidecar.call("preview/find", { place: placeOf(workspace), name: target?.script }));
      if (preview) await open(await reachable(preview));
    };

  return {
    openUrl: opening((url) => vscode.env.openExternal(url)),
    copyUrl: opening((url) => vscode.env.clipboard.writeText(url.toString(true))),
    openPreview: opening((url) =>
      vscode.commands.executeCommand("simpleBrowser.api.open", url, {
        viewColumn: vscode.ViewColumn.Beside,
      }),
    ),
  };
}

/** The address as the user's own machine can reach it, when the workspace is on another. */
async function reachable({ url, directUrl }: Preview): Promise<vscode.Uri> {
  const forward = (address: string): Thenable<vscode.Uri> =>
    vscode.env.asExternalUri(vscode.Uri.parse(address));
  const own = new URL(url);
  const forwards = vscode.workspace.getConfiguration("workbay").get("forwardPreviews");
  if (!vscode.env.remoteName || !forwards) return vscode.Uri.parse(url);
  if (!own.hostname.endsWith(".localhost")) return forward(url);
  const tunnel = new URL((await forward(`http://localhost:${own.port}`)).toString(true));
  if (LOOPBACK.includes(tunnel.hostname) && tunnel.pathname === "/") {
    own.port = tunnel.port;
    return vscode.Uri.parse(own.href);
  }
  // A web editor forwards by path or by host names of its own, so it has to lead to the server itself.
  if (!directUrl)
    throw new Error("Run the script first: this editor can reach only a port that is open.");
  return forward(directUrl);
}

async function pick({ previews }: Workspace): Promise<Preview | undefined> {
  const items = previews.map((preview) => ({
    label: withoutIcons(preview.name ?? preview.url),
    description: withoutIcons(preview.name ? preview.url : ""),
    preview,
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "Page to open" }))?.preview;
}
