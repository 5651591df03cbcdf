// Create, list and archive, beside worktrunk.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { program } from "../../scripts/lib/build.mjs";
import { worktrunk } from "../../scripts/lib/peers.mjs";
import { thinned } from "../support/checkout.mjs";
import { until, write } from "../support/sandbox.mjs";
import { spareOf, tended } from "../support/standby.mjs";
import { inSandbox, inTurns, report, reportAlone, settle, time } from "./measure.mjs";

const LISTED = 20;

/** Git takes longer over files that are of this very second, as those of a user seldom are. */
const nextSecond = () => pause(1200);

export const createWithWorktrunk = (box, name, ...more) =>
  time(box, worktrunk, "switch", "--create", name, "--no-cd", "--yes", ...more);

/** Neither side's background work may fall in the other's turn. */
export async function quiet(box) {
  await tended(box);
  await until(() => box.processes().every(({ command }) => command.includes("sidecar")));
  settle();
}

export const workspaces = (tree) =>
  inSandbox(async (box) => {
    const root = box.repository();
    tree.fill(box);
    write(root, { ".gitignore": ".env\n" });
    box.shell(root, "git add -Af; git commit -qm Tree; git gc -q");
    write(root, { ".env": "A=1\n" });
    await box.json("trust", "--yes");
    await createAndArchive(box, tree);
    if (tree.targets.list) await list(box, tree);
  });

async function createAndArchive(box, { name, rounds, targets }) {
  const [firstStatus, peersStatus, sizes] = [[], [], []];
  const status = (path) => time(box, "git", "-C", path, "status");
  const create = async (title, mode, before) => {
    sizes.push((await tended(box, mode)).spareBytes);
    before?.();
    await nextSecond();
    settle();
    assert.equal(Boolean(spareOf(box)), mode === "checkout");
    const elapsed = time(box, program, "new", title);
    const { path } = await box.json("standby", "off").then(() => box.status(title));
    assert.equal(box.git(path, "rev-parse", "HEAD"), box.git(box.root, "rev-parse", "HEAD"));
    if (title.startsWith("spare")) firstStatus.push(status(path));
    assert.equal(box.git(path, "status", "--short", "--ignored"), "!! .env");
    return elapsed;
  };
  const commit = (round) => box.commit(box.root, { "a.txt": `${round}`, [`new/${round}`]: "" });
  const archive = async (title) => {
    await quiet(box);
    const elapsed = time(box, program, "archive", title);
    await thinned(box, title);
    await box.json("delete", title, "--yes");
    return elapsed;
  };
  const times = await inTurns(rounds, {
    spare: (round) => create(`spare-${round}`, "checkout"),
    moved: (round) => create(`moved-${round}`, "checkout", () => commit(round)),
    cold: (round) => create(`cold-${round}`, "off"),
    async peer(round) {
      await quiet(box);
      const elapsed = createWithWorktrunk(box, `peer-${round}`);
      peersStatus.push(status(join(box.dir, `app.peer-${round}`)));
      return elapsed;
    },
    async archive(round) {
      for (const title of [`moved-${round}`, `cold-${round}`]) await archive(title);
      return archive(`spare-${round}`);
    },
    async remove(round) {
      await quiet(box);
      return time(box, worktrunk, "remove", "--force", "--yes", `peer-${round}`);
    },
  });
  await quiet(box);
  report(`Create, ${name}`, times.spare, "worktrunk", times.peer, targets.spare);
  report("… the spare a commit behind", times.moved, "worktrunk", times.peer);
  report("… with no spare", times.cold, "worktrunk", times.peer, targets.cold);
  report("… the first `git status` after it", firstStatus, "after worktrunk", peersStatus);
  reportAlone(
    "… the spare on disk, in MB",
    sizes.filter(Boolean).map((bytes) => bytes / 1e6),
  );
  report(`Archive, ${name}`, times.archive, "worktrunk's remove", times.remove, targets.archive);
}

async function list(box, { name, targets }) {
  for (let index = 0; index < LISTED; index++) {
    const { path } = await box.json("new", `listed-${index}`);
    box.commit(path, { [`work-${index}`]: "committed" });
    write(path, { "a.txt": "edited", untracked: "" });
  }
  for (let index = 0; index < 5; index++) box.commit(box.root, { [`later-${index}`]: "" });
  await nextSecond();
  await quiet(box);
  const all = (await box.json("list")).filter(({ kind }) => kind === "managed");
  assert.deepEqual(
    all.map(({ changes }) => changes.summary),
    Array(LISTED).fill("3 files ↑1 ↓5"),
  );
  const { ours, peer } = await inTurns(9, {
    peer: () => time(box, worktrunk, "list"),
    ours: () => time(box, program, "list"),
  });
  report(`List ${LISTED} workspaces with changes, ${name}`, ours, "worktrunk", peer, targets.list);
}
