// `npm test` runs every suite; `npm test -- cli` or `npm test -- rust editor` runs some.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildSidecar, installPackages, packageExtension } from "./lib/build.mjs";
import { installChromium } from "./lib/chromium.mjs";
import { installCodeServer } from "./lib/code-server.mjs";
import { installMise, installPrograms, installSshd } from "./lib/programs.mjs";
import { root, run } from "./lib/shell.mjs";

/** @type {(suite: string, concurrency: number) => void} */
function runTestFiles(suite, concurrency) {
  const files = readdirSync(join(root, "tests", suite)).map((file) => join("tests", suite, file));
  const options = [
    "--test-reporter=spec",
    `--test-concurrency=${concurrency}`,
    "--test-timeout=900000",
  ];
  run(process.execPath, ["--test", ...options, ...files]);
}

/** @type {Record<string, () => void>} */
const suites = {
  rust: () => run("cargo", ["test", "--workspace", "--lib", "--exclude=workbay-node", "--locked"]),
  portable() {
    buildSidecar();
    runTestFiles("portable", 1);
  },
  cli() {
    installPackages();
    buildSidecar();
    installPrograms();
    installMise();
    installSshd();
    runTestFiles("cli", 2);
  },
  editor() {
    packageExtension();
    installCodeServer();
    installChromium();
    installSshd();
    runTestFiles("editor", 1);
  },
};

// The others look into /proc, or need code-server.
const all = process.platform === "linux" ? Object.keys(suites) : ["rust", "portable"];
const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : all) {
  const suite = suites[name];
  if (!suite) throw new Error(`No suite ${name}. There are: ${Object.keys(suites).join(", ")}.`);
  suite();
}
