import { copyFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { root, run, tool } from "./shell.mjs";

const platform = `${process.platform}-${process.arch}`;
const release = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "release");

const name = process.platform === "win32" ? "workbay.exe" : "workbay";
const ADDONS = { darwin: "libworkbay_node.dylib", win32: "workbay_node.dll" };

export const program = join(release, name);
export const addon = join(
  release,
  Object.entries(ADDONS).find(([os]) => os === process.platform)?.[1] ?? "libworkbay_node.so",
);
export const vsix = join(root, "dist", `workbay-${platform}.vsix`);

export function installPackages() {
  /** @param {string} file */
  const changed = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed("node_modules/.package-lock.json") < changed("package-lock.json")) {
    run("npm", ["ci", "--include=dev", "--ignore-scripts"]);
  }
}

export function buildSidecar() {
  run("cargo", ["build", "--release", "--locked"]);
}

export function packageExtension() {
  installPackages();
  buildSidecar();
  const extension = join(root, "extension");

  mkdirSync(join(extension, "bin"), { recursive: true });
  for (const [from, to] of Object.entries({ [program]: name, [addon]: "workbay.node" })) {
    // By way of a rename, as the old file may be running.
    copyFileSync(from, join(extension, "bin", "new"));
    renameSync(join(extension, "bin", "new"), join(extension, "bin", to));
  }
  const bundle = ["--bundle", "--platform=node", "--external:vscode", "--log-level=warning"];
  bundle.push("--external:./languageClient.js", "--supported:dynamic-import=false");
  run(tool("esbuild"), ["src/extension.ts", "src/languageClient.ts", "--outdir=out", ...bundle], {
    cwd: extension,
  });
  mkdirSync(join(root, "dist"), { recursive: true });
  const options = ["--no-dependencies", "--allow-missing-repository", "--skip-license"];
  run(tool("vsce"), ["package", ...options, "--target", platform, "--out", vsix], {
    cwd: extension,
  });
}
