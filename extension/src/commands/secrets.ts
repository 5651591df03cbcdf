import * as vscode from "vscode";
import { withoutIcons } from "../messages";
import type { Place, SecretKey } from "../protocol.generated";
import { type Commands, type Parts, repositoryFor } from "../target";

const SCOPES = {
  repository: "This repository",
  personal: "All my repositories",
  organisation: "My organisation",
};
const TARGETS = {
  both: "Local and cloud workspaces",
  local: "Only local ones",
  cloud: "Only cloud ones",
};

async function pickOne<K extends string>(
  labels: Record<K, string>,
  placeHolder: string,
): Promise<K | undefined> {
  const items = (Object.keys(labels) as K[]).map((key) => ({ key, label: labels[key] }));
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.key;
}

async function askForValue({ name, file }: SecretKey): Promise<number[] | undefined> {
  if (file) {
    const [uri] = (await vscode.window.showOpenDialog({ title: `Contents of ${name}` })) ?? [];
    return uri && [...(await vscode.workspace.fs.readFile(uri))];
  }
  const text = await vscode.window.showInputBox({
    prompt: "The value",
    password: true,
    ignoreFocusOut: true,
  });
  return text ? [...Buffer.from(text)] : undefined;
}

async function askForKey(file: boolean): Promise<SecretKey | undefined> {
  const prompt = file ? "The file's path in a workspace" : "The variable's name";
  const name = await vscode.window.showInputBox({ prompt });
  const scope = name && (await pickOne(SCOPES, "Whose is it?"));
  const target = scope && (await pickOne(TARGETS, "Which workspaces get it?"));
  return name && scope && target ? { name: name.trim(), file, scope, target } : undefined;
}

export function secretCommands({ sidecar, environment }: Parts): Commands {
  async function store(place: Place, key: SecretKey | undefined): Promise<void> {
    const value = key && (await askForValue(key));
    if (key && value) await sidecar.call("secret/set", { place, key, value });
  }

  async function change(place: Place, key: SecretKey): Promise<void> {
    const action = await pickOne({ change: "Change Its Value…", remove: "Remove" }, key.name);
    if (action === "change") await store(place, key);
    if (action === "remove") await sidecar.call("secret/set", { place, key });
  }

  return {
    async secrets(target) {
      const place = await repositoryFor(sidecar, target);
      if (!place) return;
      const stored = (await sidecar.call("secret/list", { place })).map((key) => ({
        label: `$(${key.file ? "file" : "key"}) ${withoutIcons(key.name)}`,
        description: `${SCOPES[key.scope]} · ${TARGETS[key.target]}`,
        key,
      }));
      const adding = [
        { label: "$(add) Add a Variable…", file: false },
        { label: "$(add) Add a File…", file: true },
      ];
      const chosen = await vscode.window.showQuickPick([...adding, ...stored], {
        title: "Secrets",
      });
      if (!chosen) return;
      if ("file" in chosen) await store(place, await askForKey(chosen.file));
      else await change(place, chosen.key);
      await environment.update();
    },
  };
}
