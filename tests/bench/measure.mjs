import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { Sandbox } from "../support/sandbox.mjs";

export const rows = [];

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const figure = (value) =>
  value >= 100 ? Math.round(value).toLocaleString("en") : value.toPrecision(value < 1 ? 2 : 3);

function add(...cells) {
  rows.push(`| ${cells.join(" | ")} |`);
  console.error(rows.at(-1));
}

/** `target` is how many times better Workbay is meant to be. */
export function report(job, ours, peerName, peers, target) {
  const ratio = median(peers) / median(ours);
  const verdict = target ? `${target}${ratio < target ? ", **missed**" : ""}` : "";
  const times = Number.isFinite(ratio) ? figure(ratio) : "all";
  add(job, figure(median(ours)), peerName, figure(median(peers)), times, verdict);
}

/** For what has no peer. `limit` is what it is meant to stay under. */
export function reportAlone(job, ours, limit) {
  const verdict = limit ? `under ${limit}${median(ours) >= limit ? ", **missed**" : ""}` : "";
  add(job, figure(median(ours)), "", "", "", verdict);
}

/** By a shell, as Node would add some milliseconds of its own to starting a program. */
export function timeInShell(box, ...command) {
  const timing = `began=$EPOCHREALTIME; "$@" >/dev/null || exit; echo $began $EPOCHREALTIME`;
  const options = { cwd: box.root, env: box.env, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync("bash", ["-c", timing, "bash", ...command], options);
  assert.equal(status, 0, `${command.join(" ")}\n${stderr}`);
  const [began, ended] = stdout.split(" ").map((seconds) => seconds * 1000);
  return { began, ended };
}

export function time(box, ...command) {
  const { began, ended } = timeInShell(box, ...command);
  return ended - began;
}

export async function timeCall(call) {
  const began = performance.now();
  await call();
  return performance.now() - began;
}

/** Neither side should pay for writing out what the other has left in the page cache. */
export const settle = () => spawnSync("sync");

/** Each side takes its turn in every round, and gives its time. Returns each side's times. */
export async function inTurns(rounds, sides) {
  const times = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, side] of Object.entries(sides)) times[name].push(await side(round));
  }
  return times;
}

export async function inSandbox(work, env = {}) {
  const box = new Sandbox(null, { env });
  try {
    box.git(box.dir, "config", "--global", "gc.auto", "0");
    await work(box);
  } finally {
    await box.close();
  }
}
