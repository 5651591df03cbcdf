import assert from "node:assert/strict";
import fs from "node:fs";
import { availableParallelism } from "node:os";
import { test } from "node:test";
import { program } from "../../scripts/lib/build.mjs";
import { connectAddon } from "../support/addon.mjs";
import { exists, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { script, visit } from "../support/servers.mjs";

const megabytes = (pid, field) =>
  new RegExp(`${field}:\\s*(\\d+)`).exec(read(`/proc/${pid}/status`))[1] / 1000;
const descriptors = (pid) => fs.readdirSync(`/proc/${pid}/fd`);

for (const [what, command] of Object.entries({
  "a gigabyte": `yes ${"x".repeat(90)} | head -c 1000000000`,
  "one endless line": String.raw`tr '\0' x < /dev/zero | head -c 200000000`,
  "an unfinished escape": String.raw`printf '\e]0;'; tr '\0' x < /dev/zero | head -c 200000000`,
})) {
  test(`${what} fills neither memory nor disk, and Stop works amid the flood`, async (t) => {
    const box = new Sandbox(t);
    box.repository({ [OWN]: script("dev", `${command}; touch done; yes`, "ready_timeout = 600") });
    await box.json("run");
    box.start(program, ["attach"]).child.stdout.pause();
    await new Promise((resolve) => {
      const watcher = fs.watch(
        box.root,
        () => exists(box.root, "done") && resolve(watcher.close()),
      );
    });
    assert.equal((await box.json("stop"))[0].status, "stopped");
    const peak = megabytes((await box.json("sidecar", "status")).pid, "VmHWM");
    assert.ok(peak < 80, `${peak} MB`);
    assert.ok(parseInt(box.shell(box.home, "du -sm logs")) <= 9);
  });
}

test("reattaching redraws a full-screen program and its modes, and types nothing", async (t) => {
  const box = new Sandbox(t);
  const draw = String.raw`printf '\e[6n\e[?1049h\e[?2004h'; seq 300000; printf '\e[H\e[31mtop'`;
  box.repository({
    [OWN]: script("dev", `${draw}; read -r typed; echo "[$typed]" > typed`, `ready.log = "top"`),
  });
  await box.json("run", "--wait");
  const terminal = box.onTerminal("workbay attach");
  await until(() => terminal.stdout.includes("\x1b[?2004h"));
  for (const part of ["\x1b[?1049h", "\x1b[31mtop"]) assert.ok(terminal.stdout.includes(part));
  assert.ok(!terminal.stdout.includes("\x1b[6n"));
  terminal.type("mine\n");
  await terminal.done;
  assert.equal(read(box.root, "typed"), "[mine]\n");
});

test("a script that asks where the cursor is gets an answer with no terminal attached", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    [OWN]: script("dev", String.raw`printf 'ab\e[6n'; read -rsd R at; echo "$at" > at`),
  });
  await box.json("run", "--wait");
  assert.equal(read(box.root, "at"), "\x1b[1;3\n");
});

test("a soak: 50 workspaces running and 1,000 starts and stops grow nothing", async (t) => {
  const box = new Sandbox(t);
  const tree = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`src/${n}/a`, ""]));
  write(box.repository({ ...tree, [OWN]: script("dev", "sleep 600 & exec sleep 600") }), {
    "node_modules/a/b": "",
  });
  const names = Array.from({ length: 50 }, (_, n) => `w${n}`);
  for (const name of names) await box.json("new", name);
  const { url } = await box.json("-w", "w0", "open");
  const [{ pid }, connection] = [await box.json("sidecar", "status"), await connectAddon(box)];
  const cycle = async (rounds) => {
    for (let round = 0; round < rounds; round++) {
      const place = (workspace) => ({ dir: box.root, workspace });
      await Promise.all(
        names.map((it) => connection.call("run/start", { place: place(it), restart: true })),
      );
      await visit(url);
    }
    await until(() => box.runningPids().length === 3 * names.length);
  };
  // Threads come with a burst of calls, and go with their memory some seconds after it.
  const atRest = async () => {
    const stop = (workspace) =>
      connection.call("run/stop", { place: { dir: box.root, workspace }, all: true });
    await Promise.all(names.map(stop));
    await until(() => fs.readdirSync(`/proc/${pid}/task`).length <= availableParallelism() + 4);
    await box.json("-w", "w0", "restart");
    await box.json("-w", "w0", "stop");
  };
  await cycle(4);
  const files = descriptors(pid).length;
  await atRest();
  const memory = megabytes(pid, "RssAnon");
  await cycle(20);
  await until(() => descriptors(pid).length <= files);
  await atRest();
  await until(() => megabytes(pid, "RssAnon") < memory + 4);
  t.diagnostic(`${files} descriptors; ${memory} MB, then ${megabytes(pid, "RssAnon")}`);
  await cycle(1);
  assert.equal(box.shell(box.home, "find logs -mindepth 2 -name '*.log' | wc -l"), "50\n");

  // Watches go by workspaces, not by their folders.
  const watches = box.shell(
    "/",
    `cat /proc/${pid}/fdinfo/* 2>/dev/null | grep -c '^inotify wd' || :`,
  );
  assert.ok(watches > 0 && watches < 6 * names.length, watches);
  await connection.close();
  await box.json("sidecar", "stop");
  assert.deepEqual(box.runningPids(), []);
});
