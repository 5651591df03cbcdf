import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { program } from "../../scripts/lib/build.mjs";

const IS_LINUX = process.platform === "linux";
const PATIENCE_MS = 60_000;

const WINDOWS_NEEDS = /^(SYSTEMROOT|PATHEXT|COMSPEC|TEMP|TMP|PROGRAMFILES)$/i;

export const CONDUCTOR = ".conductor/settings.toml";
export const OWN = ".workbay/settings.toml";

/** Answers on the port it is given with its workspace's name. */
export const SERVER = `require("http")
  .createServer((_, response) => response.end(process.env.WORKBAY_WORKSPACE_NAME ?? "bare"))
  .listen(+process.argv[2], "127.0.0.1", () => console.log("listening on", process.argv[2]));`;

/** Resolves to the first truthy result of `probe`. */
export async function until(probe) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await pause(15)) {
    const result = await probe();
    if (result) return result;
  }
  assert.fail(`never came true: ${probe}`);
}

export function write(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}

export const read = (...path) => fs.readFileSync(join(...path), "utf8");
export const exists = (...path) => fs.existsSync(join(...path));

/** The page on a port, or null if nothing answers. */
export const page = (port) =>
  fetch(`http://127.0.0.1:${port}/`, { headers: { connection: "close" } }).then(
    (response) => response.text(),
    () => null,
  );

export function isAlive(pid) {
  try {
    return IS_LINUX ? !/\) [ZX] /.test(read(`/proc/${pid}/stat`)) : process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** A private HOME and WORKBAY_HOME. When the test ends, nothing of it may still be running. */
export class Sandbox {
  cleanups = [];

  constructor(test, { env = {}, home = "workbay" } = {}) {
    this.dir = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "wb-")));
    this.home = join(this.dir, home);
    this.root = this.dir;
    const system = Object.entries(process.env).filter(([name]) => WINDOWS_NEEDS.test(name));
    this.env = {
      ...Object.fromEntries(system),
      USERPROFILE: join(this.dir, "home"),
      HOME: join(this.dir, "home"),
      WORKBAY_HOME: this.home,
      PATH: [dirname(program), dirname(process.execPath), process.env.PATH].join(delimiter),
      SHELL: "/bin/bash",
      LANG: "C.UTF-8",
      GIT_CONFIG_NOSYSTEM: "1",
      // Keeps secrets' keys out of the real keychain.
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.dir}/no-bus`,
      SANDBOX: this.dir,
      ...env,
    };
    write(this.env.HOME, { ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n" });
    test?.after(() => this.close());
  }

  git(folder, ...args) {
    const options = { cwd: folder, env: this.env, encoding: "utf8", stdio: "pipe" };
    return execFileSync("git", args, options).replace(/\n$/, "");
  }

  /** A shell command as the user would type it. */
  shell(folder, command) {
    const options = { cwd: folder, env: this.env, encoding: "utf8", stdio: "pipe" };
    return execFileSync("bash", ["-ec", command], options);
  }

  commit(folder, files, message = "Change") {
    write(folder, files);
    this.git(folder, "add", "-A");
    this.git(folder, "commit", "-q", "--allow-empty", "-m", message);
    return this.git(folder, "rev-parse", "HEAD");
  }

  /** Makes a repository, which later commands are run in. */
  repository(files = {}, { name = "app", init = [] } = {}) {
    this.root = join(this.dir, name);
    this.git(this.dir, "init", "-q", "-b", "main", ...init, this.root);
    const usual = {
      ".gitignore": ".env*\nnode_modules/\n*.db\n",
      "a.txt": "a\n",
      "server.cjs": SERVER,
    };
    this.commit(this.root, { ...usual, ...files }, "First");
    return this.root;
  }

  async trustedRepository(files, options) {
    this.repository(files, options);
    await this.json("trust", "--yes");
    return this.root;
  }

  /** Starts a program, and collects what it prints. */
  start(file, args, options = {}) {
    const child = spawn(file, args, {
      cwd: this.root,
      ...options,
      env: { ...this.env, ...options.env },
    });
    const started = { child, stdout: "", stderr: "" };
    child.stdout.on("data", (chunk) => (started.stdout += chunk));
    child.stderr.on("data", (chunk) => (started.stderr += chunk));
    started.done = new Promise((resolve) =>
      child.on("close", (code) => resolve({ ...started, code })),
    );
    started.sees = (pattern) => until(() => pattern.test(started.stdout));
    this.cleanups.push(() => child.kill("SIGKILL"));
    return started;
  }

  /** Runs a command line on a real terminal. */
  onTerminal(command) {
    const terminal = this.start("script", [
      "-qec",
      `stty rows 24 cols 80; ${command}`,
      "/dev/null",
    ]);
    terminal.type = (keys) => terminal.child.stdin.write(keys);
    return terminal;
  }

  run(args, options) {
    return this.start(program, args, options).done;
  }

  async json(...args) {
    const { code, stdout, stderr } = await this.run(["--json", ...args]);
    assert.equal(code, 0, `workbay ${args.join(" ")}\n${stdout}${stderr}`);
    return JSON.parse(stdout);
  }

  /** The JSON of a command that must exit with 1. */
  async failing(...args) {
    const { code, stdout } = await this.run(["--json", ...args]);
    assert.equal(code, 1, `workbay ${args.join(" ")}\n${stdout}`);
    return JSON.parse(stdout);
  }

  /** The error of a command that must be refused as `kind`. */
  async refused(kind, args, options) {
    const { code, stdout } = await this.run(["--json", ...args], options);
    const { error } = JSON.parse(stdout);
    assert.equal(error?.kind, kind, stdout);
    assert.equal(code, kind === "usage" ? 2 : 1);
    assert.ok(error.message && error.hint);
    return error;
  }

  status(name) {
    return this.json("-w", name, "status");
  }

  async logs(name, ...args) {
    return (await this.json("-w", name, "logs", ...args)).text;
  }

  /** Resolves when the run of `id` in the workspace satisfies `condition`. */
  runWhere(name, id, condition) {
    return until(async () => {
      const { runs, setup } = await this.status(name);
      return [...runs, setup].find((run) => run?.id === id && condition(run));
    });
  }

  /** A shell command that waits until `open()` is called, for holding a script at a known point. */
  gate(name = "gate") {
    const file = join(this.dir, name);
    const wait = `until [ -e ${file} ]; do sleep 0.02; done`;
    return { wait, open: () => fs.writeFileSync(file, ""), close: () => fs.rmSync(file) };
  }

  async killSidecar() {
    const { pid } = await this.json("sidecar", "status");
    process.kill(pid, "SIGKILL");
    await until(() => !isAlive(pid));
  }

  /** Every process whose environment or folder is in the sandbox. Only Linux tells. */
  processes() {
    if (!IS_LINUX) return [];
    const describe = (pid) => {
      try {
        const place = read(`/proc/${pid}/environ`) + fs.readlinkSync(`/proc/${pid}/cwd`);
        return place.includes(this.dir)
          ? [{ pid: +pid, command: read(`/proc/${pid}/cmdline`) }]
          : [];
      } catch {
        return [];
      }
    };
    return fs
      .readdirSync("/proc")
      .filter((name) => /^\d+$/.test(name))
      .flatMap(describe);
  }

  /** All but the sidecar, and the git that it runs in the background. */
  runningPids() {
    return this.processes().flatMap(({ pid, command }) =>
      /sidecar|^\S*\bgit\0/.test(command) ? [] : [pid],
    );
  }

  async close() {
    for (const cleanup of this.cleanups.splice(0).reverse()) await cleanup();
    await this.run(["sidecar", "stop"], { cwd: this.dir });
    try {
      await until(() => this.processes().length === 0);
    } catch {
      const left = this.processes();
      for (const { pid } of left) process.kill(pid, "SIGKILL");
      assert.deepEqual(left, [], "processes were left behind");
    } finally {
      this.unmount?.();
      fs.rmSync(this.dir, { recursive: true, force: true, maxRetries: 10 });
    }
  }
}
