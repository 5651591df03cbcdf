// Commands that only tell. Their peers do the nearest job, not the same one.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { program } from "../../scripts/lib/build.mjs";
import { mise } from "../../scripts/lib/programs.mjs";
import { CONDUCTOR, OWN, write } from "../support/sandbox.mjs";
import { script } from "../support/servers.mjs";
import { VITE_PROJECT } from "../support/vite.mjs";
import { inSandbox, inTurns, report, reportAlone, settle, time, timeCall } from "./measure.mjs";
import { flood } from "./output.mjs";
import { sourceTree } from "./trees.mjs";

export async function questions() {
  await inSandbox(mcp);
  await inSandbox(settings, { MISE_OFFLINE: "1" });
  await inSandbox((box) =>
    suggestions(box, "in an ignored folder", "node_modules", "node_modules/"),
  );
  await inSandbox((box) => suggestions(box, "matched one by one", "out", "*.out"));
}

async function compare(box, job, args, peerName, peer) {
  settle();
  const sides = { ours: () => time(box, program, ...args), peers: () => time(box, ...peer) };
  const { ours, peers } = await inTurns(21, sides);
  report(job, ours, `\`${peerName}\``, peers);
}

async function settings(box) {
  const scripts = ["web", "api", "docs"].map((id) => script(id, `npm run ${id}`));
  await box.trustedRepository({
    ...VITE_PROJECT,
    ".nvmrc": process.versions.node,
    [OWN]: `environment_variables.URL = "http://localhost:$WORKBAY_PORT"`,
    [CONDUCTOR]: `scripts.setup = "true"\n${scripts.join("")}`,
    ".hoplite/settings.json": `{"scripts": {"check": {"command": "npm test"}}}`,
  });
  box.root = (await box.json("new", "one", "--wait")).path;
  await compare(box, "Settings", ["settings"], "git config -l", [
    "git",
    "config",
    "-l",
    "--show-origin",
  ]);
  await compare(box, "Environment", ["env"], "mise env", [mise, "env", "--json"]);
}

async function suggestions(box, where, folder, pattern) {
  const root = box.repository({ ...sourceTree(1_300), ...VITE_PROJECT, ".gitignore": pattern });
  const file = (_, index) => [`${folder}/${index % 1000}/${index}.out`, ""];
  write(root, Object.fromEntries(Array.from({ length: 100_000 }, file)));
  assert.ok((await box.json("init")).suggestions.some(({ id }) => id === "run:dev"));
  const peer = ["git", "status", "--ignored=matching"];
  await compare(
    box,
    `Suggestions, 100,000 ignored files ${where}`,
    ["init", "--list"],
    "git status --ignored",
    peer,
  );
}

async function mcp(box) {
  await box.trustedRepository({ [OWN]: script("dev", flood(box, 20)) });
  await box.json("run", "--wait");
  const clientInfo = { name: "bench", version: "1" };
  const call = (id, name) => ({ id, method: "tools/call", params: { name, arguments: {} } });
  const [first, tail] = [[], []];
  for (let round = 0; round < 21; round++) {
    const began = performance.now();
    const { child, done } = box.start(program, ["mcp"]);
    const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
    const tell = (message) =>
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const ask = async (message) => (tell(message), (await answers.next()).value);
    await ask({
      id: 0,
      method: "initialize",
      params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo },
    });
    tell({ method: "notifications/initialized" });
    assert.match(await ask(call(1, "preview_stop")), /Nothing to stop/);
    first.push(performance.now() - began);
    tail.push(
      await timeCall(async () =>
        assert.match(await ask(call(2, "GetTerminalOutput")), /INFO request/),
      ),
    );
    child.stdin.end();
    await done;
  }
  reportAlone("`workbay mcp`, from its start to its first tool's answer", first, 30);
  reportAlone("… the last 100 lines of a full log", tail, 20);
}
