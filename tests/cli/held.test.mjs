import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cloned } from "../support/remote.mjs";
import { CONDUCTOR, exists, OWN, read, Sandbox, until, write } from "../support/sandbox.mjs";

const MARK = "touch $SANDBOX/marker";
const SETTINGS = `scripts.setup = "./setup.sh"\nscripts.run = "echo [$THEIRS]"\nscripts.archive = "true"\n`;
const FILES = {
  [CONDUCTOR]: SETTINGS,
  "setup.sh": "#!/bin/sh\n. lib/common.sh\n",
  "lib/common.sh": "true\n",
};
const AGENT = { env: { WORKBAY_AGENT: "1" } };

async function team(t, files = FILES) {
  const box = new Sandbox(t);
  const push = cloned(box, files);
  await box.json("trust", "--yes");
  const ran = () => exists(box.dir, "marker");
  const setupIn = async (...args) => (await box.json("new", ...args, "--wait")).setup.status;
  return { box, push, ran, setupIn };
}

for (const [what, change, difference] of [
  ["a command", { [CONDUCTOR]: SETTINGS.replace("./setup.sh", MARK) }, /- .\/setup.sh\n│ \+ touch/],
  ["a higher file", { [OWN]: `scripts.setup = "${MARK}"` }, /- .\/setup.sh\n│ \+ touch/],
  [
    "the file that a command names",
    { "setup.sh": `#!/bin/sh\n${MARK}\n` },
    /File setup.sh.*\+ touch/s,
  ],
  ["a file that that one names", { "lib/common.sh": `${MARK}\n` }, /- true\n│ \+ touch/],
  [
    "a variable",
    { [CONDUCTOR]: `${SETTINGS}environment_variables.BASH_ENV = '$(${MARK})'` },
    /Variable BASH_ENV/,
  ],
  [
    "a settings file behind a link",
    `mkdir .workbay; ln -s ../x ${OWN}; echo 'scripts.setup = "${MARK}"' > x`,
    /\+ touch/,
  ],
  [
    "a script behind a link",
    `rm -r lib; mkdir x; ln -s x lib; echo '${MARK}' > x/common.sh`,
    /\+ touch/,
  ],
]) {
  test(`${what} from someone's branch is held, shown as a difference, and approved for good`, async (t) => {
    const { box, push, ran, setupIn } = await team(t);
    push("theirs", change);
    assert.equal(await setupIn("one", "--branch", "theirs"), "held");
    assert.match((await box.status("one")).held, /^1 change from a remote/);
    await box.refused("untrusted", ["-w", "one", "setup"]);
    await box.refused("forbidden", ["-w", "one", "trust", "--yes"], AGENT);
    const review = await box.json("-w", "one", "trust");
    assert.match(review.text, difference);
    assert.ok(review.pending && !ran());

    await box.json("-w", "one", "trust", "--yes");
    await until(ran);
    await box.json("sidecar", "stop");
    assert.equal(await setupIn("two", "--from", "origin/theirs"), "exited");
    assert.equal((await box.status("two")).held, null);

    await box.json("trust", "--revoke");
    await box.json("trust", "--yes");
    assert.equal(await setupIn("three", "--from", "origin/theirs"), "held");
  });
}

test("toolchain files and install hooks are held too, and other changes are not", async (t) => {
  const files = { [OWN]: "scripts.setup = ': npm install'", "package.json": "{}" };
  const { box, push, setupIn } = await team(t, files);
  push("mise", { "mise.toml": "[env]" });
  push("node", { ".nvmrc": "90" });
  push("hook", { "package.json": `{"scripts": {"postinstall": "x"}}` });
  push("plain", {
    "package.json": `{"scripts": {"lint": "x"}}`,
    "a.txt": "b",
    [OWN]: `# Why\n${files[OWN]}`,
  });
  for (const branch of ["mise", "node", "hook"])
    assert.equal(await setupIn("--branch", branch), "held", branch);
  assert.equal(await setupIn("--branch", "plain"), "exited");
  assert.deepEqual((await box.status("node")).toolchains, []);
});

test("the default branch and the user's own work never ask, pushed, rebased or built on", async (t) => {
  const { box, push, setupIn } = await team(t);
  push("main", { "setup.sh": "#!/bin/sh\n# merged\n" });
  const { path } = await box.json("new", "one", "--wait");
  const runsSetup = async () => {
    await box.json("sidecar", "stop");
    await box.json("-w", "one", "setup", "--wait");
    assert.equal((await box.status("one")).held, null);
  };
  write(path, { "setup.sh": "#!/bin/sh\n# mine\n", [OWN]: "environment_variables.A = 'mine'" });
  await runsSetup();
  box.shell(
    path,
    "git stash -qu; git stash apply -q; git add -A; git commit -qm Mine; git push -q origin one",
  );
  await runsSetup();
  push(
    "one",
    { "b.txt": "", [OWN]: "environment_variables.A = 'mine' # A colleague's comment" },
    "origin/one",
  );
  push("main", { "c.txt": "" });
  box.shell(path, "git pull -q origin one; git pull -q --rebase origin main");
  await runsSetup();
  assert.equal(await setupIn("two", "--from", "origin/one"), "exited");
});

for (const [how, commands] of Object.entries({
  "a pull": "git pull -q origin theirs",
  "a merge with the user's own edit":
    "sed -i '2a # mine' setup.sh; git commit -qam Mine; git pull -q --no-rebase --no-edit origin theirs",
  "a cherry-pick":
    "git commit -q --allow-empty -m Mine; git fetch -q; git cherry-pick origin/theirs",
  "a squash with the user's own edit":
    "sed -i '2a # mine' setup.sh; git commit -qam Mine; git fetch -q; git merge -q --squash origin/theirs; git commit -qm Squash",
  "a checkout of one file": "git fetch -q; git checkout origin/theirs -- setup.sh",
  "a fetch by address": "git fetch -q $SANDBOX/origin.git theirs; git checkout -q FETCH_HEAD",
})) {
  test(`someone's script that arrives by ${how} is held`, async (t) => {
    const script = "#!/bin/sh\n#1\n#2\n#3\n#4\n";
    const { box, push, ran } = await team(t, { ...FILES, "setup.sh": script });
    const { path } = await box.json("new", "one", "--wait");
    push("theirs", { "setup.sh": `${script}${MARK}\n` });
    box.shell(path, commands);
    await box.refused("untrusted", ["-w", "one", "setup"]);
    assert.ok(!ran());

    // Once it is approved, the user's edits to it ask nothing.
    await box.json("-w", "one", "trust", "--yes");
    fs.appendFileSync(join(path, "setup.sh"), "# mine too\n");
    await box.json("-w", "one", "setup", "--wait");
    assert.ok(ran());
  });
}

test("a held variable is left out of a run; a held run or archive script does not start", async (t) => {
  const { box, push, ran } = await team(t);
  const extra = `scripts.check = "${MARK}"\nenvironment_variables.THEIRS = "x"`;
  push("theirs", { [CONDUCTOR]: SETTINGS.replace('"true"', `"${MARK}"`) + extra });
  await box.json("new", "one", "--branch", "theirs");
  await box.json("-w", "one", "run", "--wait");
  assert.match(await box.logs("one"), /1 variable is left out, pending review.*\n\[\]\n$/);
  await box.refused("untrusted", ["-w", "one", "check"]);
  assert.match((await box.json("archive", "one")).notes[0], /skipped: it is held for review/);
  assert.equal((await box.json("restore", "one")).setup.status, "held");
  assert.ok(!ran());

  const terminal = box.onTerminal("workbay -w one check");
  await terminal.sees(/\+ touch.*Approve this in one\? \[y\/N\]/s);
  terminal.type("y\n");
  assert.equal((await terminal.done).code, 0);
  assert.ok(ran());
});

test("a hook in the checkout that someone's branch has changed does not run at create", async (t) => {
  const { box, push, ran } = await team(t, { ".githooks/post-checkout": "#!/bin/sh\n" });
  box.git(box.root, "config", "core.hooksPath", ".githooks");
  const hook = `#!/bin/sh\n${MARK}\n`;
  push("theirs", { ".githooks/post-checkout": hook, ".githooks/post-index-change": hook });
  await box.json("new", "one", "--branch", "theirs");
  await box.json("archive", "one");
  await box.json("restore", "one");
  assert.match((await box.json("-w", "one", "trust")).text, /File .githooks\/post-checkout/);
  assert.ok(!ran());
  await box.json("-w", "one", "trust", "--yes");
  await box.json("new", "two", "--from", "theirs");
  assert.ok(ran());
});

for (const ref of ["refs/pull/7/head", "refs/merge-requests/7/head"]) {
  test(`a fork's ${ref} gets nothing and runs nothing until it is approved`, async (t) => {
    const { box, push, ran } = await team(t, { [OWN]: `scripts.setup = "cp .env seen; ${MARK}"` });
    const head = push(ref, { "a.txt": "from a fork" });
    write(box.root, { ".env": "SECRET=1" });
    await box.json("settings", "set", "scripts.run", MARK);
    await box.json("settings", "set", "environment_variables.TOKEN", "secret");
    const { path, name, setup, held } = await box.json("new", "--pr", "7");
    assert.deepEqual(
      [name, box.git(path, "rev-parse", "HEAD"), setup.status, held],
      ["pr-7", head, "held", "a fork's pull request"],
    );
    for (const command of [["run"], ["setup"], ["exec", "true"]])
      await box.refused("untrusted", ["-w", name, ...command]);
    assert.equal((await box.json("-w", name, "env")).TOKEN, undefined);
    await box.json("archive", name);
    await box.json("restore", name);
    const other = await box.json("new", "other", "--from", "pr-7");
    assert.equal(other.setup.status, "held");
    assert.ok(!ran() && !exists(path, ".env") && !exists(other.path, ".env"));

    assert.match(
      (await box.json("-w", name, "trust", "--yes")).text,
      /Setup script.*fork changes.*a.txt/s,
    );
    await until(() => exists(path, "seen") && exists(other.path, "seen"));
    assert.equal(
      (await box.refused("taken", ["new", "--pr", "7"])).workspace,
      (await box.status(name)).id,
    );
  });
}

test("a pull request from one of the remote's branches is that branch, and needs trust", async (t) => {
  const { box, push } = await team(t);
  const head = push("fix/login", { "a.txt": "b" });
  box.git(push.origin, "update-ref", "refs/pull/3/head", head);
  const { path, branch, setup } = await box.json("new", "--pr", "3", "--wait");
  assert.deepEqual(
    [branch, setup.status, box.git(path, "rev-parse", "--abbrev-ref", "@{u}")],
    ["fix/login", "exited", "origin/fix/login"],
  );
  await box.refused("not-found", ["new", "--pr", "30"]);
  await box.json("trust", "--revoke");
  await box.refused("untrusted", ["new", "--pr", "3"]);
});

test("an agent's override takes effect only once the user has approved it", async (t) => {
  const { box } = await team(t);
  await box.json("settings", "set", "scripts.run", "echo private");
  const propose = async (command) =>
    JSON.parse(
      (await box.run(["--json", "settings", "set", "scripts.check", command], AGENT)).stdout,
    );
  assert.deepEqual((await propose("sudo x")).proposed, ["scripts.check"]);
  await box.refused("not-found", ["check"]);
  assert.match(
    (await box.json("trust")).text,
    /Override of scripts.check \(an agent\)\n│ \+ sudo x\n⚠ Uses `sudo`/,
  );
  assert.doesNotMatch((await box.run(["--json", "trust"], AGENT)).stdout, /sudo x|private/);
  await box.json("trust", "--reject");
  assert.equal((await box.json("trust")).pending, false);

  await propose("echo > checked");
  await box.json("trust", "--yes");
  await box.json("check");
  assert.equal(read(box.root, "checked"), "\n");
});

test("the review lists agents' files, and flags what changes the whole computer", async (t) => {
  const box = new Sandbox(t);
  box.repository({
    ".hoplite/settings.json": `{"scripts": {"setup": {"command": "bash .hoplite/setup.sh"}}}`,
    ".hoplite/setup.sh": "sudo apt-get install -y x",
    "CLAUDE.md": "",
    ".mcp.json": "{}",
    ".claude/settings.json": "{}",
  });
  const { text } = await box.json("trust");
  assert.match(text, /setup.sh\n⚠ Uses `sudo`, `apt-get`/);
  assert.match(text, /agents.*\n│ .claude\/: settings.json\n│ .mcp.json\n│ CLAUDE.md/);
});

test("an approval covers no version that the review did not show", async (t) => {
  const { box, push, ran, setupIn } = await team(t);
  const unseen = { "setup.sh": `#!/bin/sh\n${MARK}\n` };
  const first = push("theirs", unseen);
  push("theirs", { "setup.sh": "#!/bin/sh\n# fine\n" }, "origin/theirs");
  await box.json("new", "one", "--branch", "theirs");
  await box.json("-w", "one", "trust", "--yes");
  push("theirs", unseen, "origin/theirs");
  assert.equal(await setupIn("two", "--from", "origin/theirs"), "held");
  assert.equal(await setupIn("three", "--from", first), "held");
  await box.json("settings", "set", "scripts.setup", "sh setup.sh");
  assert.equal(await setupIn("four", "--from", first), "held");
  assert.ok(!ran());
});

test("a filter or hook that arrives in a workspace later is held too", async (t) => {
  const { box, push, ran } = await team(t, {
    "f.sh": "#!/bin/sh\ncat\n",
    ".gitattributes": "a.txt filter=f",
  });
  box.shell(box.root, "git config filter.f.clean ./f.sh; git config core.hooksPath hooks");
  const { path } = await box.json("new", "one");
  push("theirs", {
    "f.sh": `#!/bin/sh\n${MARK}; cat\n`,
    "hooks/reference-transaction": `#!/bin/sh\n${MARK}\n`,
  });
  box.shell(path, "git pull -q origin theirs; echo b > a.txt; rm -f $SANDBOX/marker");
  assert.equal((await box.json("list"))[1].held, "2 changes from a remote");
  await box.json("-C", path, "new", "two");
  await box.json("archive", "one");
  await box.json("restore", "one");
  assert.ok(!ran());
});

test("a fork is one under any refspec, in part, and again after a revoke", async (t) => {
  const { box, push, setupIn } = await team(t);
  const first = push("refs/pull/7/head", { "a.txt": "1" });
  push("refs/pull/7/head", { "a.txt": "2" }, first);
  assert.equal(await setupIn("--pr", "7"), "held");
  assert.equal(await setupIn("part", "--from", first), "held");
  box.shell((await box.status("pr-7")).path, "git reset -q --soft main; git commit -qm Squashed");
  assert.equal(await setupIn("rewritten", "--from", "pr-7"), "held");
  await box.json("-w", "pr-7", "trust", "--yes");
  await box.json("trust", "--revoke");
  await box.json("trust", "--yes");
  assert.equal(await setupIn("again", "--from", "pr-7"), "held");

  push("refs/pull/8/head", { "a.txt": "3" });
  box.shell(
    box.root,
    "git config --add remote.origin.fetch '+refs/pull/*/head:refs/remotes/origin/pr/*'",
  );
  assert.equal(await setupIn("--pr", "8"), "held");
});

test("a merge on the remote does not make the user's own edit someone else's", async (t) => {
  const script = "#!/bin/sh\n#1\n#2\n#3\n";
  const { box, push } = await team(t, { ...FILES, "setup.sh": script });
  const { path } = await box.json("new", "one", "--wait");
  box.shell(path, "echo '# mine' >> setup.sh; git commit -qam Mine; git push -q origin one");
  push("main", { "setup.sh": script.replace("1", "one") });
  push("one", "git merge -q --no-edit origin/main", "origin/one");
  box.shell(path, "git pull -q origin one; git fetch -q");
  assert.equal((await box.status("one")).held, null);
});
