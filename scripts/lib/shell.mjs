import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

export const root = resolve(import.meta.dirname, "../..");

/**
 * Runs a program from the project's root, and exits if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  // On Windows, npm and its packages' programs are batch files.
  const shell = process.platform === "win32" && (program === "npm" || program.includes(".bin"));
  const words = [program, ...args].map((word) =>
    shell && word.includes(" ") ? `"${word}"` : word,
  );
  const { status, error } = spawnSync(words[0] ?? program, words.slice(1), {
    cwd: root,
    stdio: "inherit",
    shell,
    ...options,
  });
  if (status !== 0) {
    console.error(`\n${[program, ...args].join(" ")} failed${error ? `: ${error.message}` : "."}`);
    process.exit(status ?? 1);
  }
}

/**
 * @param {string} program
 * @param {string[]} args
 */
export function outputOf(program, args) {
  return execFileSync(program, args, { cwd: root, encoding: "utf8", maxBuffer: Infinity });
}

/**
 * The first of `names` that is on PATH.
 * @param {string[]} names
 * @returns {string | undefined}
 */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/**
 * A program from one of the project's npm packages.
 * @param {string} name
 */
export function tool(name) {
  return join(root, "node_modules/.bin", name);
}
