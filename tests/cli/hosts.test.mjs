import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startHost } from "../support/host.mjs";
import { exists, isAlive, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";
import { filesWith, setSecret } from "../support/secrets.mjs";
import { script, SERVE, visit } from "../support/servers.mjs";

const SETTINGS = `[scripts]
setup = { local = "echo local > made.db", cloud = "echo $WORKBAY_TARGET $CONDUCTOR_IS_LOCAL $WHERE $WORKBAY_REPO_NAME > made.db" }
[environment_variables.cloud]
WHERE = "far"
${script("dev", `echo "token $TOKEN"; echo -n $TOKEN | wc -c; ${SERVE}`)}
${script("ask", "read line; echo got $line; sleep 600")}`;

async function withHost(t, files = { [OWN]: SETTINGS }) {
  const box = new Sandbox(t);
  const host = await startHost(box);
  await box.trustedRepository(files);
  assert.equal((await box.json("host", "add", "far", "far")).connected, true);
  return { box, host };
}

const listed = async (box, name) =>
  (await box.json("list", "--archived")).find((it) => it.name === name);

test("a workspace's whole life on a host, with a secret that changes between two runs", async (t) => {
  const { box, host } = await withHost(t);
  const head = box.commit(box.root, { "a.txt": "not pushed anywhere" });
  await setSecret(box, "hush-first", "TOKEN");
  await setSecret(box, "hush-local", "OTHER", "--local");
  await setSecret(box, "hush-in-a-file", "key.pem", "--file", "--cloud");
  const { path, ...made } = await box.json("new", "One", "--on", "far", "--wait");
  assert.ok(path.startsWith(host.home));
  assert.deepEqual(
    [made.host.name, made.repository, box.git(path, "rev-parse", "HEAD")],
    ["far", "app", head],
  );
  assert.equal(read(path, "made.db"), "cloud 0 far app\n");
  await box.refused("taken", ["new", "one"]);

  const { url } = await box.json("-w", "one", "run", "--wait");
  assert.equal(url, (await box.json("open", "--print")).url.replace(".root.", ".one."));
  assert.equal(await visit(url), "200 one");
  assert.match(await box.logs("one", "dev"), /token \[redacted\]\n10\n/);
  await setSecret(box, "hush-the-second", "TOKEN");
  await box.json("-w", "one", "restart", "--wait");
  assert.match(await box.logs("one", "dev"), /token \[redacted\]\n15\n/);
  assert.equal((await box.json("-w", "one", "env")).OTHER, undefined);
  assert.deepEqual(filesWith(box, "hush-"), [join(path, "key.pem").replace(box.dir, ".")]);
  assert.ok(
    read(box.dir, "ssh/calls")
      .trim()
      .split("\n")
      .every((call) => call.startsWith("-a ")),
  );

  const terminal = box.onTerminal("workbay -w one run ask");
  await terminal.sees(/Showing/);
  await until(() => (terminal.type("hello\r"), /got hello/.test(terminal.stdout)));
  await box.refused("conflict", ["host", "remove", "far"]);
  await box.json("-w", "one", "stop", "--all");
  assert.match(await visit(url), /dev is stopped in one/);

  const work = box.commit(path, { "b.txt": "made there" });
  write(path, { "a.txt": "edited there" });
  assert.equal(await until(async () => (await listed(box, "one")).changes?.summary), "2 files ↑1");
  assert.equal(box.git(box.root, "rev-parse", await box.json("-w", "one", "fetch")), work);
  await box.json("archive", "one");
  assert.deepEqual(
    [exists(path), (await listed(box, "one")).state, filesWith(box, "hush-")],
    [false, "archived", []],
  );
  await box.json("restore", "one", "--wait");
  assert.deepEqual(
    [read(path, "a.txt"), read(path, "key.pem")],
    ["edited there", "hush-in-a-file"],
  );
  await box.json("archive", "one");
  await box.refused("forbidden", ["delete", "one", "--yes"], { env: { WORKBAY_AGENT: "1" } });
  await box.json("delete", "one", "--yes");
  await until(async () => !(await listed(box, "one")));
  await box.json("host", "remove", "far");
  assert.deepEqual(await box.json("host", "list"), []);
});

test("a connection that is cut in a run shows as such, and the run goes on", async (t) => {
  const { box, host } = await withHost(t);
  await box.json("new", "one", "--on", "far");
  const { url, pid } = await box.json("-w", "one", "run", "--wait");
  const tab = box.onTerminal("workbay -w one attach --stay dev");
  await tab.sees(/listening on/);

  host.cut();
  await tab.sees(/far is disconnected/);
  await until(async () => /one \(on far\).*disconnected/.test((await box.run(["list"])).stdout));
  assert.deepEqual([(await box.status("one")).runs[0].status, isAlive(pid)], ["ready", true]);
  assert.match(await visit(url), /far is disconnected/);
  assert.match((await box.refused("disconnected", ["host", "remove", "far"])).hint, /--force/);
  assert.match(
    (await box.refused("disconnected", ["-w", "one", "stop"])).message,
    /far cannot be reached: .*(closed|reset)/i,
  );
  host.isCut = false;
  await tab.sees(/disconnected.*listening on/s);
  assert.equal(await visit(url), "200 one");

  host.cut();
  await box.json("sidecar", "stop");
  assert.equal((await listed(box, "one")).host.connected, false);
  host.isCut = false;
  assert.equal((await box.json("-w", "one", "run")).pid, pid);
});

test("a create whose connection is cut is finished on the host", async (t) => {
  const { box, host } = await withHost(t);
  const gate = box.gate();
  write(host.home, { "hooks/post-checkout": `#!/bin/sh\ntouch $SANDBOX/reached; ${gate.wait}` });
  fs.appendFileSync(join(host.home, ".gitconfig"), `[core]\nhooksPath = ${host.home}/hooks`);
  const creating = box.refused("disconnected", ["new", "one", "--on", "far"]);
  await until(() => exists(box.dir, "reached"));
  host.cut();
  assert.match((await creating).hint, /goes on/);
  gate.open();
  host.isCut = false;
  await until(async () => (await listed(box, "one"))?.setup?.exit?.code === 0);
});

test("a host that has gone silent holds up no local command, and each failure names its cause", async (t) => {
  const { box, host } = await withHost(t);
  await box.json("new", "one", "--on", "far", "--wait");
  host.isSilent = true;
  await box.json("new", "here", "--wait");
  // ssh is still waiting for it.
  assert.deepEqual(
    (await box.json("list")).map((it) => [it.name, it.host?.connected]),
    [
      ["root", undefined],
      ["here", undefined],
      ["one", true],
    ],
  );
  host.isSilent = false;

  await box.refused("not-found", ["new", "--on", "nowhere"]);
  await box.refused("usage", ["host", "add", "x", "--", "-oProxyCommand=touch"]);
  write(box.dir, { "ssh/known": "" });
  assert.match(
    (await box.refused("disconnected", ["host", "add", "again", "far"])).message,
    /Host key verification failed/,
  );
});

test("a host of another platform is told how to get Workbay", async (t) => {
  const box = new Sandbox(t);
  const host = await startHost(box);
  write(host.home, {
    "bin/uname": "#!/bin/sh\necho Darwin arm64",
    ".bashrc": "echo welcome; PATH=~/bin:$PATH",
    ".zshenv": "PATH=~/bin:$PATH",
  });
  const { message, hint } = await box.refused("not-found", ["host", "add", "far", "far"]);
  assert.match(`${message} ${hint}`, /it is Darwin arm64.*cargo install/);
});

test("a host runs nothing that is untrusted or held, and takes overrides and local settings", async (t) => {
  const { box } = await withHost(t, { [OWN]: `scripts.setup = "true"` });
  box.git(box.root, "switch", "-qc", "theirs");
  box.commit(box.root, { [OWN]: `scripts.setup = "touch made.db"` });
  const { path, setup } = await box.json("new", "--branch", "theirs", "--on", "far");
  assert.equal(setup.status, "held");
  await box.json("-w", "theirs", "trust", "--yes");
  await until(() => exists(path, "made.db"));

  write(box.root, { ".workbay/settings.local.toml": `scripts.check = "echo $A"` });
  await box.json("-w", "theirs", "settings", "set", "environment_variables.A", "overridden");
  assert.equal((await box.json("-w", "theirs", "check")).exit.logTail, "overridden\n");
  await box.json("trust", "--revoke");
  await box.refused("untrusted", ["-w", "theirs", "setup"]);
  await box.refused("untrusted", ["new", "--on", "far"]);
});

test("`up` sets up the checkout for its target and starts it", async (t) => {
  const box = new Sandbox(t, { env: { WORKBAY_TARGET: "cloud" } });
  box.repository({ [OWN]: `${SETTINGS}\n${script("mine", "true", 'available_in = ["local"]')}` });
  await box.refused("untrusted", ["up"]);
  const { url } = await box.json("up", "--trust");
  assert.deepEqual(
    [read(box.root, "made.db"), await visit(url)],
    ["cloud 0 far app\n", "200 root"],
  );
  await box.refused("conflict", ["up"], { env: { WORKBAY_TARGET: "local" } });
  await box.refused("not-found", ["run", "mine"]);
  await box.refused("usage", ["init", "--list"]);

  await box.json("sidecar", "stop");
  delete box.env.WORKBAY_TARGET;
  write(box.home, { "config.toml": `target = "cloud"` });
  assert.equal((await box.json("env")).WORKBAY_TARGET, "cloud");
});

test("a create overwrites no branch there, and only the true default branch is trusted", async (t) => {
  const { box } = await withHost(t, { [OWN]: `scripts.setup = "true"` });
  box.shell(box.root, "git update-ref refs/remotes/origin/develop HEAD; git branch develop");
  box.git(box.root, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop");
  const { path } = await box.json("new", "one", "--on", "far", "--wait");
  box.git(path, "switch", "-qc", "develop");
  const work = box.commit(path, { "b.txt": "made there" });
  box.commit(box.root, { [OWN]: `scripts.setup = "touch made.db"` });
  assert.equal((await box.json("new", "--branch", "main", "--on", "far")).setup.status, "held");
  assert.equal(box.git(path, "rev-parse", "develop"), work);
});

test("a host that has no workspace left still loses a secret that is removed", async (t) => {
  const { box, host } = await withHost(t);
  await setSecret(box, "hush", "TOKEN");
  await box.json("new", "one", "--on", "far");
  await box.json("archive", "one");
  await box.json("delete", "one", "--yes");
  const hosted = join(host.home, ".workbay/hosted");
  const options = { cwd: join(hosted, fs.readdirSync(hosted)[0]), env: host.env };
  const isThere = async () => /TOKEN/.test((await box.run(["secret", "list"], options)).stdout);
  assert.ok(await isThere());
  await box.json("sidecar", "stop");
  await box.json("secret", "remove", "TOKEN");
  await until(async () => !(await isThere()));
});
