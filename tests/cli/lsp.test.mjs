import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";
import { program } from "../../scripts/lib/build.mjs";
import { CONDUCTOR, exists, OWN, read, Sandbox, until } from "../support/sandbox.mjs";

/** An editor with one file open. */
async function open(box, path, env) {
  const { child, done } = box.start(program, ["lsp"], { env });
  const connection = createProtocolConnection(child.stdout, child.stdin);
  const textDocument = { uri: pathToFileURL(path).href };
  const heard = { diagnostics: [], messages: [] };
  connection.onNotification("textDocument/publishDiagnostics", (it) =>
    heard.diagnostics.push(it.diagnostics),
  );
  connection.onNotification("window/showMessage", (it) => heard.messages.push(it.message));
  connection.listen();
  box.cleanups.push(() => connection.dispose());
  await connection.sendRequest("initialize", {
    capabilities: {},
    initializationOptions: { agent: false },
  });
  const tell = async (method, params) => {
    await connection.sendNotification(`textDocument/${method}`, params);
    return until(() => heard.diagnostics.shift());
  };
  return {
    diagnostics: await tell("didOpen", {
      textDocument: { ...textDocument, languageId: "", version: 0, text: read(path) },
    }),
    type: (text) =>
      tell("didChange", {
        textDocument: { ...textDocument, version: 1 },
        contentChanges: [{ text }],
      }),
    ask: (method, line, character) =>
      connection.sendRequest(`textDocument/${method}`, {
        textDocument,
        position: { line, character },
      }),
    async click({ command }) {
      await connection.sendRequest("workspace/executeCommand", command);
      return until(() => heard.messages.shift());
    },
    async exit() {
      await connection.sendRequest("shutdown");
      await connection.sendNotification("exit");
      return (await done).code;
    },
  };
}

const spans = (diagnostics) =>
  diagnostics.map(({ range: { start, end }, severity }) => [
    severity,
    start.line,
    start.character,
    end.character,
  ]);

test("diagnostics have spans, and completion and hover know keys and this workspace's variables", async (t) => {
  const box = new Sandbox(t);
  const root = box.repository(
    { [OWN]: "[scripts]\r\nsetpu = 'a'\r\nrun = '😀; open b'\r\n" },
    { name: "my äpp" },
  );
  const editor = await open(box, join(root, OWN));
  assert.deepEqual(spans(editor.diagnostics), [
    [2, 1, 0, 5],
    [2, 2, 11, 15],
  ]);
  assert.match(editor.diagnostics[1].message, /macOS.*\.workbay\/settings\.local\.toml/);
  assert.deepEqual(spans(await editor.type("scripts.run_mode = 12")), [[1, 0, 19, 21]]);

  assert.deepEqual(
    await editor.type("ports.api = 1\n[scripts]\nrun = 'a $WORKBAY_PORT_API'\n"),
    [],
  );
  const labels = async (...at) => (await editor.ask("completion", ...at)).map(({ label }) => label);
  assert.ok((await labels(3, 0)).includes("setup"));
  assert.ok((await labels(2, 10)).includes("CONDUCTOR_ROOT_PATH"));
  const { contents } = await editor.ask("hover", 2, 12);
  const { port } = await box.status("root");
  assert.deepEqual(contents, { kind: "plaintext", value: `WORKBAY_PORT_API=${port + 1}` });
  assert.match((await editor.ask("hover", 2, 1)).contents.value, /Run buttons/);
  assert.equal(await editor.exit(), 0);
});

test("a lens runs the script as it is saved, for a person and not for an agent", async (t) => {
  const box = new Sandbox(t);
  const text = "[scripts]\nsetup = 'a'\ncheck = 'b'\n[scripts.run.dev]\ncommand = 'touch ran'\n";
  const root = box.repository({ [CONDUCTOR]: text, [OWN]: "scripts.check = 'c'" });
  const agent = await open(box, join(root, CONDUCTOR), { WORKBAY_AGENT: "1" });
  const lenses = await agent.ask("codeLens");
  assert.deepEqual(
    lenses.map(({ range, command }) => `${range.start.line} ${command.title}`),
    ["2 Shadowed by .workbay/settings.toml:1", "4 Run dev"],
  );
  assert.match(await agent.click(lenses[1]), /An agent cannot start/);

  const editor = await open(box, join(root, CONDUCTOR));
  await editor.type(text.replace("ran", "other"));
  assert.match(await editor.click(lenses[1]), /Save the file first/);
  assert.ok(!exists(root, "ran"));
  await editor.type(text);
  assert.match(await editor.click(lenses[1]), /^dev: /);
  await until(() => exists(root, "ran"));
});

test("the schema is printed without a repository", async (t) => {
  const schema = await new Sandbox(t).json("settings", "schema");
  assert.deepEqual(
    schema,
    JSON.parse(read(import.meta.dirname, "../../docs/settings.schema.json")),
  );
});
