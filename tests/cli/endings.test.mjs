import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { exists, isAlive, OWN, page, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { script, SERVE, stranger } from "../support/servers.mjs";

const parentOf = (pid) => +/PPid:\s*(\d+)/.exec(read(`/proc/${pid}/status`))[1];

/** The start of a command that runs a program in 64 MB, if this user can have that. */
function inLittleMemory(box) {
  const own = /^\d+:memory:(.*)/m.exec(read("/proc/self/cgroup"))?.[1];
  const v2 = /^0::(.*)/m.exec(read("/proc/self/cgroup"))?.[1] ?? "/";
  const parent = own ? join("/sys/fs/cgroup/memory", own) : join("/sys/fs/cgroup", dirname(v2));
  const group = join(parent, basename(box.dir));
  try {
    fs.mkdirSync(group);
    box.unmount = () => fs.rmdirSync(group);
    fs.writeFileSync(join(group, own ? "memory.limit_in_bytes" : "memory.max"), "64M");
    const [swap, none] = own ? ["memory.swappiness", "0"] : ["memory.swap.max", "0"];
    if (exists(group, swap)) fs.writeFileSync(join(group, swap), none);
    return `sh -c 'echo $$ > ${group}/cgroup.procs && exec "$@"' -`;
  } catch {
    const scope = "systemd-run --user --scope -q -p MemoryMax=64M -p MemorySwapMax=0";
    Object.assign(box.env, { XDG_RUNTIME_DIR: process.env.XDG_RUNTIME_DIR });
    return spawnSync("sh", ["-c", `${scope} true`]).status === 0 && scope;
  }
}

test("a real out-of-memory kill is told apart from another SIGKILL", async (t) => {
  const box = new Sandbox(t);
  const limit = inLittleMemory(box);
  if (!limit) return t.skip("this user cannot make a memory cgroup");
  const eat = `node -e "for (const all = []; ; ) all.push(Buffer.alloc(1e7, 1))"`;
  box.repository({
    [OWN]:
      script("dev", SERVE) +
      script("direct", `${limit} ${eat}`) +
      script("wrapped", `${limit} ${eat}; exit $?`) +
      script(
        "heap",
        `ulimit -c 0; node --max-old-space-size=16 -e "for (const all = []; ; ) all.push({})"`,
      ),
  });
  const { pid } = await box.json("run", "dev", "--wait");
  for (const id of ["direct", "wrapped", "heap"]) {
    const { exit, summary } = await box.failing("run", id, "--wait");
    assert.deepEqual([exit.reason, summary], ["out-of-memory", "ran out of memory"], id);
  }
  process.kill(pid, "SIGKILL");
  const { exit, summary } = await box.runWhere("root", "dev", (run) => run.exit);
  assert.deepEqual([exit.reason, exit.signal, summary], ["signal", 9, "killed by SIGKILL"]);
});

test("a crash report's tail is bounded, and has no secrets", async (t) => {
  const box = new Sandbox(t, { env: { GITHUB_TOKEN: "from-the-login" } });
  const command = String.raw`seq 100000; head -c 100000 /dev/zero | tr '\0' x; echo; cut -d= -f2 .env; echo $GITHUB_TOKEN; kill -SEGV $$`;
  write(box.repository({ [OWN]: script("dev", `ulimit -c 0; ${command}`) }), {
    ".env": "DB_PASSWORD=from-a-file\r\n",
  });
  const { exit, summary } = await box.failing("run", "--wait");
  assert.equal(summary, "killed by SIGSEGV");
  assert.match(exit.logTail, /x\n\[redacted\]\n\[redacted\]\n$/);
  assert.ok(exit.logTail.length <= 4096);
});

test("`&` jobs, which ignore SIGINT, get SIGTERM once their shell has gone", async (t) => {
  const box = new Sandbox(t);
  const job = "(trap 'touch ended; exit' TERM; touch began; sleep 600 & wait)";
  box.repository({ [OWN]: script("dev", `${job} & wait`, "stop_timeout = 600") });
  await box.json("run");
  await until(() => exists(box.root, "began"));
  await box.json("stop");
  assert.deepEqual([exists(box.root, "ended"), box.runningPids()], [true, []]);
});

for (const withSidecar of [false, true]) {
  test(`what survives a killed keeper${withSidecar ? " and sidecar" : ""} is stopped, and nothing else`, async (t) => {
    const box = new Sandbox(t);
    const bare = withSidecar ? "env -i" : "";
    const hidden = `(${bare} setsid $(command -v node) server.cjs $WORKBAY_PORT &)`;
    box.repository({
      [OWN]: script("dev", `trap '' HUP INT; setsid sleep 600 & ${hidden}; sleep 600`),
    });
    const { pid, ports } = await box.json("run", "--wait");
    const bystander = await stranger(box, ports[0] + 1);
    const keeper = parentOf(pid);
    if (withSidecar) {
      const sidecar = parentOf(keeper);
      for (const signal of ["SIGSTOP", "SIGKILL"])
        for (const it of [sidecar, keeper]) process.kill(it, signal);
      await until(() => !isAlive(sidecar));
      // The record now names the bystander's id, as if that had been given out again.
      const { id } = Object.values(JSON.parse(read(box.home, "state.json")).workspaces)[0];
      const known = JSON.parse(read(box.home, "logs", id, "processes.json"));
      known.push({ ...known[0], pid: bystander.child.pid, started: 1 });
      write(box.home, { [`logs/${id}/processes.json`]: JSON.stringify(known) });
    } else {
      process.kill(keeper, "SIGKILL");
    }
    const { exit } = await box.runWhere("root", "dev", (run) => run.exit);
    assert.equal(exit.reason, withSidecar ? "sidecar-lost" : "signal");
    assert.deepEqual(
      [await page(ports[0]), box.runningPids(), bystander.stdout],
      [null, [bystander.child.pid], "up\n"],
    );
  });
}

test("restart touches only its own workspace's copy of a command", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", SERVE) });
  const { path } = await box.json("new", "one");
  const [root, one] = [
    await box.json("run", "--wait"),
    await box.json("-C", path, "run", "--wait"),
  ];
  await box.json("-C", path, "restart", "--wait");
  assert.deepEqual([isAlive(root.pid), isAlive(one.pid)], [true, false]);
});

test("`ps` adds up the memory and CPU of all of a run's processes", async (t) => {
  const box = new Sandbox(t);
  const hold = `node -e "globalThis.held = Buffer.alloc(2e8, 1); require('./server.cjs')" x $WORKBAY_PORT`;
  box.repository({
    [OWN]: script("busy", `(setsid ${hold} &); while :; do :; done`) + script("idle", "sleep 600"),
  });
  assert.deepEqual(await box.json("ps"), []);
  await box.json("run", "idle");
  await box.json("run", "busy", "--wait");
  const [busy, idle] = await box.json("ps");
  assert.deepEqual(
    [busy.name, busy.processes, idle.processes, idle.cpuPercent],
    ["app/root", 2, 1, 0],
  );
  assert.ok(busy.memoryBytes > 2e8 && busy.cpuPercent > 0 && idle.memoryBytes < 2e7);
});
