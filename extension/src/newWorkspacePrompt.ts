import * as vscode from "vscode";
import { withoutIcons } from "./messages";
import type { Choice, Place } from "./protocol.generated";
import type { Sidecar } from "./sidecar";

interface Item extends vscode.QuickPickItem {
  choice: Choice;
}

/** One box for a title, an existing branch or a pull request, which says what Enter will make. */
export async function promptForWorkspace(
  sidecar: Sidecar,
  place: Place,
  title: string,
): Promise<Choice | undefined> {
  const itemsFor = async (text: string): Promise<Item[]> =>
    (await sidecar.call("workspace/choices", { place, text })).map(itemOf);
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), {
    title: withoutIcons(title),
    placeholder: "What will you work on? Or name a branch, or a pull request such as #123",
    ignoreFocusOut: true,
    // The sidecar has put them in order.
    sortByLabel: false,
  });
  let shownFor: string | undefined;

  return new Promise<Choice | undefined>((resolve, reject) => {
    const update = async (text: string): Promise<Item[]> => {
      const items = await itemsFor(text);
      if (text === picker.value) [picker.items, shownFor] = [items, text];
      return items;
    };
    const accept = async (): Promise<void> => {
      // Enter may come before the list has caught up with the typing.
      const items = shownFor === picker.value ? picker.items : await update(picker.value);
      const item = items.find((it) => picker.activeItems.includes(it)) ?? items[0];
      if (item && !item.choice.isRefused) resolve(item.choice);
    };
    picker.onDidChangeValue((text) => update(text).catch(reject));
    picker.onDidAccept(() => accept().catch(reject));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
    update("").catch(reject);
  }).finally(() => picker.dispose());
}

function itemOf(choice: Choice): Item {
  const { label, detail, isRefused, start, title } = choice;
  const existing = start.pr ? "git-pull-request" : start.branch && !title && "git-branch";
  return {
    choice,
    label: withoutIcons(label),
    description: withoutIcons(detail),
    iconPath: new vscode.ThemeIcon(isRefused ? "error" : existing || "add"),
    alwaysShow: true,
  };
}
