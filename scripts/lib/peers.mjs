// What the benchmark is run beside, and on. All of it is kept in `.cache`.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { findProgram, root, run } from "./shell.mjs";

const PREFIX = join(root, ".cache/peers");

export const worktrunk = join(PREFIX, "bin/wt");
export const pitchfork = join(PREFIX, "bin/pitchfork");

export function installPeers() {
  const crates = { [worktrunk]: "worktrunk@0.67.0", [pitchfork]: "pitchfork-cli@2.33.0" };
  for (const [program, crate] of Object.entries(crates)) {
    if (!existsSync(program)) run("cargo", ["install", "--locked", "--root", PREFIX, crate]);
  }
}

/**
 * Debian's source archive of Linux, or the one that `WORKBAY_BENCH_TREE` names.
 * @returns {string}
 */
export function realTree() {
  const archive = process.env.WORKBAY_BENCH_TREE ?? join(PREFIX, "linux.tar.xz");
  if (existsSync(archive)) return archive;
  if (!findProgram("apt-get"))
    throw new Error("Name a large source archive in WORKBAY_BENCH_TREE.");
  const cwd = join(PREFIX, "download");
  mkdirSync(cwd, { recursive: true });
  const needs = execFileSync("apt-cache", ["depends", "linux-source"], { encoding: "utf8" });
  run("apt-get", ["download", /linux-source-[\d.]+/.exec(needs)?.[0] ?? "linux-source"], { cwd });
  run("dpkg-deb", ["--extract", ...readdirSync(cwd), "."], { cwd });
  const name = readdirSync(join(cwd, "usr/src")).find((it) => it.startsWith("linux-source"));
  renameSync(join(cwd, "usr/src", name ?? ""), archive);
  rmSync(cwd, { recursive: true });
  return archive;
}
