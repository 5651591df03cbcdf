import assert from "node:assert/strict";
import { test } from "node:test";
import { connectAgent } from "../support/mcp.mjs";
import { cloned } from "../support/remote.mjs";
import { exists, OWN, page, Sandbox, SERVER, until, write } from "../support/sandbox.mjs";
import { script, SERVE, visit } from "../support/servers.mjs";

test("an agent creates a workspace, mends a server that crashes, checks and archives", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  await box.trustedRepository({
    "server.cjs": `throw new Error("no such table")`,
    [OWN]: `[scripts]\nsetup = "echo installing; ${gate.wait}"\ncheck = "grep listen server.cjs"\n${script("dev", SERVE)}`,
  });
  const { client, ok, failing } = await connectAgent(box);
  assert.equal((await client.listTools()).tools.length, 10);
  const path = /path +(.*)/.exec(await ok("workspace_create", { name: "Fix it" }))[1];
  const there = { workspace: "fix-it" };

  await until(async () =>
    /installing/.test(await ok("GetTerminalOutput", { ...there, source: "setup" })),
  );
  assert.match(await ok("workspace_status", there), /setup +running/);
  const onprogress = ({ message }) => message === "dev: waiting for setup" && gate.open();
  assert.match(
    await failing("preview_start", there, { onprogress }),
    /^dev: failed with exit code 1.*no such table/s,
  );
  assert.match(await failing("run_check", there), /^check: failed/);
  assert.match(
    await ok("GetTerminalOutput", { ...there, pattern: "^ERROR:" }),
    /\nError: no such table$/,
  );

  write(path, { "server.cjs": SERVER });
  const [, url, port] = /ready at (\S+).*localhost:(\d+)/s.exec(await ok("preview_start", there));
  assert.equal(await visit(url), "200 fix-it");
  assert.match(await ok("run_check", there), /^check: finished.*listen/s);
  assert.equal(await ok("preview_stop"), "Nothing to stop.");
  const pid = async () => (await box.status("fix-it")).runs[0].pid;
  const before = await pid();
  await ok("preview_start", { ...there, restart: true });
  assert.notEqual(await pid(), before);
  assert.match(await ok("workspace_list"), /fix-it .*ready at/);
  assert.match(await ok("workspace_archive", there), /Archived fix-it/);
  assert.deepEqual([await page(port), exists(path)], [null, false]);
});

test("a failed setup is told of, and run again only when asked", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({
    [OWN]: `scripts.setup = "echo run >> runs; wc -l < runs; test -e fixed"`,
  });
  const { path } = await box.json("new", "one");
  const { ok, failing } = await connectAgent(box, { cwd: path });
  for (let time = 0; time < 2; time++)
    assert.match(await failing("setup"), /^setup: failed.*\n1$/s);
  write(path, { fixed: "" });
  assert.equal(await ok("setup", { rerun: true }), "setup: finished");
  assert.match(await failing("setup", { rerun: true, workspace: "root" }), /Ask the user/);
});

test("output is bounded, and can be read on from the last read, across the log's segments", async (t) => {
  const box = new Sandbox(t);
  const steps = [
    "seq 1 700000",
    "seq -f new-%g 200000; printf unfinished",
    "echo; head -c 99999 /dev/zero | tr '\\0' x",
  ];
  const gates = steps.map((_, index) => box.gate(`${index}`));
  const command = steps
    .map((step, n) => `${step}; touch $SANDBOX/done-${n}; ${gates[n].wait}`)
    .join("; ");
  await box.trustedRepository({ [OWN]: script("dev", command) });
  const { ok, failing } = await connectAgent(box);
  const printed = (end) => until(async () => (await box.logs("root", "-n", "1")).includes(end));
  const read = (args) => ok("GetTerminalOutput", args);
  await box.json("run");
  await printed("700000");
  assert.equal(
    await read({ maxLines: 2 }),
    "dev: running (there are earlier lines)\n699999\n700000",
  );
  assert.equal(await read({ onlyNew: true }), "dev: running\n[nothing new]");

  gates[0].open();
  await printed("unfinished");
  assert.equal(
    await read({ onlyNew: true, pattern: "^(new-[12]|700000)$" }),
    "dev: running\nnew-1\nnew-2",
  );
  assert.match(await read({ onlyNew: true }), /new-200000\nunfinished$/);
  assert.equal(await read({ onlyNew: true }), "dev: running\nunfinished");
  gates[1].open();
  await printed("x".repeat(99999));
  const long = await read({ maxLines: 1e6 });
  assert.ok(long.length < 31_000 && long.endsWith("x [cut]"));
  assert.match(await failing("GetTerminalOutput", { pattern: "(" }), /not a regular expression/);
  assert.match(await failing("GetTerminalOutput", { source: "nope" }), /no run script called nope/);
});

test("no result holds a secret or an override's command", async (t) => {
  const box = new Sandbox(t, { env: { GITHUB_TOKEN: "private-login" } });
  const print = "cat .env; echo $GITHUB_TOKEN $API_TOKEN";
  await box.trustedRepository({ [OWN]: `scripts.check = "${print}"\n${script("dev", "true")}` });
  write(box.root, { ".env": "DB_PASS_PROD=private-file\n" });
  await box.json("settings", "set", "environment_variables.API_TOKEN", "private-variable");
  await box.json("settings", "set", "scripts.run.dev.command", "deploy --as private-command )");
  const { ok, failing, results } = await connectAgent(box);
  await ok("run_check");
  assert.match(await failing("preview_start"), /syntax error/);
  assert.match(await box.logs("root", "dev"), /private-command/);
  for (const source of ["check", "dev"]) {
    await ok("GetTerminalOutput", { source });
    assert.match(await ok("GetTerminalOutput", { source, pattern: "private" }), /no line matches/);
  }
  await ok("workspace_status");
  write(box.root, { ".env": "" });
  await ok("GetTerminalOutput", { source: "check" });
  await failing("preview_stop", { script: "agent:claude" });
  assert.match(
    await ok("project_control", { op: "settings_get" }),
    /dev.*from override; has an override/,
  );

  for (const args of [
    ["logs", "check"],
    ["logs", "dev"],
    ["env"],
    ["settings"],
    ["status"],
    ["trust"],
  ]) {
    const { stdout } = await box.run(["--json", ...args], { env: { WORKBAY_AGENT: "1" } });
    results.push(stdout);
  }
  for (const text of results) assert.doesNotMatch(text, /private-/);
  const following = await box.run(["logs", "--follow", "check"], { env: { WORKBAY_AGENT: "1" } });
  assert.deepEqual([following.code, following.stdout], [1, ""]);
});

test("no tool gets past the trust gate, or into another repository", async (t) => {
  const box = new Sandbox(t);
  box.repository({}, { name: "other" });
  const elsewhere = await box.json("new", "elsewhere");
  const mark = (word) => `touch $SANDBOX/ran; : ${word}`;
  const settings = (word) => ({
    [OWN]: `[scripts]\n${["setup", "run", "check", "archive"].map((key) => `${key} = "${mark(word)}"`).join("\n")}`,
  });
  const push = cloned(box, settings("first"));
  const { ok, failing } = await connectAgent(box);
  const tryAll = async (workspace) => {
    for (const [tool, args] of [
      ["preview_start"],
      ["run_check"],
      ["setup"],
      ["setup", { rerun: true }],
    ]) {
      assert.match(
        await failing(tool, { workspace, ...args }),
        /ask (the user|them).*workbay.* trust/i,
      );
    }
    await ok("project_control", {
      workspace,
      op: "settings_update",
      key: "scripts.run.own.command",
      value: mark("own"),
    });
    await failing("preview_start", { workspace, script: "own" });
    assert.match(await ok("workspace_archive", { workspace }), /archive script was skipped/);
    assert.ok(!exists(box.dir, "ran"));
  };
  await ok("workspace_create", { name: "untrusted" });
  await tryAll("untrusted");

  await box.json("trust", "--reject");
  await box.json("trust", "--yes");
  push("theirs", settings("changed"));
  await ok("workspace_create", { branch: "theirs" });
  await tryAll("theirs");
  assert.match(
    await ok("project_control", { op: "settings_get" }),
    /Waiting for the user's review: scripts.run.own/,
  );

  for (const workspace of ["elsewhere", "other/elsewhere", elsewhere.id]) {
    assert.match(await failing("workspace_archive", { workspace }), /has no workspace called/);
  }
});

test("the printed entry works, and a session outlives the sidecar", async (t) => {
  const box = new Sandbox(t);
  box.repository();
  const { command, args, env } = (await box.json("mcp", "--print-config")).mcpServers.workbay;
  const { ok } = await connectAgent(box, { command, args, env: { ...env, HOME: box.env.HOME } });
  await ok("workspace_create", { name: "one" });
  await box.json("sidecar", "stop");
  assert.match(await ok("workspace_list"), /\none /);
});
