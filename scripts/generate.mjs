import { run } from "./lib/shell.mjs";

const crates = ["-p", "workbay-protocol", "-p", "workbay-settings"];
run("cargo", ["test", "--quiet", "--lib", ...crates], {
  env: { ...process.env, WORKBAY_GENERATE: "1" },
});
