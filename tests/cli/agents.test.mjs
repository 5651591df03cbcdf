import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { program } from "../../scripts/lib/build.mjs";
import { withAgents } from "../support/agents.mjs";
import { connectAgent } from "../support/mcp.mjs";
import { cloned } from "../support/remote.mjs";
import { exists, isAlive, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";

function sandbox(t) {
  const box = new Sandbox(t);
  const recordOf = withAgents(box);
  /** Starts it and stops it again. */
  const started = async (workspace, name, ...args) => {
    const { pid } = await box.json("-w", workspace, "agent", name, "--", ...args);
    const record = await recordOf(name === "mine" ? "helper" : name, pid);
    await box.json("-w", workspace, "stop", `agent:${name}`);
    return record;
  };
  return { box, recordOf, started };
}

test("each agent starts in the workspace, with its environment and Workbay's tools", async (t) => {
  const { box, started } = sandbox(t);
  box.env.OPENCODE_CONFIG_CONTENT = `{"model": "x"}`;
  await box.trustedRepository({
    [OWN]: `scripts.setup = "sleep 600"\nenvironment_variables.A = "1"`,
  });
  write(box.home, { "config.toml": `agents.mine = "helper --say 'a b'"` });
  const { id, path, port } = await box.json("new", "one");
  const server = {
    command: program,
    args: ["--workspace", id, "mcp"],
    env: { WORKBAY_HOME: box.home },
  };

  const prompt = "fix 'it' $(now)";
  const { args, env, cwd } = await started("one", "claude", prompt);
  assert.deepEqual([cwd, env.WORKBAY_AGENT, env.WORKBAY_PORT, env.A], [path, "1", `${port}`, "1"]);
  assert.deepEqual(args, [`--mcp-config=${env.WORKBAY_MCP_CONFIG}`, prompt]);
  assert.deepEqual(JSON.parse(read(env.WORKBAY_MCP_CONFIG)), { mcpServers: { workbay: server } });
  assert.match(await (await connectAgent(box, server)).ok("workspace_status"), /^one\n/);

  assert.deepEqual(JSON.parse((await started("one", "opencode")).env.OPENCODE_CONFIG_CONTENT), {
    model: "x",
    mcp: {
      workbay: { type: "local", command: [program, ...server.args], environment: server.env },
    },
  });
  assert.deepEqual(
    (await started("one", "codex")).args,
    [
      `command="${program}"`,
      `args=${JSON.stringify(server.args)}`,
      "tool_timeout_sec=1800",
      `env.WORKBAY_HOME="${box.home}"`,
    ].flatMap((it) => ["-c", `mcp_servers.workbay.${it}`]),
  );
  await started("one", "gemini");
  const extension = JSON.parse(
    read(box.env.HOME, ".gemini/extensions/workbay/gemini-extension.json"),
  );
  assert.deepEqual(extension.mcpServers, { workbay: { ...server, args: ["mcp"] } });
  assert.deepEqual((await started("one", "mine")).args, ["--say", "a b"]);
  assert.match(
    (await box.refused("not-found", ["agent", "nope"])).hint,
    /claude, opencode, codex, gemini, mine/,
  );
});

test("an agent gets its tools from a sidecar whose program an upgrade has removed", async (t) => {
  const box = new Sandbox(t);
  withAgents(box);
  const older = join(box.dir, "older");
  fs.copyFileSync(program, older);
  box.repository();
  await box.start(older, ["trust", "--yes"]).done;
  fs.rmSync(older);
  await box.json("agent", "claude");
  const { id } = await box.status("root");
  const { command } = JSON.parse(read(box.home, "logs", id, "mcp.json")).mcpServers.workbay;
  assert.match((await box.start(command, ["--version"]).done).stdout, /^workbay \d/);
});

test("until there is trust, the repository's agent files are off, or the agent is refused", async (t) => {
  const { box, started } = sandbox(t);
  box.repository({ [OWN]: `environment_variables.A = "1"`, "CLAUDE.md": "" });
  const claude = await started("root", "claude");
  assert.deepEqual([claude.args.at(-1), claude.env.A], ["--setting-sources=user", undefined]);
  for (const name of ["codex", "gemini"]) await started("root", name);
  await box.refused("forbidden", ["agent", "claude"], { env: { WORKBAY_AGENT: "1" } });

  write(box.dir, { version: "1.19.5" });
  const { env } = await started("root", "opencode");
  assert.deepEqual(
    [env.OPENCODE_DISABLE_PROJECT_CONFIG, env.OPENCODE_CONFIG_PROJECT_DISABLE],
    ["1", "1"],
  );
  write(box.root, { ".opencode/plugins/a.js": "" });
  assert.match(
    (await box.refused("untrusted", ["agent", "opencode"])).message,
    /1.19.5 may run .* plugins from .opencode/,
  );
  await box.refused("untrusted", ["agent", "claude"]);
  write(box.dir, { version: "nightly" });
  assert.match((await box.refused("untrusted", ["agent", "claude"])).message, /unknown version/);
  write(box.dir, { version: "opencode v2.0.1" });
  await started("root", "opencode");

  await box.json("trust", "--yes");
  assert.equal((await started("root", "claude")).args.length, 1);
});

test("someone's unmerged hooks stay off until they are approved, and a fork gets no agent", async (t) => {
  const { box, started } = sandbox(t);
  const push = cloned(box);
  await box.json("trust", "--yes");
  push("theirs", { ".claude/settings.json": `{"hooks": {}}` });
  await box.json("new", "--branch", "theirs");
  assert.equal((await started("theirs", "claude")).args.at(-1), "--setting-sources=user");
  assert.match((await box.json("-w", "theirs", "trust", "--yes")).text, /\.claude\/settings\.json/);
  assert.equal((await started("theirs", "claude")).args.length, 1);

  const command = '"$CLAUDE_PROJECT_DIR"/scripts/start.sh';
  push("main", {
    ".claude/settings.json": JSON.stringify({ hooks: [{ command }] }),
    "scripts/start.sh": "",
  });
  for (const [index, file] of ["scripts/start.sh", ".claude/hooks/lib/a.sh"].entries()) {
    push(`code-${index}`, { [file]: "changed" });
    await box.json("new", "--branch", `code-${index}`);
    assert.equal((await started(`code-${index}`, "claude")).args.at(-1), "--setting-sources=user");
  }

  push("refs/pull/7/head", { "a.txt": "fork" });
  await box.json("new", "--pr", "7");
  await box.refused("untrusted", ["-w", "pr-7", "agent", "codex"]);
});

test("an agent outlives its terminal and Stop All, and archive stops all but the one that asks", async (t) => {
  const { box, recordOf } = sandbox(t);
  const { path } = await box.trustedRepository().then(() => box.json("new", "one"));
  const first = box.onTerminal("workbay -w one agent claude");
  await first.sees(/claude is listening/);
  first.type("\x1d");
  await first.done;
  await box.json("-w", "one", "agent", "codex");
  await box.json("-w", "one", "stop", "--all");
  const pids = [(await recordOf("claude")).pid, (await recordOf("codex")).pid];
  assert.deepEqual(pids.map(isAlive), [true, true]);

  const second = box.onTerminal("workbay -w one agent claude");
  await second.sees(/claude is listening/);
  second.type("workbay archive\r");
  await second.sees(/Archived one/);
  assert.deepEqual([...pids.map(isAlive), exists(path)], [true, false, false]);
  await box.json("delete", "one", "--yes");
  await until(() => !isAlive(pids[0]));
});

test("Claude Code's hooks make a workspace that is set up, and archive it with its work", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({
    [OWN]: `scripts.setup = "echo noise; echo $WORKBAY_PORT > port.db"`,
  });
  const { hooks } = await box.json("hook", "config");
  const fire = (name, fields) => {
    const hook = box.start("sh", ["-c", hooks[name][0].hooks[0].command], { cwd: box.dir });
    hook.child.stdin.end(
      JSON.stringify({ session_id: "s", cwd: box.root, hook_event_name: name, ...fields }),
    );
    return hook.done;
  };
  const { stdout } = await fire("WorktreeCreate", { name: "bold-oak" });
  const { path, port } = await box.status("bold-oak");
  assert.deepEqual([stdout, read(path, "port.db")], [`${path}\n`, `${port}\n`]);

  write(path, { "d/work": "mine" });
  assert.equal((await fire("WorktreeRemove", { worktree_path: `${path}/d` })).code, 1);
  assert.equal((await fire("WorktreeRemove", { worktree_path: path })).code, 0);
  assert.ok(!exists(path));
  assert.equal((await fire("WorktreeCreate", { name: "bold-oak" })).stdout, stdout);
  assert.equal(read(path, "d/work"), "mine");
  assert.equal((await fire("WorktreeCreate", {})).code, 2);
});
