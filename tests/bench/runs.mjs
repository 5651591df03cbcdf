// Run, Stop, idling and the proxy.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { program } from "../../scripts/lib/build.mjs";
import { pitchfork } from "../../scripts/lib/peers.mjs";
import { connectAddon } from "../support/addon.mjs";
import { OWN, page, read, until } from "../support/sandbox.mjs";
import { script, SERVE } from "../support/servers.mjs";
import { inSandbox, inTurns, report, time, timeCall, timeInShell } from "./measure.mjs";
import { startPitchfork } from "./pitchfork.mjs";

const IDLE_RUNS = 20;
/** Workbay follows a run's ports for its first minute. */
const IDLE_AFTER_MS = 65_000;
const IDLE_FOR_MS = 20_000;

export async function runs() {
  for (const part of [firstInstruction, stop, proxy, idle]) await inSandbox(part);
}

async function firstInstruction(box) {
  const command = "echo $EPOCHREALTIME > $SANDBOX/began; exec sleep 60";
  const root = await box.trustedRepository({ [OWN]: script("dev", command) });
  const place = { dir: root, workspace: (await box.status("root")).id };
  const [connection, peersRun] = [await connectAddon(box), startPitchfork(box)];
  box.cleanups.push(() => connection.close());
  const inShell = (...command) => timeInShell(box, ...command).began;
  const byAddon = async () => {
    const asked = performance.timeOrigin + performance.now();
    await connection.call("run/start", { place, restart: false });
    return asked;
  };
  const untilBegun = (start, end) => async () => {
    fs.writeFileSync(join(box.dir, "began"), "");
    const asked = await start();
    const began = await until(() => read(box.dir, "began"));
    await end();
    return Number(began) * 1000 - asked;
  };
  const stopOurs = () => connection.call("run/stop", { place, all: true });
  const { cli, addon, peer } = await inTurns(41, {
    cli: untilBegun(() => inShell(program, "run"), stopOurs),
    addon: untilBegun(byAddon, stopOurs),
    peer: untilBegun(
      () => inShell(...peersRun("dev", command)),
      () => inShell(pitchfork, "stop", "dev"),
    ),
  });
  report("Run to the script's first instruction", cli, "pitchfork", peer, 2);
  report("… from the editor's addon", addon, "pitchfork", peer, 2);
}

async function stop(box) {
  await box.trustedRepository({ [OWN]: script("dev", SERVE) });
  const [{ ports }, peersRun] = [await box.json("run", "--wait"), startPitchfork(box)];
  const stopping =
    (start, ...end) =>
    async () => {
      time(box, ...start);
      await until(() => page(ports[0]));
      const elapsed = time(box, ...end);
      assert.equal(await page(ports[0]), null);
      return elapsed;
    };
  const { ours, peer } = await inTurns(21, {
    ours: stopping([program, "run", "--wait"], program, "stop"),
    peer: stopping(peersRun("dev", `node server.cjs ${ports[0]}`), pitchfork, "stop", "dev"),
  });
  report("Stop a well-behaved server", ours, "pitchfork", peer, 2);
}

async function proxy(box) {
  await box.trustedRepository({ [OWN]: script("dev", SERVE) });
  const { url, directUrl } = await box.json("run", "--wait");
  const agent = new Agent({ keepAlive: true });
  const thousand =
    ({ host, port }) =>
    () =>
      timeCall(async () => {
        for (let count = 0; count < 1000; count++) {
          const [answer] = await once(
            get({ host: "127.0.0.1", port, headers: { host }, agent }),
            "response",
          );
          assert.equal(await text(answer), "root");
        }
      });
  const sides = { ours: thousand(new URL(url)), peer: thousand(new URL(directUrl)) };
  const { ours, peer } = await inTurns(7, sides);
  agent.destroy();
  report("1,000 requests through the proxy", ours, "no proxy", peer);
}

async function idle(box) {
  const ids = Array.from({ length: IDLE_RUNS }, (_, index) => `run${index}`);
  const server = "exec node server.cjs 0";
  await box.trustedRepository({ [OWN]: ids.map((id) => script(id, server)).join("") });
  const peersRun = startPitchfork(box);
  for (const id of ids) {
    await box.json("run", id, "--wait");
    time(box, ...peersRun(id, server));
  }
  await pause(IDLE_AFTER_MS);
  const all = box.processes();
  assert.equal(all.filter(({ command }) => command.startsWith("node\0")).length, 2 * IDLE_RUNS);
  const sum = (name, measure) =>
    all
      .filter(({ pid }) => fs.readlinkSync(`/proc/${pid}/exe`).endsWith(`/${name}`))
      .reduce((total, { pid }) => total + measure(pid), 0);
  const nanoseconds = (pid) =>
    fs
      .readdirSync(`/proc/${pid}/task`)
      .reduce((total, task) => total + parseInt(read(`/proc/${pid}/task/${task}/schedstat`)), 0);
  const mebibytes = (pid) => /Pss: +(\d+)/.exec(read(`/proc/${pid}/smaps_rollup`))[1] / 1024;
  const both = (measure) => ["workbay", "pitchfork"].map((name) => sum(name, measure));

  const before = both(nanoseconds);
  await pause(IDLE_FOR_MS);
  const cpu = both(nanoseconds).map(
    (now, side) => Math.max(0, now - before[side]) / IDLE_FOR_MS / 1e4,
  );
  const memory = both(mebibytes);
  report(`Idle with ${IDLE_RUNS} runs, in MiB of PSS`, [memory[0]], "pitchfork", [memory[1]], 2);
  report("… in % of a core", [cpu[0]], "pitchfork", [cpu[1]], 10);
}
