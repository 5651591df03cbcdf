import assert from "node:assert/strict";
import { test } from "node:test";
import { script, SERVE, stranger } from "../support/servers.mjs";
import {
  CONDUCTOR,
  exists,
  isAlive,
  OWN,
  page,
  read,
  Sandbox,
  until,
} from "../support/sandbox.mjs";

test("a run takes typing, follows the terminal's size, and hears Ctrl-C", async (t) => {
  const box = new Sandbox(t);
  const command = `trap 'stty size' WINCH; stty size; read -p 'name? ' name; echo "hello $name"; while :; do sleep 0.02; done`;
  box.repository({ [OWN]: script("dev", command) });
  const terminal = box.onTerminal("tty > $SANDBOX/tty; workbay run");
  await terminal.sees(/24 80.*name\?/s);
  terminal.type("Zoë\r");
  await terminal.sees(/hello Zoë/);
  box.shell(box.dir, 'stty -F "$(cat tty)" rows 40 cols 120');
  await terminal.sees(/40 120/);
  terminal.type("\x03");
  await terminal.sees(/dev: stopped/);
  assert.equal((await terminal.done).code, 1);
});

test("a narrow viewer does not cut off what a later one is shown", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", "echo a line that is longer than ten; sleep 600") });
  await box.json("run");
  await until(() => box.logs("root"));
  await box.onTerminal("stty cols 10; workbay attach").sees(/a line that is longer than ten/);
  await box.onTerminal("workbay attach").sees(/a line that is longer than ten/);
});

test("a failure gives its code and last lines, and its log is plain and outlasts the sidecar", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    [OWN]: script("dev", String.raw`seq 3; printf '1%%\r\033[31m100%%\033[m\n'; exit 4`),
  });
  const { status, exit } = await box.failing("run", "--wait");
  const { code, signal, reason, logTail } = exit;
  assert.deepEqual(
    { status, code, signal, reason, logTail },
    { status: "exited", code: 4, signal: null, reason: "exited", logTail: "1\n2\n3\n100%\n" },
  );
  await box.json("sidecar", "stop");
  assert.equal(await box.logs("root", "--lines", "2"), "3\n100%\n");
  assert.equal((await box.status("root")).runs[0].exit.code, 4);
});

test("viewers of a finished run get all of it, however its events race their call", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", "echo done") });
  await box.json("run", "--wait");
  const viewers = await Promise.all(Array.from({ length: 40 }, () => box.run(["attach"])));
  for (const { stdout } of viewers) assert.match(stdout, /done.*dev: finished/s);
});

test("`logs --follow` prints every line once, and attaching starts nothing", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  box.repository({
    [OWN]: script("dev", `echo before; printf half; ${gate.wait}; echo ' done'; printf last`),
  });
  await box.refused("not-found", ["logs"]);
  assert.equal((await box.run(["attach"])).code, 1);
  await box.json("run");
  const follower = box.start("workbay", ["logs", "--follow"]);
  await follower.sees(/before/);
  gate.open();
  assert.equal((await follower.done).stdout, "before\nhalf done\nlast\n");
});

for (const [way, command] of Object.entries({
  plain: SERVE,
  "in the background": `${SERVE} & sleep 600 & wait`,
  "deaf to signals": `node -e 'process.on("SIGINT", () => {}); require("./server.cjs")' x $WORKBAY_PORT & wait`,
  "double-forked": `(setsid ${SERVE} &); sleep 600`,
  "in its own session": `setsid -w ${SERVE}`,
  "double-forked with no environment, elsewhere": `(cd /; env -i setsid $(command -v node) $OLDPWD/server.cjs $WORKBAY_PORT &); sleep 600`,
})) {
  test(`Stop ends a server that is ${way}, and frees its port`, async (t) => {
    const box = new Sandbox(t);
    box.repository({ [OWN]: script("dev", command, "stop_timeout = 1") });
    const { ports } = await box.json("run", "--wait");
    assert.ok(await page(ports[0]));
    const bystander = await stranger(box, ports[0] + 1);
    const [stopped] = await box.json("stop");
    assert.deepEqual([stopped.status, stopped.spared, await page(ports[0])], ["stopped", [], null]);
    assert.deepEqual(box.runningPids(), [bystander.child.pid]);
    assert.equal(bystander.stdout, "up\n");
  });
}

test("Stop lets a script clean up, and only lists a daemon that has moved away", async (t) => {
  const box = new Sandbox(t);
  const daemon = "(cd /; setsid sh -c 'echo $$ > $SANDBOX/daemon; exec sleep 600' &)";
  box.repository({
    [OWN]: script("dev", `trap 'sleep 0.2; touch cleaned' INT; ${daemon}; ${SERVE}`),
  });
  await box.json("run", "--wait");
  const pid = await until(() => exists(box.dir, "daemon") && +read(box.dir, "daemon"));
  box.cleanups.push(() => process.kill(pid));
  assert.deepEqual((await box.json("stop"))[0].spared, [{ pid, name: "sleep" }]);
  assert.ok(exists(box.root, "cleaned") && isAlive(pid));
});

test("a crash takes its children along; a success leaves its service until Stop", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  const start = (code) => `${SERVE} & ${gate.wait}; exit ${code}`;
  box.repository({
    [OWN]:
      script("crash", start(1), "stop_timeout = 0") +
      script("service", start(0), "stop_timeout = 0"),
  });
  for (const [id, survives] of [
    ["crash", false],
    ["service", true],
  ]) {
    const { ports } = await box.json("run", id, "--wait");
    gate.open();
    const ended = await box.runWhere("root", id, (run) => run.exit);
    gate.close();
    assert.deepEqual(
      [ended.background, await page(ports[0])],
      [survives, survives ? "root" : null],
    );
  }
  const [{ background }] = await box.json("stop");
  assert.deepEqual([background, await page((await box.status("root")).port)], [false, null]);
});

test("running twice runs once, restart replaces, and Stop All stays in its workspace", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    [OWN]: script("a", SERVE) + script("b", "node server.cjs $((WORKBAY_PORT + 1))"),
  });
  const { port } = await box.json("new", "one");
  const starts = await Promise.all([1, 2, 3].map(() => box.json("-w", "one", "run", "--wait")));
  assert.equal(new Set(starts.map(({ pid }) => pid)).size, 1);
  const restarted = await box.json("-w", "one", "restart", "--wait");
  assert.ok(!isAlive(starts[0].pid) && isAlive(restarted.pid));

  await box.json("-w", "one", "run", "b", "--wait");
  const other = await box.json("run", "--wait");
  assert.deepEqual(
    (await box.json("-w", "one", "stop", "--all")).map(({ id }) => id),
    ["a", "b"],
  );
  assert.deepEqual(
    [await page(port), await page(port + 1), await page(other.ports[0])],
    [null, null, "root"],
  );
  assert.deepEqual(await box.json("-w", "one", "stop", "--all"), []);
});

test("a nonconcurrent script waits for the other workspace's run of it to stop", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  const exclusive = `mkdir $SANDBOX/lock || exit; trap '${gate.wait}; rmdir $SANDBOX/lock' INT; ${SERVE}`;
  box.repository({
    [CONDUCTOR]: `scripts.run_mode = "nonconcurrent"\n${script("dev", exclusive, "stop_timeout = 60")}${script("other", "sleep 600")}`,
  });
  const { port } = await box.json("new", "one");
  await box.json("run", "other");
  await box.json("run", "--wait");
  assert.equal((await box.json("-w", "one", "run")).waitingFor, "dev to stop in root");
  gate.open();
  await box.json("-w", "one", "run", "--wait");
  assert.equal(await page(port), "one");
  assert.deepEqual(
    (await box.status("root")).runs.map(({ status }) => status),
    ["running", "stopped"],
  );
});

test("a failed setup cancels the run that waits for it; asking again starts it", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  await box.trustedRepository({
    [CONDUCTOR]: `scripts = { setup = "${gate.wait}; echo try; test -e fixed", run = "${SERVE}", check = "exit 3" }`,
  });
  const { path } = await box.json("new", "one");
  await box.json("-w", "one", "run");
  assert.equal((await box.json("-w", "one", "stop"))[0].status, "stopped");
  await box.json("-w", "one", "run");
  gate.open();
  assert.equal(
    (await box.runWhere("one", "default", (run) => run.exit)).exit.reason,
    "setup-failed",
  );
  assert.equal((await box.json("-w", "one", "run", "--wait")).status, "ready");
  assert.equal((await box.failing("-w", "one", "check")).exit.code, 3);
  assert.equal((await box.failing("new", "two", "--wait")).setup.exit.logTail, "try\n");

  box.shell(path, "touch fixed");
  assert.equal((await box.json("-w", "one", "setup", "--wait")).exit.code, 0);
});

test("setup ends when it exits, and what it leaves in the background lives until archive", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({
    [CONDUCTOR]: `scripts.setup = "test -e once && exit; touch once; ${SERVE} &"`,
  });
  const { port, setup } = await box.json("new", "one", "--wait");
  assert.equal(setup.background, true);
  await until(() => page(port));
  await box.json("-w", "one", "setup", "--wait");
  await box.json("-w", "one", "stop", "--all");
  assert.equal(await page(port), "one");
  await box.json("archive", "one");
  assert.equal(await page(port), null);
});

test("a viewer that has stopped reading does not hold up the script, and skips ahead", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  box.repository({ [OWN]: script("dev", `echo begun; ${gate.wait}; seq 2000000; echo the end`) });
  await box.json("run");
  const viewer = box.start("workbay", ["attach"]);
  await viewer.sees(/begun/);
  viewer.child.kill("SIGSTOP");
  gate.open();
  await box.runWhere("root", "dev", (run) => run.exit?.code === 0);
  viewer.child.kill("SIGCONT");
  assert.match((await viewer.done).stdout, /skipped ahead.*2000000\r\nthe end/s);
});

test("a workspace whose folder is missing starts nothing", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", "touch ran") });
  box.shell(box.dir, `rm -r ${(await box.json("new", "one")).path}`);
  await box.refused("missing-folder", ["-w", "one", "run"]);
  assert.equal((await box.json("list"))[1].missing, true);
});

test("removing a worktree ends what runs in it, and whoever waits for that", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({
    [OWN]: script("dev", "setsid sleep 600 & echo up; wait", "stop_timeout = 0"),
  });
  const { path } = await box.json("new", "one");
  await box.json("-w", "one", "run");
  const waiter = box.run(["-w", "one", "run", "--wait"]);
  await until(async () => (await box.logs("one")) === "up\n");
  box.git(root, "worktree", "remove", path);
  await box.json("list");
  assert.equal((await waiter).code, 1);
  await until(() => box.processes().length === 1);
});
