// The licences of what is built into the program and the extension, which have to go with each copy.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { outputOf } from "./shell.mjs";

/** @typedef {{ name: string, version: string, license?: string, folder: string }} Library */

/**
 * @param {string} bundles The folder of the extension's bundles, with their source maps.
 * @returns {string}
 */
export function notices(bundles) {
  /** @type {Map<string, string[]>} */
  const usersByText = new Map();
  for (const { name, version, license, folder } of [...crates(), ...npmPackages(bundles)]) {
    const files = readdirSync(folder, { withFileTypes: true }).filter(
      (file) => file.isFile() && /^(licen[cs]e|copying|notice)/i.test(file.name),
    );
    const texts = files.map((file) => readFileSync(join(folder, file.name), "utf8").trim());
    for (const text of texts.length > 0 ? texts : [`Licensed under ${license}.`])
      usersByText.set(text, [...(usersByText.get(text) ?? []), `${name} ${version}`]);
  }
  const sections = [...usersByText].map(([text, users]) => `${users.join(", ")}\n\n${text}\n`);
  const lead = "Workbay is built with these libraries, whose sources are on crates.io and npm.\n";
  return [lead, ...sections].join(`\n${"-".repeat(80)}\n`);
}

/** @returns {Library[]} */
function crates() {
  const host = outputOf("rustc", ["--print", "host-tuple"]).trim();
  const options = ["--format-version=1", "--locked", `--filter-platform=${host}`];
  /** @type {{ packages: (Library & { source: string | null, manifest_path: string })[] }} */
  const { packages } = JSON.parse(outputOf("cargo", ["metadata", ...options]));
  return packages
    .filter((it) => it.source)
    .map((it) => ({ ...it, folder: dirname(it.manifest_path) }));
}

/**
 * @param {string} bundles
 * @returns {Library[]}
 */
function npmPackages(bundles) {
  const maps = readdirSync(bundles).filter((name) => name.endsWith(".map"));
  /** @type {string[]} */
  const inputs = maps.flatMap(
    (name) => JSON.parse(readFileSync(join(bundles, name), "utf8")).sources,
  );
  const found = inputs.flatMap((file) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  return [...new Set(found)].map((path) => {
    const folder = resolve(bundles, path);
    return { ...JSON.parse(readFileSync(join(folder, "package.json"), "utf8")), folder };
  });
}
