import { copyFileSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { marketplacePage } from "./marketplace.mjs";
import { notices } from "./notices.mjs";
import { root, run, tool } from "./shell.mjs";

export const platform = `${process.platform}-${process.arch}`;
export const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
export const extension = join(root, "extension");

export const programName = process.platform === "win32" ? "workbay.exe" : "workbay";
/** @type {Record<string, string>} */
const ADDONS = { darwin: "libworkbay_node.dylib", win32: "workbay_node.dll" };
const addonName = ADDONS[process.platform] ?? "libworkbay_node.so";

export const program = join(target, "release", programName);
export const addon = join(target, "release", addonName);
export const vsix = join(root, "dist", `workbay-${platform}.vsix`);

export function installPackages() {
  /** @param {string} file */
  const changed = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed("node_modules/.package-lock.json") < changed("package-lock.json")) {
    run("npm", ["ci", "--include=dev", "--ignore-scripts"]);
  }
}

/** @param {NodeJS.ProcessEnv} [env] */
export function buildSidecar(env) {
  run("cargo", ["build", "--release", "--locked"], { env: { ...process.env, ...env } });
}

export function packageExtension() {
  installPackages();
  buildSidecar();
  packageBuild(join(target, "release"), vsix);
}

/**
 * @param {string} built The folder that has the program and the addon.
 * @param {string} out
 */
export function packageBuild(built, out) {
  mkdirSync(join(extension, "bin"), { recursive: true });
  for (const [from, to] of Object.entries({
    [programName]: programName,
    [addonName]: "workbay.node",
  })) {
    // By way of a rename, as the old file may be running.
    copyFileSync(join(built, from), join(extension, "bin", "new"));
    renameSync(join(extension, "bin", "new"), join(extension, "bin", to));
  }
  run(tool("rolldown"), ["--config", "--log-level=warn"], { cwd: extension });
  writeFileSync(join(extension, "out/THIRD-PARTY.txt"), notices(join(extension, "out")));
  for (const name of ["LICENSE", "CHANGELOG.md"])
    copyFileSync(join(root, name), join(extension, name));
  mkdirSync(join(out, ".."), { recursive: true });
  const options = [
    "--no-dependencies",
    "--allow-missing-repository",
    ...marketplacePage(extension),
  ];
  run(tool("vsce"), ["package", ...options, "--target", platform, "--out", out], {
    cwd: extension,
  });
}
