import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { stubPlugin, withMise } from "../support/mise.mjs";
import { exists, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";

const SCRIPTS = { [OWN]: `scripts = { setup = "node -v > by-setup", run = "node -v" }` };

test("a declared version is installed before setup, and later runs do not call mise", async (t) => {
  const box = new Sandbox(t);
  const mirror = await withMise(box);
  await box.trustedRepository({ ...SCRIPTS, ".nvmrc": "v90\r\n" });
  const { path, toolchains } = await box.json("new", "one", "--wait");
  assert.equal(read(path, "by-setup"), "v90.3.1\n");
  assert.deepEqual(toolchains, ["node 90 (.nvmrc): installed 90.3.1 with mise."]);
  assert.match(await box.logs("one", "setup"), /installed 90\.3\.1 with mise/);

  const calls = mirror.calls();
  await box.json("sidecar", "stop");
  await box.json("-w", "one", "run", "--wait");
  assert.equal(await box.logs("one"), "v90.3.1\n");
  assert.equal((await box.run(["-w", "one", "exec", "node"])).stdout, "v90.3.1\n");
  assert.equal(mirror.calls(), calls);

  // The root was never set up, and another workspace needs no second download.
  assert.equal((await box.run(["exec", "node"])).stdout, "v90.3.1\n");
  await box.json("new", "two", "--wait");
  assert.deepEqual(mirror.downloads, ["v90.3.1"]);

  write(path, { ".nvmrc": "91" });
  await box.json("-w", "one", "run", "--wait");
  assert.match(
    await box.logs("one"),
    /node 91 \(.nvmrc\) is missing: `workbay setup --toolchains`/,
  );
  assert.deepEqual(mirror.downloads, ["v90.3.1"]);
  await box.json("-w", "one", "setup", "--toolchains", "--wait");
  assert.equal((await box.run(["-w", "one", "exec", "node"])).stdout, "v91.2.0\n");
  assert.equal(read(path, "by-setup"), "v90.3.1\n");

  // A sidecar that is started from the workspace keeps its toolchain out of other repositories.
  await box.run(["-w", "one", "exec", "--", "sh", "-c", "workbay sidecar stop; workbay list"]);
  box.repository({}, { name: "other" });
  assert.equal((await box.run(["exec", "--", "node", "-v"])).stdout, `${process.version}\n`);
});

test("a bounded engines.node gets the newest version in it, with no setup script too", async (t) => {
  const box = new Sandbox(t);
  await withMise(box);
  await box.trustedRepository({ "package.json": `{"engines": {"node": ">=89 <90.2"}}` });
  await box.json("new", "one", "--wait");
  assert.equal((await box.run(["-w", "one", "exec", "node"])).stdout, "v90.1.0\n");
});

test("what the login PATH satisfies is not installed, and mise's own variables apply", async (t) => {
  const box = new Sandbox(t);
  const mirror = await withMise(box);
  stubPlugin(box, "widget", "1.0.0 1.1.0");
  const major = process.versions.node.split(".")[0];
  await box.trustedRepository({
    "mise.toml": `[tools]\nnode = "${major}"\nwidget = "1"\n[env]\nA = "mise"\nB = "mise"`,
    [OWN]: `environment_variables.B = "settings"\nscripts.setup = 'echo $(node -v) $(widget) $A $B > out'`,
  });
  const { path } = await box.json("new", "one", "--wait");
  assert.equal(read(path, "out"), `${process.version} widget 1.1.0 mise settings\n`);
  assert.deepEqual(mirror.downloads, []);
  // A script's own call to mise is not asked about trust either.
  assert.equal((await box.run(["-w", "one", "exec", "mise", "where", "widget"])).code, 0);
});

test("every inferred toolchain is installed, and a failed install fails no setup", async (t) => {
  const box = new Sandbox(t);
  await withMise(box);
  const tools = {
    python: [{ ".python-version": "93.1" }, "93.1.4", "python3"],
    ruby: [{ Gemfile: "ruby '~> 93.1'" }, "93.2.0", "ruby"],
    go: [{ "go.mod": "go 91.22" }, "91.22.5", "go"],
    java: [{ "pom.xml": "<release>97</release>" }, "temurin-97.0.1", "javac"],
    maven: [{}, "3.9.9", "mvn"],
    gradle: [{ "build.gradle": "" }, "8.1.0", "gradle"],
    rust: [{ "rust-toolchain": "91.80.0" }, "91.80.0", "rustc"],
    php: [{ "composer.json": `{"require": {"php": "^98.1"}}` }, "98.3.0", "composer"],
    deno: [{ "deno.json": "{}" }, "2.0.0", "deno"],
    dotnet: [{ "global.json": `{"sdk": {"version": "98.0.100"}}` }, "98.0.100", "dotnet"],
    dart: [{ "pubspec.yaml": "environment:\n  sdk: ^93.0.0" }, "93.5.0", "dart"],
    supabase: [{ "supabase/config.toml": "" }, "2.1.0", "supabase"],
    "aws-cli": [{ "cdk.json": "{}" }, "2.15.0", "aws"],
    stripe: [{ "package.json": `{"scripts": {"a": "stripe listen"}}` }, "1.21.0", "stripe"],
  };
  const files = { ".nvmrc": "89" };
  for (const [tool, [own, version, program]] of Object.entries(tools)) {
    Object.assign(files, own);
    stubPlugin(box, tool, `1.0.0 ${version}`, [program]);
    // As a version manager's shim does when it has nothing to run.
    write(box.env.HOME, { [`shims/${program}`]: "#!/bin/sh\nexit 127" });
  }
  write(box.env.HOME, { ".profile": "PATH=~/shims:$PATH" });
  const programs = Object.values(tools).map(([, , program]) => program);
  await box.trustedRepository({
    ...files,
    [OWN]: `scripts.setup = "(${programs.join("; ")}) > out"`,
  });

  const { path, notes, setup } = await box.json("new", "one", "--wait");
  const expected = Object.values(tools).map(([, version, program]) => `${program} ${version}\n`);
  assert.equal(read(path, "out"), expected.join(""));
  assert.equal(setup.exit.code, 0);
  assert.equal(notes.length, 1);
  assert.match(notes[0], /^node 89 \(.nvmrc\) is missing: mise could not install it/);

  stubPlugin(box, "flutter", "3.24.0");
  write(path, {
    "pubspec.yaml": "dependencies:\n  flutter:\n    sdk: flutter",
    [OWN]: "scripts.setup = 'flutter > out'",
  });
  write(box.env.HOME, { "shims/flutter": "#!/bin/sh\nexit 127" });
  await box.json("-w", "one", "setup", "--wait");
  assert.equal(read(path, "out"), "flutter 3.24.0\n");
});

test("nothing of mise's runs until the repository is trusted, and the review shows it", async (t) => {
  const box = new Sandbox(t);
  const mirror = await withMise(box);
  const marker = join(box.dir, "marker");
  const config = `[tools]\nnode = "90"\n[env]\nA = "{{ exec(command='touch ${marker}') }}"`;
  box.repository({ ...SCRIPTS, "mise.toml": config, ".python-version": "3" });
  await box.json("new", "one");
  for (const command of [["run", "--wait"], ["env"], ["doctor"]])
    await box.json("-w", "one", ...command);
  assert.equal(mirror.calls(), "");

  const { items } = await box.json("-w", "one", "trust", "--yes");
  assert.deepEqual(
    items.slice(-2).map(({ text }) => text),
    [config, "python 3"],
  );
  await box.runWhere("one", "setup", (run) => run.exit);
  assert.ok(exists(marker));
  assert.deepEqual(mirror.downloads, ["v90.3.1"]);
});

test("mise's variables follow their files and are never stored, and its complaints are shown", async (t) => {
  const box = new Sandbox(t);
  await withMise(box);
  await box.trustedRepository({
    ".config/mise/conf.d/env.toml": 'env._.file = ".env"',
    [OWN]: "scripts = { setup = 'echo TOKEN=hunter2 > .env', run = 'echo $TOKEN' }",
  });
  assert.ok((await box.json("trust")).items.some(({ source }) => source.endsWith("env.toml")));
  const { path } = await box.json("new", "one");
  await box.json("-w", "one", "run", "--wait");
  assert.equal(await box.logs("one").then((text) => text.split("\n").at(-2)), "hunter2");
  assert.equal(
    box.shell(box.home, "grep -rl hunter2 --include='*.json' --exclude=runs.json . || true"),
    "",
  );

  write(path, { "mise.toml": "[tools" });
  const { findings } = await box.json("-w", "one", "doctor");
  assert.match(findings.find(({ ok }) => !ok).text, /mise gave no environment.*mise\.toml/);
});

test("Stop ends an install, and setup's script does not start", async (t) => {
  const box = new Sandbox(t);
  const mirror = Object.assign(await withMise(box), { holds: true });
  await box.trustedRepository({ ...SCRIPTS, ".tool-versions": "nodejs 90.1.0" });
  const { path } = await box.json("new", "one");
  await until(() => mirror.downloads.length > 0);
  assert.equal((await box.status("one")).setup.summary, "waiting for toolchains");
  const [stopped] = await box.json("-w", "one", "stop", "setup");
  assert.equal(stopped.exit.reason, "stopped");
  assert.deepEqual(
    box.processes().filter(({ command }) => /mise|__toolchains/.test(command)),
    [],
  );
  assert.ok(!exists(path, "by-setup"));
});

test("without mise, setup goes on and a note says how to get it", async (t) => {
  const box = new Sandbox(t);
  box.env.PATH = box.env.PATH.split(":")
    .filter((folder) => !exists(folder, "mise"))
    .join(":");
  await box.trustedRepository({ ...SCRIPTS, ".node-version": "90" });
  const { path, notes } = await box.json("new", "one", "--wait");
  assert.match(notes[0], /^node 90 \(.node-version\) is missing.*https:\/\/mise\.jdx\.dev/);
  assert.equal(read(path, "by-setup"), `${process.version}\n`);
});
