import assert from "node:assert/strict";
import { test } from "node:test";
import { CONDUCTOR, OWN, Sandbox, write } from "../support/sandbox.mjs";

const LOCAL = ".conductor/settings.local.toml";

test("each script names its source, and edits and overrides take effect at once", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({
    "conductor.json": '{ "scripts": { "archive": "old" } }',
    [CONDUCTOR]: `[scripts]\nsetup = "shared"\n[scripts.run.a]\ncommand = "a"\n[scripts.run.b]\ncommand = "b"`,
  });
  write(root, { [LOCAL]: "scripts.run.a.hide = true" });
  const { path } = await box.json("new", "one");
  const settings = () => box.json("-w", "one", "settings");

  const first = await settings();
  assert.deepEqual(first.setup, { command: "shared", source: CONDUCTOR, line: 2 });
  assert.equal(first.archive.source, "conductor.json");
  assert.deepEqual(
    first.run.map((run) => [run.id, run.default, run.hidden]),
    [
      ["a", false, true],
      ["b", true, false],
    ],
  );

  write(path, { ".micromanager/settings.toml": `scripts.setup = "micro"` });
  assert.equal((await settings()).setup.command, "micro");
  await box.json("settings", "set", "scripts.setup", "--mine");
  await box.json("sidecar", "stop");
  assert.deepEqual((await settings()).setup, { command: "--mine", source: "override", line: null });
  await box.json("settings", "set", "scripts.setup.enabled", "false");
  assert.equal((await settings()).setup, null);
  await box.json("settings", "unset", "scripts.setup");
  assert.equal((await settings()).setup.command, "micro");
  await box.refused("settings", ["settings", "set", "scripts.run_mode", "sometimes"]);
});

test("`args`, `options.cwd` and `available_in` shape a run, in a file saved on Windows", async (t) => {
  const box = new Sandbox(t);
  const file = String.raw`
    [scripts.run.remote]
    command = "false"
    available_in = "cloud"
    [scripts.run.setup]
    command = '''
    cd ..
    printf '%s|' "$OLDPWD"
    '''
    args = ["two words", "$HOME"]
    options.cwd = "$CONDUCTOR_WORKSPACE_PATH/sub"
    [scripts.run.lost]
    command = "true"
    options.cwd = "nowhere"`;
  const root = box.repository({
    [CONDUCTOR]: `\ufeff${file.replaceAll("\n", "\r\n")}`,
    "sub/x": "",
  });
  assert.equal((await box.json("run", "--wait")).id, "setup");
  assert.equal(await box.logs("root", "run:setup"), `${root}/sub|two words|$HOME|\n`);
  assert.match((await box.refused("not-found", ["run", "remote"])).hint, /setup, lost/);
  assert.match((await box.refused("missing-folder", ["run", "lost"])).message, /nowhere/);
});

test("with a broken file nothing lower starts, and list, logs, stop and archive still work", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({
    [CONDUCTOR]: `scripts = { run = "node server.cjs $WORKBAY_PORT", archive = "true" }`,
  });
  const { path } = await box.json("new", "one");
  await box.json("-w", "one", "run", "--wait");
  write(path, { [OWN]: "\n[scripts\n" });

  const [{ file, line, severity }] = (await box.json("-w", "one", "settings")).diagnostics;
  assert.deepEqual([file, line, severity], [OWN, 2, "error"]);
  await box.refused("settings", ["-w", "one", "restart"]);
  assert.equal((await box.json("list"))[1].runs[0].status, "ready");
  assert.match(await box.logs("one"), /listening/);
  assert.equal((await box.json("-w", "one", "stop")).length, 1);
  await box.refused("settings", ["-w", "one", "run"]);
  assert.match((await box.json("archive", "one")).notes[0], /skipped: \.workbay\/settings.toml:2/);
  assert.equal((await box.json("restore", "one")).setup.exit.reason, "not-started");
});
