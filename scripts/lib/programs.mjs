// Real programs that the tests need beside git.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findProgram, root, run } from "./shell.mjs";

const PROGRAMS = ["zsh", "fish", "tcsh", "tmux", "sqlite3", "git-lfs"];
const CONDA_PREFIX = join(root, ".cache/programs");
// Published by mise's own makers.
const MISE_PACKAGE = `@jdxcode/mise-${process.platform}-${process.arch}`;
const MISE_VERSION = "2026.9.15";
const MISE_PREFIX = join(root, ".cache", `mise-${MISE_VERSION}`);

export const mise =
  process.env.WORKBAY_MISE ?? join(MISE_PREFIX, "node_modules", MISE_PACKAGE, "bin/mise");

/**
 * Installs Debian's packages, and says whether that is possible here.
 * @param {string[]} packages
 * @returns {boolean}
 */
export function installWithApt(packages) {
  if (process.getuid?.() !== 0 || !findProgram("apt-get")) return false;
  const options = { env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } };
  run("apt-get", ["update", "-qq"]);
  run("apt-get", ["install", "-qqy", "--no-install-recommends", ...packages], options);
  return true;
}

export function installPrograms() {
  process.env.PATH = [process.env.PATH, join(CONDA_PREFIX, "bin")].join(delimiter);
  const missing = PROGRAMS.filter((name) => !findProgram(name));
  if (missing.length === 0 || installWithApt(missing)) return;
  const conda = findProgram("micromamba", "mamba");
  if (conda) {
    const packages = PROGRAMS.map((name) => name.replace("sqlite3", "sqlite"));
    run(conda, ["create", "-qy", "-p", CONDA_PREFIX, "-c", "conda-forge", ...packages]);
  } else if (findProgram("apt-get") && findProgram("sudo")) {
    console.log(`The tests need ${missing.join(", ")}.`);
    run("sudo", ["apt-get", "install", "--no-install-recommends", ...missing]);
  } else {
    throw new Error(`The tests need ${missing.join(", ")}. Install them, or micromamba.`);
  }
}

/** Returns its full path, by which it has to be started. */
export function installSshd() {
  const places = ["/usr/sbin/sshd", join(root, ".cache/openssh/bin/sshd")];
  const conda = findProgram("micromamba", "mamba");
  if (!places.some(existsSync) && !installWithApt(["openssh-server"]) && conda) {
    run(conda, [
      "create",
      "-qy",
      "-p",
      join(root, ".cache/openssh"),
      "-c",
      "conda-forge",
      "openssh",
    ]);
  }
  const found = places.find(existsSync);
  if (!found) throw new Error("The tests need sshd. Install OpenSSH's server, or micromamba.");
  return found;
}

export function installMise() {
  if (existsSync(mise)) return;
  mkdirSync(MISE_PREFIX, { recursive: true });
  writeFileSync(join(MISE_PREFIX, "package.json"), "{}");
  const options = ["--ignore-scripts", "--loglevel=error"];
  run("npm", ["install", ...options, `${MISE_PACKAGE}@${MISE_VERSION}`], { cwd: MISE_PREFIX });
}
