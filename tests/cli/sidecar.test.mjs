import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { program } from "../../scripts/lib/build.mjs";
import {
  CONDUCTOR,
  exists,
  isAlive,
  page,
  read,
  Sandbox,
  until,
  write,
} from "../support/sandbox.mjs";

const SERVES = { [CONDUCTOR]: `scripts.run = "node server.cjs $WORKBAY_PORT"` };
const sidecarPid = async (box) => (await box.json("sidecar", "status")).pid;

test("many first clients start one sidecar, even in a home with a long path", async (t) => {
  const box = new Sandbox(t, { home: "long-".repeat(30) });
  box.repository();
  assert.equal(await sidecarPid(box), null);
  await Promise.all(Array.from({ length: 10 }, () => box.json("list")));
  const pid = await sidecarPid(box);
  await until(() => box.processes().length === 1);
  assert.equal(box.processes()[0].pid, pid);
  assert.match(
    read(box.home, "logs", fs.readdirSync(join(box.home, "logs"))[0]),
    new RegExp(`ready pid=${pid}`),
  );
});

test("by default, state is private in ~/.workbay and workspaces go to ~/workbay", async (t) => {
  const box = new Sandbox(t, { env: { WORKBAY_HOME: "" } });
  const { HOME } = box.env;
  box.repository();
  assert.equal((await box.json("new", "one")).path, join(HOME, "workbay/app/one"));
  for (const name of ["", "state.json", "run"])
    assert.equal(fs.statSync(join(HOME, ".workbay", name)).mode & 0o077, 0);

  write(HOME, { ".workbay/config.toml": 'workspaces_dir = "~/code"' });
  assert.equal((await box.json("new", "two")).path, join(HOME, "code/app/two"));
  write(HOME, { ".workbay/config.toml": '\nworkspace_dir = "~/code"' });
  assert.match(
    (await box.refused("settings", ["new", "three"])).message,
    /config.toml:2: .*workspaces_dir/,
  );
});

test("`sidecar stop` stops every run, and ports and trust outlast it", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository(SERVES);
  const { port } = await box.json("new", "one");
  await box.json("-w", "one", "run", "--wait");
  await box.json("sidecar", "stop");
  assert.equal(await page(port), null);
  const after = await box.status("one");
  assert.deepEqual([after.port, after.trusted, after.runs[0].exit.reason], [port, true, "stopped"]);
});

test("after the sidecar is killed, its runs are gone before the next one answers", async (t) => {
  const box = new Sandbox(t);
  const stubborn = `scripts.run.dev = { command = "node server.cjs $WORKBAY_PORT & trap '' INT; sleep 600", stop_timeout = 1 }`;
  box.repository({ [CONDUCTOR]: stubborn });
  const { pid } = await box.json("run", "--wait");
  await box.killSidecar();
  const [{ status, exit }] = (await box.status("root")).runs;
  assert.deepEqual([status, exit.reason, isAlive(pid)], ["stopped", "sidecar-lost", false]);
  assert.match(await box.logs("root"), /listening/);
});

test("it exits by itself, but not while something runs", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [CONDUCTOR]: `scripts.run = "sleep 2; touch finished"` });
  write(box.home, { "config.toml": "idle_exit_seconds = 1" });
  await box.json("run");
  const pid = await sidecarPid(box);
  await until(() => !isAlive(pid));
  assert.ok(exists(box.root, "finished"));
});

test("a newer client replaces an idle sidecar, and leaves a busy one", async (t) => {
  const box = new Sandbox(t);
  box.repository(SERVES);
  const older = join(box.dir, "older");
  fs.copyFileSync(program, older);
  fs.utimesSync(older, 1, 1);
  await box.start(older, ["run", "--wait"]).done;
  const pid = await sidecarPid(box);

  // An upgrade removes the old program from under its sidecar.
  fs.rmSync(older);
  assert.equal((await box.json("restart", "--wait")).status, "ready");
  assert.equal(await sidecarPid(box), pid);
  await box.json("stop");
  await until(async () => (await box.json("list")) && (await sidecarPid(box)) !== pid);
});

test("damaged state is reported and set aside, and its backup takes over", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository();
  write((await box.json("new", "one")).path, { "a.txt": "mine" });
  await box.json("archive", "one");
  for (const text of ['{ "format": 1, "repos', "", '{ "format": 1 }']) {
    await box.json("sidecar", "stop");
    write(box.home, { "state.json": text });
    const { message } = await box.refused("sidecar", ["list"]);
    assert.equal(read(/set aside as (.*)\.$/.exec(message)[1]), text);
    assert.equal((await box.status("one")).state, "archived");
  }
  assert.equal(read((await box.json("restore", "one")).path, "a.txt"), "mine");

  await box.json("sidecar", "stop");
  write(box.home, { "state.json": "{", "state.backup.json": "[" });
  assert.match((await box.refused("sidecar", ["list"])).hint, /start afresh/);
  assert.equal((await box.status("one")).kind, "external");
});

test("state from a newer release is left alone", async (t) => {
  const box = new Sandbox(t);
  box.repository();
  write(box.home, { "state.json": '{ "format": 99 }' });
  assert.match((await box.refused("sidecar", ["list"])).message, /newer Workbay/);
  assert.equal(read(box.home, "state.json"), '{ "format": 99 }');
});
