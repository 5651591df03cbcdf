// How many round trips a command takes, over links that are made slow.
import assert from "node:assert/strict";
import { startHost } from "../support/host.mjs";
import { OWN } from "../support/sandbox.mjs";
import { script } from "../support/servers.mjs";
import { inSandbox, inTurns, reportAlone, timeCall } from "./measure.mjs";

const ROUND_TRIP_MS = 200;
const NAMES = ["a", "b", "c", "d", "e"];

export const hosts = () =>
  inSandbox(async (box) => {
    let delay = 0;
    for (const name of NAMES) await startHost(box, name, () => delay);
    await box.trustedRepository({ [OWN]: script("dev", "exec sleep 600") });
    for (const name of NAMES) {
      await box.json("host", "add", name, name);
      await box.json("new", `on-${name}`, "--on", name);
    }
    delay = ROUND_TRIP_MS / 2;
    const trips = async (call) => (await timeCall(call)) / ROUND_TRIP_MS;
    const { run, list } = await inTurns(7, {
      run: () =>
        trips(async () => assert.equal((await box.json("-w", "on-a", "run")).status, "running")),
      stop: () => box.json("-w", "on-a", "stop"),
      list: () =>
        trips(async () => assert.ok((await box.json("list")).every(({ changes }) => changes))),
    });
    reportAlone(`Run on a host, in round trips of ${ROUND_TRIP_MS} ms`, run, 1.5);
    reportAlone("… a list with changes, across five hosts", list, 1.5);
  });
