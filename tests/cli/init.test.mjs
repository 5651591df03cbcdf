import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exists, OWN, page, read, Sandbox, write } from "../support/sandbox.mjs";
import { VITE_PROJECT } from "../support/vite.mjs";

test("a repository with no settings gets from init to a server on its own port", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository(VITE_PROJECT);
  write(root, { ".env": "A=1", ".npmrc": "audit=false\nfund=false\nupdate-notifier=false" });
  const { suggestions, written } = await box.json("init");
  assert.deepEqual(
    suggestions.map(({ id }) => id),
    ["setup:node", "copy:.env*", "copy:.npmrc", "run:dev", "check:node"],
  );
  assert.deepEqual([written, exists(root, OWN)], [[], false]);

  await box.json("init", "--yes");
  const { path, port } = await box.json("new", "one", "--wait");
  assert.ok(exists(path, ".env") && exists(path, ".npmrc"));
  assert.deepEqual((await box.json("-w", "one", "run", "--wait")).ports, [port]);
  assert.equal(await page(port), "strict");
  await box.json("-w", "one", "check");
  assert.deepEqual((await box.json("init")).suggestions, []);
});

test("a copied node_modules survives the install, and the file keeps its comments and CRLF", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository(VITE_PROJECT);
  box.shell(root, "npm ci --offline --no-audit");
  write(root, {
    ".env": "A=1",
    "node_modules/.cache/kept": "",
    [OWN]: "\ufeff# ours\r\n[scripts]\r\nsetup = 'touch first' # why\r\n",
  });
  await box.refused("not-found", ["init", "setup:node", "run:nope"]);
  await box.json("init", "setup:node", "copy:node_modules");
  assert.match(read(root, OWN), /# ours\r\n\[scripts\]\r\n.*# why\r\n/s);
  assert.doesNotMatch(read(root, OWN), /[^\r]\n/);
  await box.json("settings", "set", "environment_variables.npm_config_offline", "true");
  const { path } = await box.json("new", "one", "--wait");
  for (const name of ["first", ".env", "node_modules/.cache/kept"])
    assert.ok(exists(path, name), name);
});

test("ignored files are found near the tracked ones, and not inside an ignored folder", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository({ ".gitignore": "*.pem\ndist/", "apps/web/a": "" });
  box.shell(root, "touch tracked.pem; git add -f tracked.pem");
  write(root, { "apps/web/certs/dev.pem": "", "dist/built.pem": "", "not-ignored.key": "" });
  assert.deepEqual(
    (await box.json("init")).suggestions.map(({ id }) => id),
    ["copy:apps/web/certs/dev.pem"],
  );
});

test("on a terminal it is a tick list", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository(VITE_PROJECT);
  const terminal = box.onTerminal("workbay init");
  await terminal.sees(/\[x\] check:node/);
  terminal.type(" \r");
  await terminal.sees(/Wrote run:dev, check:node to/);
  assert.doesNotMatch(read(root, OWN), /setup/);
});

test("it writes neither over a broken file nor through a link", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository(VITE_PROJECT);
  write(root, { [OWN]: "[scripts" });
  await box.refused("settings", ["init", "--yes"]);
  assert.equal(read(root, OWN), "[scripts");
  fs.rmSync(join(root, ".workbay"), { recursive: true });
  fs.symlinkSync(box.env.HOME, join(root, ".workbay"));
  await box.refused("conflict", ["init", "--yes"]);
  assert.ok(!exists(box.env.HOME, "settings.toml"));
});
