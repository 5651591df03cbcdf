// Clippy for the systems that this machine is not.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findProgram, root, run } from "./lib/shell.mjs";

const TARGETS = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
// conda-forge has no library for macOS of the version before.
const CONDA_RUST = "1.96.0";
const CONDA_PREFIX = join(root, ".cache/cross");

/** @type {NodeJS.ProcessEnv} */
const env = { ...process.env, CARGO_TARGET_DIR: join(root, "target/cross") };
const conda = findProgram("micromamba", "mamba");
if (
  conda &&
  spawnSync("rustup", ["target", "add", ...TARGETS], { timeout: 120_000 }).status !== 0
) {
  const host = /host: (\S+)/.exec(String(spawnSync("rustc", ["-vV"]).stdout))?.[1];
  const packages = ["rust", ...[host, ...TARGETS].map((target) => `rust-std-${target}`)];
  if (!existsSync(join(CONDA_PREFIX, "bin/cargo"))) {
    const options = ["-qy", "-p", CONDA_PREFIX, "-c", "conda-forge", "--no-deps"];
    run(conda, ["create", ...options, ...packages.map((name) => `${name}=${CONDA_RUST}`)]);
  }
  env.PATH = [join(CONDA_PREFIX, "bin"), env.PATH].join(delimiter);
} else if (!conda) {
  run("rustup", ["target", "add", ...TARGETS]);
}
for (const target of TARGETS) {
  const options = ["--workspace", "--all-targets", "--locked", "--target", target];
  run("cargo", ["clippy", ...options, "--", "-D", "warnings"], { env });
}
