import assert from "node:assert/strict";
import { test } from "node:test";
import { isOldest } from "../../scripts/lib/code-server.mjs";
import { withAgents } from "../support/agents.mjs";
import { openEditor } from "../support/editor.mjs";
import { isAlive, Sandbox, until } from "../support/sandbox.mjs";

test("agents in the editor", async (t) => {
  const box = new Sandbox(t);
  const recordOf = withAgents(box);
  await box.trustedRepository();
  const window = await openEditor(box, { "chat.disableAIFeatures": false });
  await window.showSidebar();
  await window.welcome("New Workspace…").waitFor();

  await t.test("one is started, typed to, kept through a reload and stopped", async () => {
    await window.command("Workbay: Start Agent…");
    await window.pick("Claude Code");
    await window.terminal("claude is listening").waitFor();
    await window.terminal().click({ force: true });
    await window.page.keyboard.type("echo port-$WORKBAY_PORT\n");
    await window.terminal(/port-\d+/).waitFor();
    await window.screenshot("agent");
    await window.reload();
    await window.terminal(/port-\d+/).waitFor();
    const { pid } = await recordOf("claude");
    assert.ok(isAlive(pid));
    await window.press(/claude.*running/, "Stop", window.row(/claude.*running/), "detached");
    await until(() => !isAlive(pid));
  });

  await t.test(
    "VS Code knows the MCP server, and starts it",
    { skip: isOldest && "its VS Code, 1.100, takes no server from an extension" },
    async () => {
      await window.command("MCP: List Servers");
      await window.pick("Workbay");
      await window.pick("Start Server");
      await window
        .editor("Discovered 10 tools")
        .or(window.page.getByText("Discovered 10 tools"))
        .first()
        .waitFor();
      await window.screenshot("mcp");
    },
  );
});
