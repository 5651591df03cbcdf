import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { program } from "../../scripts/lib/build.mjs";

/** The official SDK's client on `workbay mcp`. `results` has the text of every answer. */
export async function connectAgent(box, { cwd = box.root, ...server } = {}) {
  const client = new Client({ name: "test", version: "1" });
  const options = { command: program, args: ["mcp"], cwd, env: box.env, ...server };
  await client.connect(new StdioClientTransport(options));
  box.cleanups.push(() => client.close());
  const results = [];
  const expecting =
    (isError) =>
    async (name, args = {}, options = {}) => {
      const result = await client.callTool({ name, arguments: args }, undefined, options);
      const [{ text }] = result.content;
      assert.equal(result.isError ?? false, isError, text);
      results.push(text);
      return text;
    };
  return { client, results, ok: expecting(false), failing: expecting(true) };
}
