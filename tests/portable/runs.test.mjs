// For every system, so each script is one call of Node.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exists, isAlive, OWN, page, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { script, visit } from "../support/servers.mjs";

const IS_WINDOWS = process.platform === "win32";
const IS_WINE = IS_WINDOWS && "WINEPREFIX" in process.env;
const FILES = {
  "serve.cjs": `process.argv[2] = process.env.WORKBAY_PORT;
    require("fs").writeFileSync(process.env.SANDBOX + "/server", String(process.pid));
    require("./server.cjs")`,
  // Leaves a server that is nobody's child, in a session of its own.
  "leave.cjs": `require("child_process").spawn(process.execPath, ["serve.cjs"], { detached: true, stdio: "ignore" }).unref()`,
  "escape.cjs": `require("child_process").spawnSync(process.execPath, ["leave.cjs"]); setInterval(() => {}, 1000)`,
  "fail.cjs": `console.log("boom", process.argv[2]); process.exitCode = 3`,
};

function sandbox(t, settings) {
  const box = new Sandbox(t);
  // Wine has no working ConPTY.
  if (IS_WINE) write(box.home, { "config.toml": "terminals = false" });
  box.repository({ ...FILES, [OWN]: settings });
  return box;
}

const serverPid = (box) => until(() => exists(box.dir, "server") && +read(box.dir, "server"));

const skip = IS_WINE && "Wine does not tell who listens on a port, and Node cannot connect there";
test("a server that has left its parent is found and previewed", { skip }, async (t) => {
  const box = sandbox(t, script("dev", "node escape.cjs"));
  const { url, ports } = await box.json("run", "--wait");
  assert.equal(await visit(url), "200 root");
  await box.json("stop");
  assert.equal(await page(ports[0]), null);
});

test("a server that has left its parent is counted and stopped", async (t) => {
  const box = sandbox(t, script("dev", "node escape.cjs"));
  await box.json("run");
  const pid = await serverPid(box);
  assert.ok((await box.json("ps"))[0].processes >= 2);
  await box.json("stop");
  assert.ok(!isAlive(pid));
});

test("a failure gives its code and output, with no terminal attached and quotes intact", async (t) => {
  const box = sandbox(t, script("dev", `node fail.cjs 'a  b\\c'`));
  const { exit } = await box.failing("run", "--wait");
  assert.equal(exit.code, 3);
  assert.ok(exit.logTail.includes("boom a  b\\c"), exit.logTail);
});

test("a killed sidecar leaves no server behind", async (t) => {
  const box = sandbox(t, script("dev", "node escape.cjs"));
  await box.json("run");
  const pid = await serverPid(box);
  await box.killSidecar();
  assert.equal((await box.status("root")).runs[0].exit.reason, "sidecar-lost");
  await until(() => !isAlive(pid));
});

test("archive ends what setup left, follows no link, and restore brings back a deep path", async (t) => {
  const box = sandbox(t, `scripts.setup = "node leave.cjs"`);
  const deep = `${"a-long-folder-name/".repeat(15)}file`;
  box.git(box.root, "config", "core.longpaths", "true");
  box.commit(box.root, { [deep]: "deep", ".gitignore": "node_modules\n.env" });
  box.git(box.root, "config", "--unset", "core.longpaths");
  write(box.dir, { "shared/sentinel": "", "app/.env": "A=1" });
  await box.json("trust", "--yes");
  const { path } = await box.json("new", "one", "--wait");
  const pid = await serverPid(box);
  write(path, { "a.txt": "edited" });
  fs.symlinkSync(join(box.dir, "shared"), join(path, "node_modules"), "junction");

  await box.json("archive", "one");
  assert.deepEqual([isAlive(pid), exists(path)], [false, false]);
  await box.json("settings", "set", "scripts.setup.enabled", "false");
  await box.json("restore", "one");
  assert.deepEqual(
    [deep, "a.txt", ".env"].map((name) => read(path, name)),
    ["deep", "edited", "A=1"],
  );
  await box.json("archive", "one");
  await box.json("delete", "one", "--yes");
  assert.ok(exists(box.dir, "shared/sentinel"));
});

test("a repository is one under every spelling of its path", async (t) => {
  const box = sandbox(t, "");
  const spellings = [box.root, join(box.root, "..", "app"), `${box.root}/`];
  if (IS_WINDOWS)
    spellings.push(
      box.root.toUpperCase(),
      box.root.toLowerCase(),
      `\\\\?\\${box.root}`,
      box.root.replaceAll("\\", "/"),
    );
  const seen = new Set();
  for (const dir of spellings) seen.add((await box.json("-C", dir, "status")).id);
  assert.equal(seen.size, 1);
});

test("scripts get this system's shell, and `exec` the workspace's variables", async (t) => {
  const box = sandbox(t, "");
  write(box.dir, { "System32/bash.exe": "WSL's launcher" });
  if (IS_WINDOWS) box.env.PATH = `${join(box.dir, "System32")};${box.env.PATH}`;
  delete box.env.SHELL;
  const expected = { darwin: /zsh$/, linux: /bash$/, win32: /\\bin\\bash\.exe$/ }[process.platform];
  assert.match((await box.json("doctor")).shell, expected);
  const { stdout } = await box.run(["exec", "node", "-p", "process.env.WORKBAY_WORKSPACE_NAME"]);
  assert.equal(stdout.trim(), "root");
});
