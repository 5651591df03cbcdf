import * as vscode from "vscode";
import { withoutIcons, withoutLinks } from "../messages";
import type { Place, Suggestion, SuggestionKind } from "../protocol.generated";
import { isUsable } from "../runs";
import { placeOf, type Sidecar } from "../sidecar";
import { type Commands, type Parts, workspaceFor } from "../target";

const HEADINGS: Record<SuggestionKind, string> = {
  setup: "Set up each new workspace",
  copy: "Copy from the root checkout",
  run: "Run",
  archive: "Clean up on archive",
  check: "Check",
};

export function suggestionCommands({ sidecar }: Parts): Commands {
  return {
    async suggest(target) {
      const workspace = await workspaceFor(sidecar, target, isUsable, "Workspace");
      if (!workspace) return;
      const place = placeOf(workspace);
      const { suggestions, file } = await sidecar.call("settings/suggest", { place, write: [] });
      if (suggestions.length === 0) {
        void vscode.window.showInformationMessage(
          withoutLinks(`Nothing to suggest. Scripts go in ${file}.`),
        );
        return;
      }
      const write = await tick(suggestions);
      if (!write?.length) return;
      await vscode.workspace.textDocuments.find((d) => d.isDirty && d.uri.fsPath === file)?.save();
      await sidecar.call("settings/suggest", { place, write });
      await vscode.window.showTextDocument(vscode.Uri.file(file));
    },
  };
}

/** Before the first workspace of a root that has no settings. False if the user backed out. */
export async function offerSuggestions(sidecar: Sidecar, place: Place): Promise<boolean> {
  const { current, state } = sidecar;
  const isBare =
    current?.kind === "root" &&
    current.id === place.workspace &&
    state.settings?.entries.length === 0 &&
    current.diagnostics.length === 0;
  const isFirst = !sidecar.workspaces.some(
    (w) => w.repository === current?.repository && w.kind === "managed",
  );
  if (!isBare || !isFirst) return true;
  const { suggestions } = await sidecar.call("settings/suggest", { place, write: [] });
  const write = suggestions.length > 0 ? await tick(suggestions) : [];
  if (write?.length) await sidecar.call("settings/suggest", { place, write });
  return write !== undefined;
}

async function tick(suggestions: Suggestion[]): Promise<string[] | undefined> {
  const items = suggestions.flatMap(({ id, kind, value, reason, recommended }, index) => {
    const heading = { id, label: HEADINGS[kind], kind: vscode.QuickPickItemKind.Separator };
    const label = withoutIcons(value.split("\n")[0] ?? "");
    const item = { id, label, description: withoutIcons(reason), picked: recommended };
    return suggestions[index - 1]?.kind === kind ? [item] : [heading, item];
  });
  const ticked = await vscode.window.showQuickPick(items, {
    title: "Suggested Settings",
    placeHolder: "What you tick goes into .workbay/settings.toml",
    canPickMany: true,
    ignoreFocusOut: true,
  });
  return ticked?.map(({ id }) => id);
}
