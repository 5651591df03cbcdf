// Commands that only tell. Their peers do the nearest job, not the same one.
import assert from "node:assert/strict";
import { program } from "../../scripts/lib/build.mjs";
import { mise } from "../../scripts/lib/programs.mjs";
import { CONDUCTOR, OWN, write } from "../support/sandbox.mjs";
import { script } from "../support/servers.mjs";
import { VITE_PROJECT } from "../support/vite.mjs";
import { inSandbox, inTurns, report, settle, time } from "./measure.mjs";
import { sourceTree } from "./trees.mjs";

export async function questions() {
  await inSandbox(settings, { MISE_OFFLINE: "1" });
  await inSandbox((box) =>
    suggestions(box, "in an ignored folder", "node_modules", "node_modules/"),
  );
  await inSandbox((box) => suggestions(box, "matched one by one", "out", "*.out"));
}

async function compare(box, job, args, peerName, peer) {
  settle();
  const sides = { ours: () => time(box, program, ...args), peers: () => time(box, ...peer) };
  const { ours, peers } = await inTurns(21, sides);
  report(job, ours, `\`${peerName}\``, peers);
}

async function settings(box) {
  const scripts = ["web", "api", "docs"].map((id) => script(id, `npm run ${id}`));
  await box.trustedRepository({
    ...VITE_PROJECT,
    ".nvmrc": process.versions.node,
    [OWN]: `environment_variables.URL = "http://localhost:$WORKBAY_PORT"`,
    [CONDUCTOR]: `scripts.setup = "true"\n${scripts.join("")}`,
    ".hoplite/settings.json": `{"scripts": {"check": {"command": "npm test"}}}`,
  });
  box.root = (await box.json("new", "one", "--wait")).path;
  await compare(box, "Settings", ["settings"], "git config -l", [
    "git",
    "config",
    "-l",
    "--show-origin",
  ]);
  await compare(box, "Environment", ["env"], "mise env", [mise, "env", "--json"]);
}

async function suggestions(box, where, folder, pattern) {
  const root = box.repository({ ...sourceTree(1_300), ...VITE_PROJECT, ".gitignore": pattern });
  const file = (_, index) => [`${folder}/${index % 1000}/${index}.out`, ""];
  write(root, Object.fromEntries(Array.from({ length: 100_000 }, file)));
  assert.ok((await box.json("init")).suggestions.some(({ id }) => id === "run:dev"));
  const peer = ["git", "status", "--ignored=matching"];
  await compare(
    box,
    `Suggestions, 100,000 ignored files ${where}`,
    ["init", "--list"],
    "git status --ignored",
    peer,
  );
}
