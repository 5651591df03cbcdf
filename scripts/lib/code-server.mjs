// A real VS Code that runs in a browser, for `npm start` and the editor tests.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, root, run } from "./shell.mjs";

const CONDA_PACKAGE = "code-server=4.114.0";
// The last release that runs on Node 20. Its VS Code, 1.100, is the oldest that Workbay supports.
const NPM_PACKAGE = "code-server@4.100.3";
// Search and Quick Open need it. VS Code's older copy of this package would download its program.
const RIPGREP = `@vscode/ripgrep-${process.platform}-${process.arch}`;

const conda = findProgram("micromamba", "mamba");
export const isOldest = !conda;

/**
 * Installs it under `.cache` the first time, and returns the command that starts it.
 * @returns {[node: string, entry: string]}
 */
export function installCodeServer() {
  const folder = join(root, ".cache", conda ? "code-server-conda" : "code-server-npm");
  const done = join(folder, "installed");
  if (!existsSync(done)) {
    console.log("Installing code-server, once…");
    rmSync(folder, { recursive: true, force: true });
    if (conda) run(conda, ["create", "-qy", "-p", folder, "-c", "conda-forge", CONDA_PACKAGE]);
    else installFromNpm(folder);
    writeFileSync(done, "");
  }
  const node = conda ? join(folder, "bin/node") : process.execPath;
  return [node, join(folder, conda ? "share" : "node_modules", "code-server/out/node/entry.js")];
}

/**
 * Its own install script insists on one Node version and downloads binaries from outside npm, so
 * the native modules that it needs are built here. That takes a C++ compiler, make and Python.
 * @param {string} folder
 */
function installFromNpm(folder) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), "{}");
  /** @type {(cwd: string, ...packages: string[]) => void} */
  const install = (cwd, ...packages) =>
    run("npm", ["install", "--omit=dev", "--ignore-scripts", "--loglevel=error", ...packages], {
      cwd,
    });
  const vscode = join(folder, "node_modules/code-server/lib/vscode");
  install(folder, NPM_PACKAGE, "node-gyp@11", `${RIPGREP}@1.18.0`);
  install(vscode);
  install(join(vscode, "extensions"));

  const prefix = join(process.execPath, "../..");
  const headers = existsSync(join(prefix, "include/node")) ? [`--nodedir=${prefix}`] : [];
  /** @type {(builder: string, cwd: string) => void} */
  const build = (builder, cwd) =>
    run(join(folder, "node_modules/.bin", builder), ["rebuild", "--silent", ...headers], { cwd });
  build("node-pre-gyp", join(folder, "node_modules/argon2"));
  for (const name of ["node-pty", "@vscode/spdlog", "native-watchdog"]) {
    build("node-gyp", join(vscode, "node_modules", name));
  }
  symlinkSync("node_modules", join(vscode, "node_modules.asar"));
  const ripgrep = join(folder, "node_modules", RIPGREP, "bin");
  symlinkSync(ripgrep, join(vscode, "node_modules/@vscode/ripgrep/bin"));
}

const QUIET_SETTINGS = {
  "security.workspace.trust.enabled": false,
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.enableExperiments": false,
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "typescript.disableAutomaticTypeAcquisition": true,
};

/**
 * Makes a VS Code profile in `folder`, and returns the arguments that select it.
 * @param {string} folder
 * @param {object} settings
 */
export function makeProfile(folder, settings) {
  mkdirSync(join(folder, "User"), { recursive: true });
  const text = JSON.stringify({ ...QUIET_SETTINGS, ...settings }, null, 2);
  writeFileSync(join(folder, "User/settings.json"), text);
  return ["--user-data-dir", folder, "--extensions-dir", join(folder, "extensions")];
}

/**
 * Starts it on loopback with `vsix` installed, in a process group of its own.
 * @param {{ vsix: string, profile: string, settings: object, env: NodeJS.ProcessEnv }} options
 * @returns {Promise<{ url: string, stop: () => Promise<void> }>}
 */
export async function startCodeServer({ vsix, profile, settings, env }) {
  const [node, entry] = installCodeServer();
  const args = [entry, ...makeProfile(profile, settings), "--config", join(profile, "config.yaml")];
  args.push("--disable-telemetry", "--disable-update-check");
  env = { ...env, EXTENSIONS_GALLERY: "{}" };
  run(node, [...args, "--install-extension", vsix, "--force"], {
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });

  args.push("--auth=none", "--bind-addr=127.0.0.1:0");
  if (!("security.workspace.trust.enabled" in settings)) args.push("--disable-workspace-trust");
  args.push("--disable-getting-started-override");
  const server = spawn(node, args, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
  const exited = new Promise((resolve) => server.once("exit", resolve));
  const stop = async () => {
    if (server.pid && server.exitCode === null) process.kill(-server.pid, "SIGKILL");
    await exited;
  };
  return new Promise((resolve, reject) => {
    let output = "";
    server.stdout.on("data", (chunk) => {
      output = (output + String(chunk)).slice(-4000);
      const url = /listening on (http:\S+)\s/.exec(output)?.[1];
      if (url) resolve({ url, stop });
    });
    void exited.then(() => reject(new Error(`code-server exited:\n${output}`)));
  });
}
