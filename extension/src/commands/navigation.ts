import * as vscode from "vscode";
import { withoutIcons } from "../messages";
import type { Workspace } from "../protocol.generated";
import { allRuns, isStoppable, isUsable, labelOf, runsElsewhere } from "../runs";
import { type Commands, type Parts, type Target, workspaceFor } from "../target";

interface Item extends vscode.QuickPickItem {
  command: string;
  target?: Target;
}

/** Getting to other workspaces, and to what runs in them. */
export function navigationCommands({ sidecar, terminals }: Parts): Commands {
  const isOther = (it: Workspace): boolean => isUsable(it) && !sidecar.isCurrent(it);
  const nameOf = ({ title, repository }: Workspace): string =>
    withoutIcons(sidecar.state.repositories.length > 1 ? `${repository} / ${title}` : title);
  const opening =
    (inNewWindow: boolean) =>
    async (target?: Target): Promise<void> => {
      const workspace = await workspaceFor(sidecar, target, isOther, "Workspace to open");
      if (workspace) await openFolder(workspace, inNewWindow);
    };

  return {
    open: opening(true),
    openHere: opening(false),

    switch() {
      const buttons = [
        { iconPath: new vscode.ThemeIcon("window"), tooltip: "Open in This Window" },
      ];
      const items = sidecar.workspaces.filter(isOther).map((workspace): Item => {
        const running = allRuns(workspace).filter(isStoppable);
        const facts = [workspace.branch, workspace.changes?.summary];
        facts.push(...running.map((run) => `${labelOf(run.script)} running`));
        const description = withoutIcons(facts.filter(Boolean).join(" · "));
        const target = { workspace: workspace.id };
        return { label: nameOf(workspace), description, buttons, command: "open", target };
      });
      items.push({ label: "$(add) New Workspace…", alwaysShow: true, command: "newWorkspace" });
      return choose(items, "Workspace to switch to", "openHere");
    },

    showOtherRuns() {
      const buttons = [{ iconPath: new vscode.ThemeIcon("debug-stop"), tooltip: "Stop" }];
      const items = runsElsewhere(sidecar).map(({ workspace, run }): Item => ({
        label: `${nameOf(workspace)}: ${withoutIcons(labelOf(run.script))}`,
        description: withoutIcons(run.summary),
        buttons,
        command: "showOutput",
        target: { workspace: workspace.id, script: run.script },
      }));
      const prompt = items.length > 0 ? "Run to show" : "Nothing runs in other workspaces";
      return choose(items, prompt, "stop");
    },

    async openTerminal(target) {
      const workspace = await workspaceFor(sidecar, target, isUsable, "Workspace");
      if (workspace) terminals.openShell(workspace);
    },

    async copyPath(target) {
      const workspace = await workspaceFor(sidecar, target, isUsable, "Workspace");
      if (workspace) await vscode.env.clipboard.writeText(workspace.path);
    },
  };
}

/** Runs the command of the item that is chosen, or `onButton` for the one whose button is pressed. */
async function choose(items: Item[], placeholder: string, onButton: string): Promise<void> {
  const picker = vscode.window.createQuickPick<Item>();
  Object.assign(picker, { items, placeholder, matchOnDescription: true });
  const chosen = await new Promise<Item | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.activeItems[0]));
    picker.onDidTriggerItemButton(({ item }) => resolve({ ...item, command: onButton }));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  });
  picker.dispose();
  const targets = chosen?.target ? [chosen.target] : [];
  if (chosen) await vscode.commands.executeCommand(`workbay.${chosen.command}`, ...targets);
}

/** VS Code brings a window that has the folder already to the front. */
export async function openFolder(workspace: Workspace, forceNewWindow: boolean): Promise<void> {
  const options = { forceNewWindow, forceReuseWindow: !forceNewWindow };
  await vscode.commands.executeCommand("vscode.openFolder", folderOf(workspace), options);
}

function folderOf({ host, path }: Workspace): vscode.Uri {
  if (!host) return vscode.Uri.file(path);
  const authority = `ssh-remote+${host.destination.replace("ssh://", "")}`;
  return vscode.Uri.from({ scheme: "vscode-remote", authority, path });
}
