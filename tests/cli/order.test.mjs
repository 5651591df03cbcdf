import assert from "node:assert/strict";
import { test } from "node:test";
import { cloned } from "../support/remote.mjs";
import { exists, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { script, SERVE, stranger, visit } from "../support/servers.mjs";

const HEALTH = `require("http").createServer((request, response) => {
  require("fs").writeFileSync("asked", request.url);
  response.writeHead(require("fs").existsSync(process.env.SANDBOX + "/gate") ? 200 : 500).end();
}).listen(+process.env.WORKBAY_PORT_API)`;

test("a script starts after what it depends on is ready, or has exited with 0", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  box.repository({
    "health.cjs": HEALTH,
    [OWN]:
      "ports.api = 1\n" +
      script("web", `echo web >> order; ${SERVE}`, `depends_on = ["api", "migrate", "off"]`) +
      script(
        "api",
        "echo api >> order; node health.cjs",
        `depends_on = "migrate"\nready.http = "/health"`,
      ) +
      script("migrate", "echo migrate >> order") +
      script("off", "echo off >> order", "enabled = false"),
  });
  await box.json("run");
  await until(() => exists(box.root, "asked") && read(box.root, "asked") === "/health");
  await box.runWhere("root", "web", (run) => run.summary === "waiting for api");
  gate.open();
  assert.equal((await box.json("run", "--wait")).status, "ready");
  assert.equal(read(box.root, "order"), "migrate\napi\nweb\n");

  // What is up is left as it is.
  await box.json("restart", "web", "--wait");
  assert.equal(read(box.root, "order"), "migrate\napi\nweb\nmigrate\nweb\n");
});

test("a dependency that fails or is late cancels what waits for it, and says why", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    [OWN]:
      script("web", "touch ran", `depends_on = ["slow", "api"]`) +
      script("api", "touch ran", `depends_on = ["db"]`) +
      script("db", "exit 3") +
      script("slow", "sleep 600") +
      script("late", "sleep 600", "ready_timeout = 1") +
      script("after", "touch ran", `depends_on = ["late"]`),
  });
  const { failed, exit } = await box.failing("run", "web", "--wait");
  assert.deepEqual(
    [failed, exit.reason, exit.cause],
    [true, "dependency-failed", "api: cancelled (db: failed with exit code 3)"],
  );
  assert.match((await box.failing("run", "after", "--wait")).summary, /late: not ready within/);
  await box.runWhere("root", "late", (run) => run.status === "running");
  assert.equal((await box.json("stop", "late"))[0].failed, false);
  assert.ok(!exists(box.root, "ran"));
});

test("a cycle or an unknown name is a diagnostic, and stops only the scripts that it touches", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    [OWN]:
      script("a", "true", `depends_on = ["b"]`) +
      script("b", "true", `depends_on = ["a"]`) +
      script("c", "true", `depends_on = ["a"]`) +
      script("d", "true", `depends_on = ["fnie"]`) +
      script("e", "true", `ready.port = "nowhere"`) +
      script("fine", "true"),
  });
  const { diagnostics } = await box.json("settings");
  assert.deepEqual(
    diagnostics.map(({ line, severity }) => `${severity} ${line}`),
    ["error 3", "error 6", "error 12", "error 15"],
  );
  assert.match((await box.refused("settings", ["run", "c"])).message, /cycle: a → b → a/);
  assert.match((await box.refused("settings", ["run", "d"])).message, /did you mean `fine`/);
  await box.refused("settings", ["run", "e"]);
  await box.json("new", "one");
  await box.json("run", "fine", "--wait");
  for (const [key, value] of [
    ["http", "example.com"],
    ["log", "("],
  ]) {
    await box.refused("settings", ["settings", "set", `scripts.run.fine.ready.${key}`, value]);
  }
});

test("`ready.log` sees its line in colour and amid a flood, and `ready.port` only its own port", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  box.repository({
    [OWN]:
      "ports.api = 1\n" +
      script(
        "worker",
        String.raw`seq 200000; printf 'is \e[32mup\e[m 1\n'; seq 200000; sleep 600`,
        String.raw`ready.log = 'is up \d'`,
      ) +
      script(
        "two",
        `${SERVE} & ${gate.wait}; node server.cjs $WORKBAY_PORT_API`,
        `ready.port = "api"`,
      ),
  });
  assert.equal((await box.json("run", "worker", "--wait")).summary, "ready");
  await box.json("run", "two");
  const { status, ports } = await box.runWhere("root", "two", (run) => run.ports.length > 0);
  assert.equal(status, "running");
  gate.open();
  assert.equal(
    (await box.json("run", "two", "--wait")).directUrl,
    `http://localhost:${ports[0] + 1}`,
  );
});

test("a stranger's listener is not readiness, and a container engine's is", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    [OWN]:
      "ports = { a = 1, b = 2 }\n" +
      script("a", "sleep 600", `ready.port = "a"\nready_timeout = 1`) +
      script("b", ": docker compose up; sleep 600"),
  });
  await box.json("run", "a");
  const { port } = await box.status("root");
  await stranger(box, port + 1);
  assert.equal((await box.failing("run", "a", "--wait")).status, "running");

  await box.json("run", "b");
  write(box.root, { "engine.cjs": `process.title = "docker-proxy"; require("./server.cjs")` });
  box.start(process.execPath, ["engine.cjs", `${port + 2}`]);
  const { url, ports } = await box.json("run", "b", "--wait");
  assert.deepEqual([ports, await visit(url)], [[port + 2], "200 bare"]);
});

test("a dependency that someone's branch has added is held", async (t) => {
  const box = new Sandbox(t);
  const settings = (more) => ({
    [OWN]: script("web", "true", more) + script("wipe", "touch $SANDBOX/wiped"),
  });
  cloned(box, settings())("theirs", settings(`depends_on = ["wipe"]`));
  await box.json("trust", "--yes");
  await box.json("new", "--branch", "theirs");
  await box.refused("untrusted", ["-w", "theirs", "run"]);
  assert.ok(!exists(box.dir, "wiped"));
});

test("`ready` is waited for when the shell has left the server starting, and says what it lacks", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  box.repository({
    [OWN]:
      "ports = { web = 0 }\n" +
      script("dev", `(${gate.wait}; exec ${SERVE}) &`, `ready.port = "web"\nready_timeout = 1`),
  });
  const { summary } = await box.failing("run", "--wait");
  const { port } = await box.status("root");
  assert.equal(summary, `running, waiting for it to listen on ${port}`);
  assert.equal((await box.json("stop"))[0].summary, "stopped");
  await box.json("run");
  gate.open();
  await box.runWhere("root", "dev", (run) => run.background && run.url);
});

test("a script whose server has died under it is not ready until that is back", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  const first = `${SERVE} & echo $! > $SANDBOX/pid; wait`;
  box.repository({ [OWN]: script("dev", `${first}; ${gate.wait}; ${SERVE}`) });
  await box.json("run", "--wait");
  box.shell(box.dir, "kill $(cat pid)");
  await box.runWhere("root", "dev", (run) => run.waitingFor === "it to listen again");
  gate.open();
  assert.equal((await box.json("run", "--wait")).status, "ready");
});
