// These need file systems of their own, so the file runs itself again in a mount namespace.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exists, read, Sandbox, until, write } from "../support/sandbox.mjs";
import {
  archived,
  assertFresh,
  assertNoTrace,
  assertWhole,
  isListed,
  withWork,
  WORK,
} from "../support/wholeness.mjs";

const PAGE = 4096;

function mount(box, folder, options) {
  fs.mkdirSync(folder, { recursive: true });
  box.shell("/", `mount -t tmpfs -o ${options} tmpfs ${folder}`);
  box.unmount = () => box.shell("/", `umount -l ${folder}`);
}

/** Runs `command` with one more page free each time, until it succeeds and one more time. */
async function onAFullDisk(t, command, { prepare, check }) {
  const box = new Sandbox(t, { home: "disk/workbay" });
  const disk = join(box.dir, "disk");
  mount(box, disk, "size=4m");
  write(box.repository({}, { name: "disk/app" }), { ".env": "A=1\n" });
  let failures = 0;
  for (let pages = 0, code = 1; code !== 0; pages++) {
    assert.ok(pages < 100, "it never succeeds");
    const prepared = await prepare?.(box);
    await box.json("list");
    const { bavail, bsize } = fs.statfsSync(disk);
    fs.writeFileSync(join(disk, "filler"), Buffer.alloc(bavail * bsize - pages * PAGE));
    const result = await box.run(["--json", ...command]);
    code = result.code;
    if (code !== 0) {
      assert.match(JSON.parse(result.stdout).error.hint, /Free some disk space/, result.stdout);
      failures++;
    }
    await box.json("sidecar", "stop");
    fs.rmSync(join(disk, "filler"));
    await check(box, prepared).catch((cause) =>
      Promise.reject(new Error(`${pages} pages: ${result.stdout}`, { cause })),
    );
  }
  t.diagnostic(`${failures} failures`);
  assert.ok(failures > 0);
}

if (!process.env.OWN_MOUNTS) {
  test("full disks and other file systems", (t) => {
    const options = process.getuid() === 0 ? ["--mount"] : ["--mount", "--map-root-user"];
    const { status, stdout, stderr } = spawnSync(
      "unshare",
      [...options, process.execPath, "--test-reporter=spec", import.meta.filename],
      { env: { ...process.env, OWN_MOUNTS: "1", NODE_TEST_CONTEXT: undefined }, encoding: "utf8" },
    );
    t.diagnostic(stdout.split("ℹ tests")[0]);
    assert.equal(status, 0, stdout + stderr);
    assert.match(stdout, /ℹ pass 6\n/);
  });
} else {
  test("setup is repeated once after a full disk, and only if Workbay could make room", async (t) => {
    const box = new Sandbox(t, { home: "disk/workbay" });
    const disk = join(box.dir, "disk");
    mount(box, disk, "size=12m");
    const setup = "echo >> $SANDBOX/tries; head -c 2000000 /dev/zero > big.db";
    await box.trustedRepository(
      { ".workbay/settings.toml": `scripts = { setup = "${setup}", check = "seq 450000" }` },
      { name: "disk/app" },
    );
    await box.json("check");
    const { path } = await box.json("new", "one", "--wait");
    const fill = () =>
      box.shell(
        disk,
        `rm ${path}/big.db $SANDBOX/tries; cat /dev/zero >> filler || truncate -s -200k filler`,
      );
    fill();
    await box.json("-w", "one", "setup", "--wait");
    assert.equal(read(box.dir, "tries"), "\n\n");
    assert.match(await box.logs("one", "setup"), /The disk was full. Workbay has freed 3/);
    assert.match(await box.logs("root", "check"), /\n450000\n$/);

    fill();
    const { exit } = await box.failing("-w", "one", "setup", "--wait");
    assert.equal(read(box.dir, "tries"), "\n");
    assert.match(exit.logTail, /No space left on device/);
  });

  test("a create on a full disk leaves nothing half made", (t) =>
    onAFullDisk(t, ["new", "one"], {
      async check(box) {
        if (await isListed(box)) assertFresh(box, (await box.status("one")).path);
        else assertNoTrace(box, "one");
      },
    }));

  test("an archive on a full disk loses nothing", (t) =>
    onAFullDisk(t, ["archive", "one"], {
      prepare: withWork,
      check: (box, before) => assertWhole(box, "one", before),
    }));

  test("a restore on a full disk loses nothing", (t) =>
    onAFullDisk(t, ["restore", "one"], {
      prepare: archived,
      check: (box, before) => assertWhole(box, "one", before),
    }));

  test("a delete on a full disk has not begun, or is finished", (t) =>
    onAFullDisk(t, ["delete", "one", "--yes"], {
      prepare: archived,
      async check(box, before) {
        if (await isListed(box)) await assertWhole(box, "one", before);
        else await until(() => fs.readdirSync(join(box.home, "archives")).length === 0);
      },
    }));

  test("a workspace on another file system than the state is archived beside itself", async (t) => {
    const box = new Sandbox(t);
    mount(box, join(box.dir, "disk"), "size=4m");
    write(box.home, { "config.toml": `workspaces_dir = "${box.dir}/disk"` });
    write(box.repository(), { ".env": "A=1\n" });
    const { path } = await box.json("new", "one");
    assertFresh(box, path);
    box.shell(path, WORK);
    const before = await archived(box);
    assert.ok(exists(box.dir, "disk/app/.workbay-archives"));
    await assertWhole(box, "one", before);
  });
}
