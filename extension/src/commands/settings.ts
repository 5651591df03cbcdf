import * as vscode from "vscode";
import { withoutIcons } from "../messages";
import type { Entry } from "../protocol.generated";
import { placeOf } from "../sidecar";
import type { Commands, Parts, Target } from "../target";

const isOn = ({ script, state }: Entry): boolean => !!script && state === "in-effect";
const isRun = ({ script }: Entry): boolean => !!script?.startsWith("run:");

export function settingsCommands({ sidecar }: Parts): Commands {
  const entries = (): Entry[] => sidecar.state.settings?.entries ?? [];

  /** Without a value, removes the override. */
  async function override(key: string, value?: string): Promise<void> {
    if (!sidecar.current) throw new Error("Open a workspace's folder to change its settings.");
    await sidecar.call("settings/override", { place: placeOf(sidecar.current), key, value });
  }

  async function keyFor(
    target: Target | undefined,
    keys: (string | null)[],
    placeHolder: string,
  ): Promise<string | undefined> {
    const items = keys.flatMap((key) => (key ? [{ label: withoutIcons(key), key }] : []));
    return target?.key ?? (await vscode.window.showQuickPick(items, { placeHolder }))?.key;
  }

  const setField =
    (field: string, value: string, prompt: string, fits: (entry: Entry) => boolean) =>
    async (target?: Target): Promise<void> => {
      const keys = entries().map((entry) => (fits(entry) ? entry.key : null));
      const key = await keyFor(target, keys, prompt);
      if (key) await override(`${key}.${field}`, value);
    };

  async function askForValue(key: string | undefined): Promise<void> {
    if (!key) return;
    const entry = entries().find((it) => it.key === key);
    const now = entry?.value.trim() ?? "";
    const value = await vscode.window.showInputBox({
      title: `Override ${key}`,
      prompt: "It holds for every workspace of this repository, on this machine only.",
      // The box would run the lines of a longer script together.
      value: now.includes("\n") ? "" : now,
      ignoreFocusOut: true,
    });
    if (value) await override(key, value);
  }

  return {
    async override(target) {
      const keys = entries().map(({ key }) => key);
      await askForValue(await keyFor(target, keys, "Setting to override"));
    },

    async addOverride() {
      const prompt =
        "The key, such as scripts.setup, scripts.run.dev or environment_variables.API_URL";
      await askForValue((await vscode.window.showInputBox({ prompt }))?.trim());
    },

    async removeOverride(target) {
      const keys = sidecar.state.settings?.overrides ?? [];
      const key = await keyFor(target, keys, "Override to remove");
      if (key) await override(key);
    },

    switchOff: setField("enabled", "false", "Script to switch off", isOn),
    switchOn: setField("enabled", "true", "Script to switch on", ({ state }) => state === "off"),
    makeDefault: setField("default", "true", "Script for Run to start", isRun),
  };
}
