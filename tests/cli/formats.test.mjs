import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { CONDUCTOR, exists, OWN, page, read, Sandbox, write } from "../support/sandbox.mjs";

const json = (value) => JSON.stringify(value, null, 2);
const HOPLITE = ".hoplite/settings.json";

test("a Hoplite run gets the workspace's port, and its preview port wins among several", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({
    [HOPLITE]: json({
      ports: { preview: 3000, additional: { api: 8787 } },
      scripts: {
        setup: { enabled: true, command: "echo [$PORT] $WORKBAY_PORT_API > out" },
        run: { enabled: true, command: "node server.cjs $PORT" },
        archive: { enabled: true, command: null },
        check: { command: "exit 4" },
      },
    }),
  });
  const { path, port } = await box.json("new", "one", "--wait");
  assert.equal(read(path, "out"), `[] ${port + 1}\n`);
  assert.equal(
    (await box.json("-w", "one", "run", "--wait")).directUrl,
    `http://localhost:${port}`,
  );
  assert.equal((await box.failing("-w", "one", "check")).exit.code, 4);

  const command = `node server.cjs $PORT & exec node server.cjs ${port + 7}`;
  write(path, { [HOPLITE]: json({ ports: { preview: port + 7 }, scripts: { run: { command } } }) });
  await box.json("settings", "set", "scripts.run.default.stop_timeout", "0");
  await box.json("-w", "one", "restart");
  const run = await box.runWhere("one", "default", ({ ports }) => ports.length === 2);
  assert.equal(run.directUrl, `http://localhost:${port + 7}`);

  await box.json("settings", "set", "scripts.check.enabled", "false");
  const { message, hint } = await box.refused("not-found", ["check"]);
  assert.match(`${message} ${hint}`, /switched off by override.*scripts.check.enabled true/);

  write(path, { [HOPLITE]: json({ scripts: { run: { command: "node server.cjs 0" } } }) });
  await box.json("-w", "one", "restart", "--wait");
  assert.match((await box.status("one")).notes[0], /which is not this workspace's port/);
});

test("Paseo's steps have a shell each, and its services find each other", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository({
    "sub/a": "",
    "paseo.json": json({
      worktree: {
        setup: [
          "cd sub; export A=1",
          'ln -s "$PASEO_SOURCE_CHECKOUT_PATH/.env" .env',
          "echo [$A] $PASEO_BRANCH_NAME $PASEO_WORKTREE_PORT $PASEO_WORKTREE_PATH > out",
        ],
        teardown: "touch $PASEO_ROOT_PATH/torn-down",
      },
      scripts: {
        api: { type: "service", command: "node server.cjs $PASEO_PORT" },
        web: { type: "service", command: "echo $HOST $PASEO_PORT $PASEO_SERVICE_API_URL" },
      },
    }),
  });
  write(root, { ".env": "A=1" });
  const { path, port } = await box.json("new", "one", "--wait");
  assert.equal(read(path, "out"), `[] one ${port} ${path}\n`);
  await box.json("-w", "one", "run", "--wait");
  assert.equal(await page(port), "one");
  await box.json("-w", "one", "run", "web", "--wait");
  assert.equal(await box.logs("one", "web"), `127.0.0.1 ${port + 1} http://localhost:${port}\n`);
  await box.json("archive", "one");
  assert.ok(exists(root, "torn-down"));
});

test("Superset's steps share a shell and stop at a failure", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository({
    "sub/a": "",
    ".superset/config.json": json({
      setup: [
        "cd sub",
        "echo $SUPERSET_WORKSPACE_NAME $SUPERSET_ROOT_PATH > out",
        "false",
        "touch late",
      ],
    }),
  });
  write(root, { ".superset/run.sh": "echo $SUPERSET_WORKSPACE_PATH" });
  const { path } = await box.failing("new", "one", "--wait");
  assert.equal(read(path, "sub/out"), `one ${root}\n`);
  assert.ok(!exists(path, "sub/late"));
  await box.json("-w", "one", "run", "--wait");
  assert.equal(await box.logs("one"), `${path}\n`);
});

test("Cursor's steps keep what is sourced and not the folder; a string is a script", async (t) => {
  const box = new Sandbox(t);
  const steps = [
    "source vars",
    "cd sub && touch in",
    "# a note",
    "echo $A $ROOT_WORKTREE_PATH > out",
  ];
  const root = await box.trustedRepository({
    vars: "A=sourced",
    "sub/a": "",
    ".cursor/worktrees.json": json({ "setup-worktree": steps }),
    ".cursor/my setup.sh": "echo script > out",
  });
  const { path } = await box.json("new", "one", "--wait");
  assert.equal(read(path, "out"), `sourced ${root}\n`);
  write(path, { ".cursor/worktrees.json": json({ "setup-worktree-unix": "my setup.sh" }) });
  await box.json("-w", "one", "setup", "--wait");
  assert.equal(read(path, "out"), "script\n");
});

test("Codex sets up and Claude's file runs, each for its own kind, saved with CRLF", async (t) => {
  const box = new Sandbox(t);
  const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const root = box.repository({
    "web/a": "",
    ".codex/environments/environment.toml": windows(
      `[setup]\nscript = '''\nif true; then\n  echo $CODEX_SOURCE_TREE_PATH $CODEX_WORKTREE_PATH > out\nfi\n'''\n`,
    ),
    ".claude/launch.json": windows(`{ // servers
      "configurations": [{
        "name": "web", "runtimeExecutable": "sh", "cwd": "\${workspaceFolder}/web",
        "runtimeArgs": ["-c", "echo $PWD [$A]; exec node ../server.cjs $PORT"],
        "env": { "A": "own" }, "port": 3000, "url": "http://localhost:3000/app",
      }],
    }`),
  });
  const { path } = await box.json("new", "one");
  await box.json("-w", "one", "run", "--wait");
  assert.match(await box.logs("one"), /1 variable is left out.*\n.*\/web \[\]/);

  const { items } = await box.json("-w", "one", "trust", "--yes");
  assert.ok(items.some(({ title }) => title === "Variable A"));
  const { url } = await box.json("-w", "one", "restart", "--wait");
  assert.match(url, /\.one\.app\.localhost:\d+\/app$/);
  assert.match(await box.logs("one"), /\/web \[own\]/);
  assert.equal(read(path, "out"), `${root} ${path}\n`);
  const env = await box.json("-w", "one", "env");
  assert.deepEqual([env.A, env.PORT, env.SUPERSET_ROOT_PATH], [undefined, undefined, undefined]);
});

test("the user's Conductor file comes last, and its setup waits for trust too", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [CONDUCTOR]: "scripts.run = 'echo $MINE'" });
  const own =
    "scripts = { setup = 'touch mine', run = 'false' }\nenvironment_variables.MINE = 'me'";
  write(box.env.HOME, { [CONDUCTOR]: own });
  assert.equal((await box.json("new", "one")).setup.status, "held");
  await box.json("-w", "one", "run", "--wait");
  assert.equal(await box.logs("one"), "me\n");
  assert.match(
    (await box.run(["settings"])).stdout,
    /run default {2}\(.conductor\/settings.toml:1\)\n.*\n {2}shadows ~\/.conductor\/settings.toml:1: false/,
  );
});

test("the default script starts after a setup that succeeds, with the files that it wrote", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({
    [CONDUCTOR]: `environment_variable_files = [".env.made", "~/mine.env", ".env.none"]
      environment_variables.B = "table"
      preview_urls = [{ name = "Docs", url = "http://localhost:$((CONDUCTOR_PORT + 1))/$HOME" }]
      [scripts]
      auto_run_after_setup = true
      setup = "test $CONDUCTOR_WORKSPACE_NAME != bad && echo 'A=made # here' > .env.made"
      run.dev = { icon = "globe", command = 'echo "$A $B $C"; node server.cjs $CONDUCTOR_PORT' }`,
  });
  write(box.env.HOME, { "mine.env": "\ufeffexport B=file\r\nC=pa$$ word\r\n" });
  const { port, runs } = await box.json("new", "one");
  assert.deepEqual(runs, []);
  assert.equal((await box.json("env")).C, undefined);

  await box.json("-w", "one", "trust", "--yes");
  await box.runWhere("one", "dev", ({ status }) => status === "ready");
  assert.match(await box.logs("one"), /not found: .env.none.\nmade table pa\$\$ word\n/);
  const { previews, scripts } = await box.status("one");
  assert.deepEqual(previews, [
    { name: "Docs", url: `http://localhost:${port + 1}/$HOME`, directUrl: null },
    {
      name: "dev",
      url: (await box.json("-w", "one", "open", "dev")).url,
      directUrl: `http://localhost:${port}`,
    },
  ]);
  assert.equal(scripts[0].icon, "globe");
  assert.ok(!JSON.stringify(await box.json("-C", root, "settings")).includes("pa$$"));

  await box.failing("new", "bad", "--wait");
  await box.runWhere("bad", "dev", ({ exit }) => exit?.reason === "setup-failed");
});

test("a changed lockfile is told of until setup has run again", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({
    [OWN]: "scripts = { setup = 'echo installed >> package-lock.json', run = 'true' }",
    "package-lock.json": "",
    "api/uv.lock": "1",
  });
  const { path, staleSetup } = await box.json("new", "one", "--wait");
  assert.equal(staleSetup, null);
  const notice = async () => (await box.status("one")).staleSetup;

  write(path, { "api/uv.lock": "2" });
  await box.json("sidecar", "stop");
  assert.equal(await notice(), "api/uv.lock has changed since setup ran.");
  write(path, { "api/uv.lock": "1" });
  assert.equal(await notice(), null);

  write(path, { "yarn.lock": "" });
  await box.json("-w", "one", "run", "--wait");
  assert.match(await box.logs("one"), /yarn.lock has changed since setup ran. `workbay setup`/);
  assert.match(
    (await box.run(["status"], { cwd: join(path, "api") })).stdout,
    /note: yarn.lock has changed/,
  );
  await box.json("settings", "set", "scripts.setup", "false");
  await box.failing("-w", "one", "setup", "--wait");
  assert.match(await notice(), /yarn.lock/);
  await box.json("settings", "unset", "scripts.setup");
  await box.json("-w", "one", "setup", "--wait");
  assert.equal(await notice(), null);
});
