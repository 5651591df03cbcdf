// Builds this platform's .vsix and command-line archive for others to install, in dist/release.
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as build from "./lib/build.mjs";
import { findProgram, outputOf, root, run } from "./lib/shell.mjs";

/** CentOS 7's. VS Code itself needs 2.28. */
const GLIBC = "2.17";

const { version } = JSON.parse(readFileSync(join(build.extension, "package.json"), "utf8"));
const [out, name] = [join(root, "dist/release"), `workbay-${version}-${build.platform}`];
const targetFolder = join(build.target, "portable");
const built = join(targetFolder, "release");
const tag = process.env.GITHUB_REF_TYPE === "tag" ? process.env.GITHUB_REF_NAME : `v${version}`;
if (tag !== `v${version}`) throw new Error(`The tag is ${tag}, and the version ${version}.`);

build.installPackages();
build.buildSidecar({ CARGO_TARGET_DIR: targetFolder, ...portability() });
if (outputOf(join(built, build.programName), ["--version"]).trim() !== `workbay ${version}`)
  throw new Error("Cargo.toml and extension/package.json have different versions.");
build.packageBuild(built, join(out, `${name}.vsix`));
if (process.platform === "linux") ["workbay", "workbay.node"].forEach(requirePortable);
packCommandLine();

/** @returns {NodeJS.ProcessEnv} What keeps the build from needing this machine's libraries. */
function portability() {
  if (process.platform === "win32") return { RUSTFLAGS: "-C target-feature=+crt-static" };
  if (process.platform !== "linux") return {};
  const [cpu, subdir] = process.arch === "arm64" ? ["aarch64", "aarch64"] : ["x86_64", "64"];
  const prefix = join(root, ".cache", `glibc-${GLIBC}`);
  const linker = join(prefix, "bin", `${cpu}-conda-linux-gnu-gcc`);
  if (!existsSync(linker)) {
    const conda = findProgram("micromamba", "mamba");
    if (!conda)
      throw new Error("A release is linked with conda-forge's old glibc. Install micromamba.");
    const packages = [`gcc_impl_linux-${subdir}`, `sysroot_linux-${subdir}=${GLIBC}`];
    run(conda, ["create", "-qy", "-p", prefix, "-c", "conda-forge", ...packages]);
    // It would have the program look for libraries in that folder, on every user's machine.
    rmSync(outputOf(linker, ["-print-file-name=specs"]).trim(), { force: true });
  }
  return { [`CARGO_TARGET_${cpu.toUpperCase()}_UNKNOWN_LINUX_GNU_LINKER`]: linker, CC: linker };
}

/** @param {string} file */
function requirePortable(file) {
  const headers = outputOf("objdump", ["-p", join(build.extension, "bin", file)]);
  const needed = [...headers.matchAll(/GLIBC_(\d+\.\d+)/g)].map((match) => match[1] ?? "");
  const newer = needed.filter((it) => it.localeCompare(GLIBC, "en", { numeric: true }) > 0);
  if (needed.length === 0 || newer.length > 0)
    throw new Error(`${file} needs glibc ${newer.join(", ") || "of no known version"}.`);
  if (/^\s*R(UN)?PATH/m.test(headers))
    throw new Error(`${file} looks for libraries in a folder of this machine.`);
}

function packCommandLine() {
  const folder = join(out, name);
  mkdirSync(folder, { recursive: true });
  copyFileSync(join(built, build.programName), join(folder, build.programName));
  copyFileSync(join(build.extension, "out/THIRD-PARTY.txt"), join(folder, "THIRD-PARTY.txt"));
  for (const file of ["LICENSE", "CHANGELOG.md"])
    copyFileSync(join(root, file), join(folder, file));
  // Git Bash's tar cannot write a zip, and Windows' own can.
  if (process.platform !== "win32") run("tar", ["-czf", `${name}.tar.gz`, name], { cwd: out });
  else
    run(`${process.env.SystemRoot}/System32/tar.exe`, ["-acf", `${name}.zip`, name], { cwd: out });
  rmSync(folder, { recursive: true });
}
