import assert from "node:assert/strict";
import fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import * as rpc from "vscode-languageserver-protocol/node";
import { program } from "../../scripts/lib/build.mjs";
import { openEditor } from "../support/editor.mjs";
import { isAlive, OWN, page, Sandbox, until, write } from "../support/sandbox.mjs";
import { script } from "../support/servers.mjs";

/** Stands in for a busy sidecar of a release that speaks another protocol. */
function sidecarOfAnotherProtocol(box) {
  const [asked, sockets] = [[], []];
  const server = createServer((socket) => {
    sockets.push(socket.on("error", () => {}));
    const connection = rpc.createProtocolConnection(socket, socket);
    const experimental = { protocol: 0, version: "0.0.1", built: 1 };
    connection.onRequest("initialize", () => ({ capabilities: { experimental } }));
    connection.onRequest("sidecar/stop", ({ onlyIfIdle }) => {
      asked.push(onlyIfIdle);
      if (!onlyIfIdle) setImmediate(end);
      return !onlyIfIdle;
    });
    connection.listen();
  }).listen(join(box.home, "run/sidecar.sock"));
  const end = () => [server.close(), sockets.forEach((socket) => socket.destroy())];
  box.cleanups.push(end);
  return asked;
}

test("an upgrade keeps the runs of the older sidecar, whose program it has removed", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", "node server.cjs $WORKBAY_PORT") });
  const older = join(box.dir, "older");
  fs.copyFileSync(program, older);
  fs.utimesSync(older, 1, 1);
  const { pid, ports } = JSON.parse(
    (await box.start(older, ["run", "--wait", "--json"]).done).stdout,
  );
  fs.rmSync(older);

  const window = await openEditor(box);
  await window.terminal("listening on").waitFor();
  assert.ok(isAlive(pid));
  await window.command("Workbay: Restart");
  await until(async () => !isAlive(pid) && (await page(ports[0])) === "root");

  // And a sidecar that is lost is replaced, with no command to prompt it.
  await box.killSidecar();
  await window.notification("dev stopped when").getByRole("button", { name: "Run Again" }).click();
  await window.status("url").waitFor();
});

test("a setup that is lost with the sidecar shows as failed", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({ [OWN]: `scripts.setup = "test -e $SANDBOX/quick || sleep 600"` });
  const { path } = await box.json("new", "one");
  const window = await (await openEditor(box)).open(path);
  await window.status("setup", "Setting up").waitFor();
  await box.killSidecar();
  await window.status("setup", "Setup failed").waitFor();
  write(box.dir, { quick: "" });
  await window.notification("Setup of one").getByRole("button", { name: "Run Again" }).click();
  await window.status("setup").waitFor({ state: "hidden" });
});

test("a busy sidecar of another protocol is stopped only when the user says so", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", "true") });
  await box.json("sidecar", "stop");
  const asked = sidecarOfAnotherProtocol(box);
  const window = await openEditor(box);
  await window.showSidebar();
  await window.status("link", "upgrade waiting").waitFor();
  await window.screenshot("upgrade-waiting");
  await window.welcome("Stop Them and Upgrade…").click();
  assert.deepEqual([...new Set(asked)], [true]);
  await window.dialog().getByRole("button", { name: "Stop Them" }).click();
  await window.status("run", "Run dev").waitFor();
  assert.ok(asked.includes(false));
});
