import assert from "node:assert/strict";
import { test } from "node:test";
import { openEditor } from "../support/editor.mjs";
import { exists, OWN, read, Sandbox, until } from "../support/sandbox.mjs";
import { setSecret } from "../support/secrets.mjs";

const LAUNCH = {
  name: "Probe",
  type: "node",
  request: "launch",
  program: "${workspaceFolder}/probe.cjs",
  args: ["${env:WORKBAY_PORT}"],
  env: { GREETING: "from launch.json", TOKEN: "${env:TOKEN}" },
  preLaunchTask: "workbay: dev",
  postDebugTask: "workbay: stop dev",
};
const TASK = { label: "greet", type: "shell", command: "echo $GREETING $API > $SANDBOX/greeted" };

test("a workspace's environment in the editor's own terminals, tasks and debugger", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  await box.trustedRepository({
    [OWN]: `environment_variables = { GREETING = "hello", API = "port-$WORKBAY_PORT" }
      scripts.run.dev.command = "${gate.wait}; node server.cjs $WORKBAY_PORT"
      scripts.run.broken.command = "exit 3"`,
    "probe.cjs": `fetch("http://127.0.0.1:" + process.argv[2]).then(async (answer) => {
      const { GREETING, API, TOKEN, SANDBOX } = process.env;
      const seen = JSON.stringify([await answer.text(), GREETING, API, TOKEN]);
      require("fs").writeFileSync(SANDBOX + "/probed", seen);
    });`,
    ".vscode/launch.json": JSON.stringify({ configurations: [LAUNCH] }),
    ".vscode/tasks.json": JSON.stringify({
      version: "2.0.0",
      tasks: [{ ...TASK, problemMatcher: [] }],
    }),
  });
  await setSecret(box, "hush-hush", "TOKEN");
  const { path, port } = await box.json("new", "one");
  box.root = path;
  const window = await openEditor(box);
  await window.status("run", "Run dev").waitFor();

  await t.test("a terminal has it, but for the secrets that VS Code would store", async () => {
    await window.command("Terminal: Create New Terminal");
    await window.shell("echo $GREETING $API secret=$TOKEN.", `hello port-${port} secret=.`);
    await window.closeTerminals();
    await window.command("Workbay: Open Terminal");
    await window.shell("echo $API secret=$TOKEN.", `port-${port} secret=hush-hush.`);
    await window.closeTerminals();
  });

  await t.test("a task has it", async () => {
    await window.command("Tasks: Run Task");
    await window.pick("greet");
    await until(() => exists(box.dir, "greeted") && read(box.dir, "greeted"));
    assert.equal(read(box.dir, "greeted"), `hello port-${port}\n`);
  });

  await t.test("a debug session has it, and starts once its run script is ready", async () => {
    await window.command("Debug: Start Debugging");
    await box.runWhere("one", "dev", (run) => run.status === "running");
    assert.ok(!exists(box.dir, "probed"));
    gate.open();
    await box.runWhere("one", "dev", (run) => run.status === "stopped");
    const expected = ["one", "from launch.json", `port-${port}`, "hush-hush"];
    assert.deepEqual(JSON.parse(read(box.dir, "probed")), expected);
  });

  await t.test("each script is offered as a task", async () => {
    await window.command("Tasks: Run Task");
    await window.pick("Show All Tasks");
    await window.item("workbay: stop broken").waitFor();
    await window.screenshot("tasks");
    await window.pick("workbay: broken");
    await box.runWhere("one", "broken", (run) => run.exit?.code === 3);
    await window.terminal("broken: failed").waitFor();
    await window
      .tab()
      .first()
      .click({ position: { x: 8, y: 8 } });
    await window.terminal(/exit code: 3/).waitFor();
  });
});
