import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connectAgent } from "../support/mcp.mjs";
import { cloned } from "../support/remote.mjs";
import { exists, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { filesWith, setSecret } from "../support/secrets.mjs";
import { script } from "../support/servers.mjs";

const valueOf = async (box, name, ...place) =>
  (await box.run([...place, "exec", "printenv", name])).stdout.trim();

test("the narrowest scope wins, and a target picks its own", async (t) => {
  const box = new Sandbox(t);
  const other = await box.trustedRepository({}, { name: "other" });
  await box.trustedRepository({ [OWN]: `environment_variables.A = "settings"` });
  await box.json("secret", "org", "../team.age");
  for (const [value, ...flags] of [
    ["team", "--org"],
    ["mine", "--personal"],
    ["here"],
    ["only local", "--local"],
  ]) {
    await setSecret(box, `${value}\r\n`, "A", ...flags);
    assert.equal(await valueOf(box, "A"), value);
  }
  await setSecret(box, "only cloud", "A", "--cloud");
  assert.deepEqual(
    [await valueOf(box, "A"), await valueOf(box, "A", "-C", other)],
    ["only local", "mine"],
  );
  assert.equal((await box.json("env")).A, "[redacted]");
  assert.equal(
    (await box.run(["secret", "list"])).stdout,
    "A  --org\nA  --personal\nA\nA  --local\nA  --cloud\n",
  );
  await box.json("secret", "remove", "A", "--local");
  await box.refused("not-found", ["secret", "remove", "A", "--local"]);
  await box.json("sidecar", "stop");
  assert.equal(await valueOf(box, "A"), "here");

  await box.json("sidecar", "stop");
  await box.run(["list"], { env: { WORKBAY_TARGET: "cloud" } });
  assert.equal(await valueOf(box, "A"), "only cloud");
  assert.deepEqual(filesWith(box, "only cloud"), []);
  assert.equal(fs.statSync(join(box.home, "secrets.key")).mode & 0o777, 0o600);
});

test("a value is asked for unseen, never taken from an argument, and checked", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository();
  const terminal = box.onTerminal("workbay secret set A");
  await terminal.sees(/Value/);
  await until(() =>
    /-echo /.test(
      box.shell(
        "/",
        `stty -a < /proc/${box.processes().find((it) => it.command.startsWith("workbay\0secret")).pid}/fd/0`,
      ),
    ),
  );
  terminal.type("typed-value\r");
  assert.doesNotMatch((await terminal.done).stdout, /typed-value/);
  assert.equal(await valueOf(box, "A"), "typed-value");
  await box.refused("usage", ["secret", "set", "A", "value"]);
  for (const args of [
    ["A=value"],
    ["../out", "--file"],
    [".git/hooks/x", "--file"],
    ["/etc/x", "--file"],
  ]) {
    await assert.rejects(setSecret(box, "value", ...args));
  }
  await box.refused("forbidden", ["secret", "remove", "A"], { env: { WORKBAY_AGENT: "1" } });

  await box.json("sidecar", "stop");
  fs.renameSync(join(box.home, "secrets.key"), join(box.dir, "key"));
  await assert.rejects(setSecret(box, "value", "B"), /key to your secrets cannot be had/);
  fs.renameSync(join(box.dir, "key"), join(box.home, "secrets.key"));
  assert.equal(await valueOf(box, "A"), "typed-value");
});

test("a printed secret is in no log, report or tool result, even in pieces", async (t) => {
  const box = new Sandbox(t);
  const gate = box.gate();
  const print = `echo "whole $A"; printf "cut %s" \${A:0:8}; ${gate.wait}; echo \${A:8}; cat key.pem; cut -d'"' -f4 key.json; exit 1`;
  await box.trustedRepository({ [OWN]: script("dev", print) });
  await setSecret(box, "plainly-hidden-1", "A");
  await setSecret(
    box,
    "first plainly-hidden line\nsecond plainly-hidden line\n",
    "key.pem",
    "--file",
  );
  await setSecret(box, `{"k": "plainly-a-field"}`, "key.json", "--file");
  await box.json("run");
  await until(async () => /cut/.test(await box.logs("root")));
  gate.open();
  const { exit } = await box.runWhere("root", "dev", (run) => run.exit);
  const expected = "whole [redacted]\ncut [redacted]\n[redacted]\n[redacted]\n[redacted]\n";
  assert.deepEqual([exit.logTail, await box.logs("root")], [expected, expected]);
  assert.doesNotMatch(await (await connectAgent(box)).ok("GetTerminalOutput"), /plainly/);
  assert.deepEqual(filesWith(box, "plainly-"), ["./app/key.json", "./app/key.pem"]);
});

test("a secret file is private, follows its changes, and is in no commit, copy or archive", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({
    [OWN]: `scripts = { setup = "wc -c < 'd/a [1].key'", archive = "true" }`,
  });
  write(box.root, { ".env": "A=root\n" });
  await setSecret(box, "hidden-one", "d/a [1].key", "--file");
  await setSecret(box, "A=hidden-env\n", ".env", "--file");
  const { path } = await box.json("new", "one", "--wait");
  const file = join(path, "d/a [1].key");
  assert.deepEqual(
    [read(file), read(path, ".env"), fs.statSync(file).mode & 0o777],
    ["hidden-one", "A=hidden-env\n", 0o600],
  );
  assert.equal(box.git(path, "status", "--short"), "");
  await setSecret(box, "hidden-two", "d/a [1].key", "--file");
  assert.equal(read(file), "hidden-two");

  await box.json("archive", "one");
  assert.deepEqual(filesWith(box, "hidden-"), []);
  await box.json("restore", "one", "--wait");
  assert.equal(read(file), "hidden-two");
  write(path, { ".env": "A=edited\n" });
  await box.json("trust", "--revoke");
  assert.deepEqual(
    [exists(file), read(path, ".env"), read(box.root, ".env")],
    [false, "A=edited\n", "A=root\n"],
  );
});

test("an untrusted repository and an unapproved fork get none", async (t) => {
  const box = new Sandbox(t);
  const push = cloned(box);
  await setSecret(box, "value", "A", "--personal");
  await setSecret(box, "value", "key", "--file");
  assert.deepEqual([await valueOf(box, "A"), exists(box.root, "key")], ["", false]);
  await box.json("trust", "--yes");
  push("refs/pull/7/head", { "a.txt": "fork" });
  const { path } = await box.json("new", "--pr", "7");
  assert.deepEqual(
    [(await box.json("-w", "pr-7", "env")).A, exists(path, "key")],
    [undefined, false],
  );
  await box.json("-w", "pr-7", "trust", "--yes");
  assert.deepEqual([await valueOf(box, "A", "-w", "pr-7"), exists(path, "key")], ["value", true]);
});

test("a team shares one file, and a member who is removed can no longer open it", async (t) => {
  const [ann, bob] = [new Sandbox(t), new Sandbox(t)];
  for (const box of [ann, bob]) await box.trustedRepository();
  const file = join(ann.dir, "team.age");
  await ann.json("secret", "org", file);
  await setSecret(ann, "shared", "A", "--org");
  const { ownKey } = await bob.json("secret", "org");
  assert.ok((await bob.refused("settings", ["secret", "org", file])).hint.includes(ownKey));
  await ann.refused("usage", ["secret", "org", "--add", "age1nonsense"]);
  await ann.json("secret", "org", "--add", ownKey);
  fs.writeFileSync(file, `\ufeff${read(file).replaceAll("\n", "\r\n")}`);
  await bob.json("secret", "org", file);
  assert.equal(await valueOf(bob, "A"), "shared");
  await setSecret(bob, "changed", "A", "--org");
  assert.equal(await valueOf(ann, "A"), "changed");
  await ann.json("secret", "org", "--remove", ownKey);
  assert.match((await bob.refused("settings", ["env"])).hint, /--leave/);
  await bob.json("secret", "org", "--leave");
  assert.equal(await valueOf(bob, "A"), "");
});

test("a file of the user's own is never taken over, and none is written where git would commit it", async (t) => {
  const box = new Sandbox(t);
  await box.trustedRepository({ ".gitignore": ".env\n!key.json", [OWN]: `scripts.check = "true"` });
  write(box.root, { ".env": "A=mine\n" });
  for (const name of [".env", "key.json"]) await setSecret(box, "A=mine\n", name, "--file");
  assert.match(
    (await box.json("check")).exit.logTail,
    /key.json is not written, as git would commit it/,
  );
  await box.json("secret", "remove", ".env", "--file");
  assert.deepEqual([read(box.root, ".env"), exists(box.root, "key.json")], ["A=mine\n", false]);
});
