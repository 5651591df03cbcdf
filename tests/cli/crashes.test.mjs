import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exists, Sandbox, until, write } from "../support/sandbox.mjs";
import { tended } from "../support/standby.mjs";
import {
  archived,
  assertFresh,
  assertNoTrace,
  assertWhole,
  inside,
  isListed,
  withWork,
} from "../support/wholeness.mjs";

/**
 * Runs the commands again and again, killing the sidecar one step later each time, until they get
 * through. `check` is run on what the next sidecar makes of it. Returns what it said, in order.
 */
async function killAtEveryStep(t, commands, { prepare, check }) {
  const box = new Sandbox(t);
  write(box.repository(), { ".env": "A=1\n" });
  const [shim, armed] = ["kill-at.so", "armed"].map((name) => join(box.dir, name));
  box.shell(box.dir, `cc -shared -fPIC -w -o ${shim} ${import.meta.dirname}/../support/kill-at.c`);
  const outcomes = [];
  for (let step = 1, survived = false; !survived; step++) {
    const prepared = await prepare?.(box, step);
    await box.json("sidecar", "stop");
    await box.run(["env"], { env: { LD_PRELOAD: shim, KILL_AT: `${step}`, KILL_ARMED: armed } });
    const { pid } = await box.json("sidecar", "status");
    fs.writeFileSync(armed, "");
    for (const command of commands) await box.run(command);
    fs.rmSync(armed);
    survived = (await box.json("sidecar", "status")).pid === pid;
    outcomes.push(
      await check(box, prepared).catch((cause) =>
        Promise.reject(new Error(`step ${step}`, { cause })),
      ),
    );
  }
  t.diagnostic(`${outcomes.length - 1} steps`);
  assert.ok(outcomes.length > 15);
  return [...new Set(outcomes)];
}

const leavesNoArchive = (box) => until(() => inside(box.home, "archives").length === 0);

const withSpare = async (box) => {
  await box.json("trust", "--yes");
  assert.ok((await tended(box, "checkout")).spareBytes);
  box.commit(box.root, {});
};

for (const [how, prepare] of Object.entries({ afresh: undefined, "from a spare": withSpare }))
  test(`a create ${how} that is killed at any step is undone or finished`, async (t) => {
    const outcomes = await killAtEveryStep(t, [["new", "one"]], {
      prepare,
      async check(box) {
        const isMade = await isListed(box);
        if (isMade) {
          assertFresh(box, (await box.status("one")).path);
          await box.json("archive", "one");
          await box.json("delete", "one", "--yes");
        }
        assertNoTrace(box, "one");
        return isMade;
      },
    });
    assert.deepEqual(outcomes, [false, true]);
  });

test("an archive that is killed at any step, its thinning included, loses nothing", async (t) => {
  const outcomes = await killAtEveryStep(
    t,
    [
      ["archive", "one"],
      ["delete", "one"],
    ],
    {
      prepare: withWork,
      async check(box, before) {
        const state = await assertWhole(box, "one", before);
        await leavesNoArchive(box);
        return state;
      },
    },
  );
  assert.deepEqual(outcomes, ["active", "archived"]);
});

test("a restore that is killed at any step loses nothing", async (t) => {
  const outcomes = await killAtEveryStep(t, [["restore", "one"]], {
    prepare: archived,
    async check(box, before) {
      const state = await assertWhole(box, "one", before);
      await leavesNoArchive(box);
      assert.equal(box.git(box.root, "for-each-ref", "refs/workbay"), "");
      return state;
    },
  });
  assert.deepEqual(outcomes, ["archived", "active"]);
});

test("a delete that is killed at any step has not begun, or is finished", async (t) => {
  const outcomes = await killAtEveryStep(t, [["delete", "one", "--yes"]], {
    prepare: archived,
    async check(box, before) {
      if (await isListed(box)) return assertWhole(box, "one", before);
      box.git(box.root, "branch", "-qD", "one");
      assertNoTrace(box, "one");
      await leavesNoArchive(box);
      return "gone";
    },
  });
  assert.deepEqual(outcomes, ["archived", "gone"]);
});

for (const [how, command, isListedAfter] of [
  ["removes with git", "git worktree remove --force $P", false],
  ["removes by hand", "rm -rf $P", true],
  ["moves with git", "git worktree move $P $SANDBOX/moved", true],
  ["moves by hand", "mv $P $SANDBOX/moved", true],
]) {
  test(`a worktree that another tool ${how} has its runs stopped, unasked`, async (t) => {
    const box = new Sandbox(t);
    box.repository({ ".workbay/settings.toml": "scripts.run = 'node server.cjs $WORKBAY_PORT'" });
    const { path } = await box.json("new", "one");
    await box.json("-w", "one", "run", "--wait");
    box.shell(box.root, command.replace("$P", path));
    await until(() => !box.processes().some((it) => it.command.includes("server.cjs")));
    assert.equal(await isListed(box), isListedAfter);
    assert.ok(!exists(path));
  });
}
