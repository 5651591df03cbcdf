import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSidecar } from "./lib/build.mjs";
import { commandReference } from "./lib/help.mjs";
import { root, run } from "./lib/shell.mjs";

const crates = ["-p", "workbay-protocol", "-p", "workbay-settings"];
run("cargo", ["test", "--quiet", "--lib", ...crates], {
  env: { ...process.env, WORKBAY_GENERATE: "1" },
});
buildSidecar();
writeFileSync(join(root, "docs/commands.md"), commandReference());
