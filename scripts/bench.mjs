import { buildSidecar } from "./lib/build.mjs";
import { run } from "./lib/shell.mjs";

buildSidecar();
run(process.execPath, ["tests/bench/main.mjs"]);
