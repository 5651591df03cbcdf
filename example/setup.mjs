// Stands in for `npm install`, so that the example needs no network.
import { mkdirSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

for (const step of ["Resolving", "Fetching", "Linking", "Building"]) {
  console.log(`${step} packages…`);
  await setTimeout(2500);
}
mkdirSync("node_modules", { recursive: true });
writeFileSync("node_modules/.installed", "");
console.log("Done.");
