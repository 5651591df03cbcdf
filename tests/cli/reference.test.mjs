// The docs and the extension's manifest, against the code.
import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { allHelp, commandReference } from "../../scripts/lib/help.mjs";
import { root } from "../../scripts/lib/shell.mjs";
import { OWN, read, Sandbox, write } from "../support/sandbox.mjs";

const doc = (name) => read(root, "docs", name);
const { contributes } = JSON.parse(read(root, "extension/package.json"));
const sources = fs
  .readdirSync(join(root, "extension/src"), { recursive: true })
  .filter((name) => name.endsWith(".ts") && !name.includes("generated"))
  .map((name) => read(root, "extension/src", name))
  .join("");

function assertMentions(text, names) {
  assert.ok(names.length > 1);
  assert.deepEqual(
    names.filter((name) => !new RegExp(`\\b${name}\\b`).test(text)),
    [],
  );
}

test("the command reference is the program's help", () => {
  assert.equal(doc("commands.md"), commandReference(), "run `npm run generate`");
});

test("each command has examples, and takes them", (t) => {
  const box = new Sandbox(t);
  for (const [words, help] of allHelp().filter(([words]) => words.length < 2)) {
    const examples = [...help.matchAll(/^ {2}(workbay .*?) +# /gm)];
    assert.ok(examples.length > 0, `${words} has none`);
    // What comes before `--help` is checked, and not run.
    for (const [, typed] of examples)
      assert.match(box.shell(box.dir, `${typed.split(" -- ")[0]} --help`), /Usage:/);
  }
});

test("every key of the settings and of config.toml is documented", () => {
  const keys = [];
  JSON.parse(doc("settings.schema.json"), (key, value) => {
    if (key === "properties") keys.push(...Object.keys(value));
    return value;
  });
  assertMentions(doc("settings.md"), keys);
  const [, fields] = /pub struct UserSettings \{(.*?)\n\}/s.exec(
    read(root, "sidecar/settings/src/user.rs"),
  );
  const own = [...fields.matchAll(/pub (\w+):/g)].map(([, name]) => name);
  const listed = [...doc("settings.md").matchAll(/^\| `([a-z_]+)` \|/gm)].map(([, name]) => name);
  assert.deepEqual(listed.sort(), own.sort());
});

test("the variables that are documented are those that setup gets", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [OWN]: 'scripts.setup = "env -0 > $SANDBOX/env"\nports.name = 1' });
  write(box.home, { "config.toml": "fetch_timeout_seconds = 0" });
  box.git(box.root, "remote", "add", "origin", "https://git.example/owner/app.git");
  await box.json("trust", "--yes");
  await box.json("new", "one", "--wait");
  const names = read(box.dir, "env")
    .split("\0")
    .map((line) => line.split("=")[0]);
  const [, own, others] = /## Variables(.*?)Scripts written for(.*?)\[Other/s.exec(
    doc("scripts.md"),
  );
  const spans = (text) => [...text.matchAll(/`([A-Z_<>]+)[^`]*`/g)].map(([, name]) => name);
  const rows = (table) => table.split("\n").filter((line) => /^\| `.*[^+] \|.*\|$/.test(line));
  const documented = [
    ...rows(own).flatMap((row) => spans(row.split("|")[1]).map((name) => `WORKBAY_${name}`)),
    ...rows(others).flatMap((row) => {
      const [prefixes, ends] = row.split("|").slice(1).map(spans);
      return ends.flatMap((end) =>
        end.startsWith("CONDUCTOR_") ? end : prefixes.map((it) => it + end),
      );
    }),
  ];
  assert.deepEqual(
    documented.map((name) => name.replace(/[<>]/g, "")).sort(),
    names
      .filter((name) => /^(WORKBAY|CONDUCTOR|MICROMANAGER|PROLIFERATE)_(?!HOME$)/.test(name))
      .sort(),
  );
});

test("each of the extension's commands exists and can be found, and its settings are documented", () => {
  const declared = contributes.commands.map(({ command }) => command);
  assertMentions(
    sources,
    declared.map((command) => command.split(".")[1]),
  );
  assert.ok(contributes.commands.every(({ category }) => category === "Workbay"));
  const used = [...Object.values(contributes.menus).flat(), ...contributes.keybindings];
  assert.deepEqual(
    used.filter(({ command }) => !declared.includes(command)),
    [],
  );
  const inMenus = ["view/title", "view/item/context", "editor/title"].flatMap(
    (name) => contributes.menus[name],
  );
  const elsewhere = declared.filter((it) => !inMenus.some(({ command }) => command === it));
  // The status bar has these.
  assert.deepEqual(elsewhere, ["workbay.toggleRun", "workbay.showOtherRuns", "workbay.reconnect"]);
  assertMentions(doc("editor.md"), Object.keys(contributes.configuration.properties));
});

test("the extension stays thin", () => {
  assert.ok(sources.split("\n").length < 3000, `${sources.split("\n").length} lines`);
});

test("every link in the docs leads somewhere", () => {
  const pages = fs.readdirSync(join(root, "docs")).map((name) => `docs/${name}`);
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of ["README.md", "extension/README.md", ...pages].filter((it) =>
    it.endsWith(".md"),
  )) {
    for (const [, file, anchor] of read(root, page).matchAll(
      /\]\((?!https?:)([^)#]*)#?([^)]*)\)/g,
    )) {
      const text = read(root, file ? join(dirname(page), file) : page);
      const anchors = [...text.matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));
      assert.ok(!anchor || anchors.includes(anchor), `${page}: ${file}#${anchor}`);
    }
  }
});
