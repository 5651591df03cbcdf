// Times what a user waits for beside a peer doing the same job, turn and turn about.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { program } from "../../scripts/lib/build.mjs";
import { connectAddon } from "../support/addon.mjs";
import { installMise, mise } from "../../scripts/lib/programs.mjs";
import { CONDUCTOR, OWN, Sandbox, until, write } from "../support/sandbox.mjs";
import { VITE_PROJECT } from "../support/vite.mjs";

const TREES = [
  { files: 1_300, rounds: 15 },
  { files: 20_000, rounds: 5 },
];
const START_ROUNDS = 60;

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
const rows = [];

function report(job, ours, peerName, peers) {
  const [a, b] = [median(ours), median(peers)];
  const more = `${a >= b ? "+" : ""}${(a - b).toFixed(1)}`;
  rows.push(
    `| ${job} | ${a.toFixed(1)} | ${peerName} | ${b.toFixed(1)} | ${(a / b).toFixed(2)} | ${more} |`,
  );
}

function time(box, file, ...args) {
  const began = performance.now();
  const { status, stderr } = spawnSync(file, args, {
    cwd: box.root,
    env: box.env,
    maxBuffer: Infinity,
  });
  const elapsed = performance.now() - began;
  assert.equal(status, 0, String(stderr));
  return elapsed;
}

/** Neither side should pay for writing out what the other has left in the page cache. */
const settle = () => spawnSync("sync");

function sourceTree(count) {
  const file = (index) => [
    `src/${index % 37}/${Math.floor(index / 740)}/file-${index}.js`,
    Array.from(
      { length: 20 + ((index * 7919) % 200) },
      (_, line) => `export const v${line} = ${index * line};\n`,
    ).join(""),
  ];
  return Object.fromEntries(Array.from({ length: count }, (_, index) => file(index)));
}

async function lifeCycle({ files, rounds }) {
  const box = new Sandbox();
  try {
    box.git(box.dir, "config", "--global", "gc.auto", "0");
    const root = await box.trustedRepository(sourceTree(files));
    box.git(root, "gc", "-q");
    write(root, { ".env": "A=1\n" });
    const [create, add, archive, remove] = [[], [], [], []];
    for (let round = 0; round < rounds; round++) {
      settle();
      create.push(time(box, program, "new", `ours-${round}`));
      settle();
      add.push(
        time(box, "git", "worktree", "add", "-q", "-b", `peer-${round}`, `../peer-${round}`),
      );
    }
    const { path } = await box.status("ours-0");
    assert.equal(box.git(path, "status", "--short", "--ignored"), "!! .env");

    for (let round = 0; round < rounds; round++) {
      settle();
      archive.push(time(box, program, "archive", `ours-${round}`));
      // This waits for the thinning that follows an archive in the background.
      await box.refused("conflict", ["delete", `ours-${round}`]);
      settle();
      remove.push(time(box, "git", "worktree", "remove", "--force", `../peer-${round}`));
    }
    const size = `${files.toLocaleString("en")} files`;
    report(`Create, ${size}`, create, "`git worktree add`", add);
    report(`Archive, ${size}`, archive, "`git worktree remove --force`", remove);
  } finally {
    await box.close();
  }
}

async function firstInstruction() {
  const box = new Sandbox();
  try {
    const script = "echo $EPOCHREALTIME > $SANDBOX/began";
    const root = await box.trustedRepository({ [OWN]: `scripts.run = '${script}'` });
    const connection = await connectAddon(box);
    const place = { dir: root, workspace: (await box.status("root")).id };
    const exits = (file, ...args) =>
      once(spawn(file, args, { cwd: root, env: box.env, stdio: "ignore" }), "exit");
    const ways = {
      shell: () => exits("bash", "-c", script),
      cli: () => exits(program, "run"),
      addon: () => connection.call("run/start", { place, restart: false }),
    };
    const times = { shell: [], cli: [], addon: [] };
    await box.json("run", "--wait");
    for (let round = 0; round < START_ROUNDS; round++) {
      for (const [way, start] of Object.entries(ways)) {
        fs.writeFileSync(join(box.dir, "began"), "");
        const asked = performance.timeOrigin + performance.now();
        await start();
        const began = await until(() => fs.readFileSync(join(box.dir, "began"), "utf8"));
        times[way].push(Number(began) * 1000 - asked);
        await connection.call("run/wait", { place, script: "run:default" });
      }
    }
    await connection.close();
    report("Run to first instruction, CLI", times.cli, "`bash -c`", times.shell);
    report("Run to first instruction, editor's addon", times.addon, "`bash -c`", times.shell);
  } finally {
    await box.close();
  }
}

async function questions() {
  const box = new Sandbox(null, { env: { MISE_OFFLINE: "1" } });
  try {
    const scripts = ["web", "api", "docs"].map(
      (id) => `[scripts.run.${id}]\ncommand = "npm run ${id}"`,
    );
    await box.trustedRepository({
      ...VITE_PROJECT,
      ".nvmrc": process.versions.node,
      [OWN]: `environment_variables.URL = "http://localhost:$WORKBAY_PORT"`,
      [CONDUCTOR]: `scripts.setup = "true"\n${scripts.join("\n")}`,
      ".hoplite/settings.json": `{"scripts": {"check": {"command": "npm test"}}}`,
    });
    const { path } = await box.json("new", "one", "--wait");
    const place = { dir: path, workspace: null };
    const connection = await connectAddon(box);
    await compare(
      box,
      START_ROUNDS,
      "Settings, CLI",
      [program, "-C", path, "settings"],
      ["git", "config", "--list", "--show-origin"],
    );
    await compare(
      box,
      START_ROUNDS,
      "Settings, editor's addon",
      () => connection.call("settings/get", { place }),
      ["git", "config", "--list", "--show-origin"],
    );
    await compare(
      box,
      START_ROUNDS,
      "Environment, CLI",
      [program, "-C", path, "env"],
      [mise, "env", "--json"],
      "`mise env`",
    );
    await connection.close();
  } finally {
    await box.close();
  }
}

async function suggestions(where, folder, pattern) {
  const box = new Sandbox();
  try {
    const root = box.repository({ ...sourceTree(1_300), ...VITE_PROJECT, ".gitignore": pattern });
    const file = (_, index) => [`${folder}/${index % 1000}/${index}.out`, ""];
    write(root, Object.fromEntries(Array.from({ length: 100_000 }, file)));
    assert.ok((await box.json("init")).suggestions.some(({ id }) => id === "run:dev"));
    const job = `Suggestions, 100,000 ignored files ${where}`;
    await compare(
      box,
      11,
      job,
      [program, "init", "--list"],
      ["git", "status", "--ignored=matching"],
    );
  } finally {
    await box.close();
  }
}

/** `ours` is a command, or a call to wait for. */
async function compare(box, rounds, job, ours, peer, peerName = `\`${peer.join(" ")}\``) {
  const timeCall = async () => {
    const began = performance.now();
    await ours();
    return performance.now() - began;
  };
  const [own, peers] = [[], []];
  settle();
  for (let round = 0; round < rounds; round++) {
    own.push(Array.isArray(ours) ? time(box, ...ours) : await timeCall());
    peers.push(time(box, ...peer));
  }
  report(job, own, peerName, peers);
}

installMise();
await firstInstruction();
await questions();
await suggestions("in an ignored folder", "node_modules", "node_modules/");
await suggestions("matched one by one", "out", "*.out");
for (const tree of TREES) await lifeCycle(tree);

console.log(
  `\n${cpus().length} cores, ${cpus()[0].model}. Medians in ms; a ratio under 1 is faster than the peer.\n`,
);
console.log(
  "| Job | Workbay | Peer | Peer's time | Ratio | Difference |\n|---|---|---|---|---|---|",
);
console.log(rows.join("\n"));
