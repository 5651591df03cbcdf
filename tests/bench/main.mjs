// Times what a user waits for beside a peer doing the same job, turn and turn about.
import { cpus } from "node:os";
import { app } from "./app.mjs";
import { editor } from "./editor.mjs";
import { hosts } from "./hosts.mjs";
import { rows } from "./measure.mjs";
import { output } from "./output.mjs";
import { questions } from "./questions.mjs";
import { runs } from "./runs.mjs";
import { TREES } from "./trees.mjs";
import { workspaces } from "./workspaces.mjs";

const trees = Object.entries(TREES).map(([name, tree]) => [name, () => workspaces(tree)]);
const parts = { ...Object.fromEntries(trees), app, runs, output, editor, hosts, questions };

const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys(parts)) {
  if (!parts[name])
    throw new Error(`No part ${name}. There are: ${Object.keys(parts).join(", ")}.`);
  await parts[name]();
}

console.log(
  `\n${cpus().length} cores, ${cpus()[0].model}. Medians, in ms unless a unit is given.\n`,
);
console.log("| Job | Workbay | Peer | Peer's | Times better | Target |\n|---|---|---|---|---|---|");
console.log(rows.join("\n"));
