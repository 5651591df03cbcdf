import assert from "node:assert/strict";
import { test } from "node:test";
import { openEditor } from "../support/editor.mjs";
import { startHost } from "../support/host.mjs";
import { OWN, Sandbox, until } from "../support/sandbox.mjs";
import { script, SERVE } from "../support/servers.mjs";

test("a secret is stored, and a workspace on a host runs with it through a lost connection", async (t) => {
  const box = new Sandbox(t);
  const host = await startHost(box);
  await box.trustedRepository({ [OWN]: script("dev", `echo "token $TOKEN"; ${SERVE}`) });
  const window = await openEditor(box);
  await window.showSidebar();
  await window.row("root").waitFor();

  await window.command("Workbay: Secrets…");
  await window.pick("Add a Variable");
  await window.answer("The variable's name", "TOKEN");
  await window.pick("This repository");
  await window.pick("Only cloud ones");
  await window.answer("The value", "hush-hush");
  const [key] = await until(() => box.json("secret", "list").then((all) => all.length > 0 && all));
  assert.deepEqual(key, { name: "TOKEN", file: false, scope: "repository", target: "cloud" });

  await window.command("Workbay: New Workspace on a Host…");
  await window.pick("Add a Host");
  await window.answer("as ssh takes it", "far");
  await window.answer("What to call it", "big");
  await window.answer("What will you work on?", "Heavy job");
  await window.press(/Heavy job.*on big/, /^Run/, window.terminal("token [redacted]"));
  await window.row(/dev.*heavy-job.*localhost/).waitFor();
  await window.screenshot("cloud");

  host.cut();
  await window.row("on big, disconnected").waitFor();
  await window.terminal("big is disconnected").waitFor();
  await window.screenshot("cloud-disconnected");
  host.isCut = false;
  await window.row(/dev.*heavy-job.*localhost/).waitFor();
});
