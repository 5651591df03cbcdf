import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { test } from "node:test";
import { exists, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { request, script, SERVE, stranger, visit } from "../support/servers.mjs";

const APP = `const server = require("http").createServer((request, response) => {
  if (request.url === "/stream") return response.write("first");
  if (request.url === "/away") return response.writeHead(302, { location: "http://localhost:" + server.address().port + "/here" }).end();
  if (request.url === "/move") return response.end(), server.close(() => server.listen(0)), server.closeAllConnections();
  response.end(request.headers.host);
}).on("upgrade", (_, socket) => {
  socket.write("HTTP/1.1 101 Switching Protocols\\r\\nUpgrade: websocket\\r\\nConnection: Upgrade\\r\\n\\r\\n");
  socket.pipe(socket);
}).listen(0, process.argv[2])`;

const hasIpv6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === "::1");

for (const host of ["127.0.0.1", "0.0.0.0", "::1"]) {
  const skip = host === "::1" && !hasIpv6 && "this machine has no IPv6 loopback";
  test(
    `a server on any port of ${host} is found, and served with streams and WebSockets`,
    { skip },
    async (t) => {
      const box = new Sandbox(t);
      box.repository({ "app.cjs": APP, [OWN]: script("dev", `node app.cjs ${host}`) });
      const { url, warning } = await box.json("run", "--wait");
      assert.match(url, /^http:\/\/dev\.root\.app\.localhost:\d+$/);
      assert.match(warning, /listens on \d+, which is not this workspace's port/);
      const { host: name, port } = new URL(url);
      assert.equal(
        await visit(url, { address: host.replace("0.0.0.0", "127.0.0.1") }),
        `200 ${name}`,
      );
      assert.equal((await request(`${url}/away`)).headers.location, `${url}/here`);

      const stream = await request(`${url}/stream`);
      assert.equal(`${await once(stream, "data")}`, "first");
      stream.destroy();

      const socket = connect(port, "127.0.0.1");
      socket.write(
        `GET / HTTP/1.1\r\nHost: ${name}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n`,
      );
      assert.match(`${await once(socket, "data")}`, /^HTTP\/1.1 101/);
      socket.write("frame");
      assert.equal(`${await once(socket, "data")}`, "frame");
      socket.destroy();

      // As a watcher restarts it, on another port.
      await visit(`${url}/move`).catch(() => undefined);
      await until(async () => (await visit(url)) === `200 ${name}`);
    },
  );
}

test("the address is the same while starting, running, crashed, stopped and archived, and after a restart", async (t) => {
  const box = new Sandbox(t);
  const [start, crash] = [box.gate("start"), box.gate("crash")];
  box.repository({
    [OWN]: script("dev", `${start.wait}; ${SERVE} & ${crash.wait}; echo "<b>boom"; exit 4`),
  });
  await box.json("new", "one");
  const { url } = await box.json("-w", "one", "open");
  assert.match(await visit(url), /^503 .*refresh.*dev is stopped in one/s);
  await box.json("-w", "one", "run");
  assert.match(await visit(url), /dev is starting in one/);
  start.open();
  assert.equal((await box.json("-w", "one", "run", "--wait")).url, url);
  assert.equal(await visit(url), "200 one");
  assert.equal(await visit(url.replace("//", "//tenant.")), "200 one");
  crash.open();
  await box.runWhere("one", "dev", (run) => run.exit);
  await box.json("sidecar", "stop");
  await box.json("list");
  assert.match(await visit(url), /dev has crashed in one.*exit code 4.*&lt;b>boom/s);
  await box.json("archive", "one");
  assert.match(await visit(url), /one is archived/);
});

test("the proxy refuses other host names, and listens on loopback only", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", SERVE) });
  const { url } = await box.json("run", "--wait");
  for (const host of [
    "evil.example",
    "localhost",
    "127.0.0.1",
    "dev.root.app.localhost.evil.example",
  ]) {
    assert.match(await visit(url, { host }), /^403/, host);
  }
  assert.match(await visit(url, { host: "other.root.app.localhost" }), /^404/);
  assert.equal(await visit(url, { host: "DEV.Root.app.localhost:1234" }), "200 root");
  await assert.rejects(visit(url, { address: "127.0.0.2" }), { code: "ECONNREFUSED" });
});

test("long and odd names get valid addresses of their own, in each repository", async (t) => {
  const box = new Sandbox(t);
  const long = "x".repeat(100);
  const files = {
    [OWN]: [`${long}1`, `${long}2`, `"Web API"`, "web-api"]
      .map((id) => script(id, "true"))
      .join(""),
  };
  const [urls, slugs] = [new Set(), new Set()];
  for (const name of ["app", "other/app"]) {
    box.repository(files, { name });
    const workspace = (await box.json("new", "--branch", long)).name;
    slugs.add((await box.json("-w", workspace, "env")).WORKBAY_SLUG);
    for (const id of [`${long}1`, `${long}2`, "Web API", "web-api"]) {
      const { url } = await box.json("-w", workspace, "open", id);
      assert.match(url, /^http:\/\/([a-z0-9-]{1,63}\.){3}localhost:19\d{3}$/);
      assert.ok((await visit(url)).includes(`${id} is stopped`));
      urls.add(url);
    }
  }
  assert.deepEqual([urls.size, slugs.size], [8, 2]);
});

test("`open` hands the address to the browser, and a proxy port that is taken is only borrowed from", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", SERVE) });
  write(box.dir, {
    browser: `#!/bin/sh\necho "$1" > $SANDBOX/new; mv $SANDBOX/new $SANDBOX/opened`,
  });
  const { stdout } = await box.run(["open"], { env: { BROWSER: `${box.dir}/browser` } });
  await until(() => exists(box.dir, "opened"));
  assert.equal(read(box.dir, "opened"), stdout);

  await box.json("sidecar", "stop");
  const squatter = createServer().listen(new URL(stdout).port, "127.0.0.1");
  box.cleanups.push(() => squatter.close());
  await once(squatter, "listening");
  assert.equal(await visit((await box.json("run", "--wait")).url), "200 root");
  assert.match((await box.run(["doctor"])).stdout, /! Previews/);
  squatter.close();
  await box.json("sidecar", "stop");
  assert.equal((await box.run(["open", "--print"])).stdout, stdout);
});

test("a taken port's holder is named, and only Workbay's own is offered to be stopped", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    [OWN]: script("dev", SERVE) + script("fixed", "node server.cjs $(cat $SANDBOX/port)"),
  });
  const { port } = await box.json("new", "one");
  const other = await stranger(box, port);
  const { summary, exit } = await box.failing("-w", "one", "run", "--wait");
  assert.match(
    summary,
    new RegExp(
      `port ${port} is taken by .* \\(pid ${other.child.pid}\\), which Workbay did not start`,
    ),
  );
  assert.deepEqual([exit.portHolder.workspace, other.stdout], [null, "up\n"]);

  write(box.dir, { port: `${port + 1}` });
  await box.json("-w", "one", "run", "fixed", "--wait");
  const { stdout, stderr } = await box.run(["run", "fixed", "--wait"]);
  assert.match(stdout, /is taken by fixed in one/);
  box.shell(box.root, /To free the port: (.*)/.exec(stderr)[1]);
  await box.json("run", "fixed", "--wait");
});

test("a crash that has nothing to do with a port blames no holder", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", "echo TypeError in useEffect; exit 1") });
  await stranger(box, (await box.json("new", "one")).port + 5);
  assert.equal((await box.failing("-w", "one", "run", "--wait")).exit.portHolder, null);
});

test("a port on the side is not the server, and Workbay's own lines are not the script's", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  const side = `node server.cjs 0 & ${gate.wait}; ${SERVE}`;
  box.repository({
    [OWN]:
      script("dev", side) +
      script("log", "node server.cjs 0 >/dev/null", `ready.log = "listens on"\nready_timeout = 1`),
  });
  await box.json("run", "dev");
  assert.equal((await box.runWhere("root", "dev", (run) => run.warning)).status, "running");
  gate.open();
  const { directUrl } = await box.json("run", "dev", "--wait");
  assert.equal(directUrl, `http://localhost:${(await box.status("root")).port}`);

  await box.json("run", "log");
  await box.runWhere("root", "log", (run) => run.warning);
  assert.equal((await box.failing("run", "log", "--wait")).status, "running");
});

test("a server that its script leaves in the background keeps its preview", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: script("dev", `nohup ${SERVE} >/dev/null 2>&1 &`) });
  await box.json("run");
  const { url } = await box.runWhere("root", "dev", (run) => run.background && run.url);
  assert.equal(await visit(url), "200 root");
});

test("a supervisor that has moved out goes with the server that it would start again", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    "supervise.sh": `cd /; while true; do node $WORKBAY_ROOT_PATH/server.cjs $WORKBAY_PORT; done`,
    [OWN]: script("dev", "setsid bash supervise.sh & sleep 600", "stop_timeout = 1"),
  });
  await box.json("run", "--wait");
  assert.deepEqual((await box.json("stop"))[0].spared, []);
  assert.deepEqual(box.runningPids(), []);
});

test("a private key that starts above the log's tail is left out of it", async (t) => {
  const box = new Sandbox(t);
  const key = `echo -----BEGIN PRIVATE KEY-----; yes MIIEvQIBADAN | head -30; echo -----END PRIVATE KEY-----`;
  box.repository({ [OWN]: script("dev", `${key}; echo failed; exit 1`) });
  assert.equal((await box.failing("run", "--wait")).exit.logTail, "[redacted]\nfailed\n");
});
