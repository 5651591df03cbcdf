// Each way in which a repository's own git configuration can name a program.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { thinned } from "../support/checkout.mjs";
import { cloned, hasGit } from "../support/remote.mjs";
import { exists, OWN, Sandbox, write } from "../support/sandbox.mjs";

const config = (...pairs) => pairs.map((pair) => `git config ${pair}`).join("; ");
const attribute = (name) => `echo '* ${name}=x' > .git/info/attributes`;
const hook = (name) => `cp $M .git/hooks/${name}`;
const remote = (url) => `git remote set-url origin ${url}`;
const EDIT = "echo b > a.txt";
const ASK = "printf 'protocol=https\\nhost=a\\n' | git credential fill";

// How it is set up, with $M as the program; how plain git reaches it; the git that it needs.
const ROUTES = {
  "post-checkout": [hook("post-checkout"), "git checkout -b x"],
  "reference-transaction": [hook("reference-transaction"), "git branch x"],
  "post-index-change": [hook("post-index-change"), `${EDIT}; git add a.txt`],
  "pre-auto-gc": [
    `${hook("pre-auto-gc")}; ${config("gc.autoPackLimit 1", "gc.autoDetach false")}`,
    "git repack; git commit --allow-empty -m x; git repack; git gc --auto",
  ],
  "core.hooksPath": [
    `mkdir .git/h; cp $M .git/h/post-checkout; ${config("core.hooksPath $PWD/.git/h")}`,
    "git checkout -b x",
  ],
  "hook.x.command": [
    config("hook.x.command $M", "hook.x.event reference-transaction"),
    "git branch x",
    54,
  ],
  "core.fsmonitor": [config("core.fsmonitor $M"), "git status"],
  "filter.x.clean": [
    `${attribute("filter")}; ${config("filter.x.clean $M", "filter.x.required true")}`,
    `${EDIT}; git add a.txt`,
  ],
  "filter.x.smudge": [
    `${attribute("filter")}; ${config("filter.x.smudge $M")}`,
    "rm a.txt; git checkout a.txt",
  ],
  "filter.x.process": [
    `${attribute("filter")}; ${config("filter.x.process $M")}`,
    `${EDIT}; git add a.txt`,
  ],
  "merge.x.driver": [
    `${attribute("merge")}; ${config("merge.x.driver $M")}`,
    `${EDIT}; git stash; echo c > a.txt; git commit -am c; git stash pop`,
  ],
  "diff.external": [config("diff.external $M"), `${EDIT}; git diff`],
  "diff.x.command": [`${attribute("diff")}; ${config("diff.x.command $M")}`, `${EDIT}; git diff`],
  "diff.x.textconv": [`${attribute("diff")}; ${config("diff.x.textconv $M")}`, `${EDIT}; git diff`],
  "core.sshCommand": [
    `${remote("ssh://127.0.0.1/a")}; ${config("core.sshCommand $M")}`,
    "git fetch",
  ],
  "core.gitProxy": [`${remote("git://127.0.0.1/a")}; ${config("core.gitProxy $M")}`, "git fetch"],
  "core.askPass": [config("core.askPass $M"), ASK],
  "credential.helper": [config("credential.helper $M"), ASK],
  "remote.origin.uploadpack": [config("remote.origin.uploadpack $M"), "git fetch"],
  "ext::": [
    `${remote("x:a")}; ${config('"url.ext::$M .insteadOf" x:', "protocol.ext.allow always")}`,
    "git fetch",
  ],
  "a promisor remote": [
    `${config("remote.origin.uploadpack $M", "remote.origin.promisor true", "extensions.partialClone origin")}`,
    `git cat-file -p ${"1".repeat(40)}`,
  ],
  "core.alternateRefsCommand": [
    `echo $SANDBOX/theirs/.git/objects > .git/objects/info/alternates; ${config("core.alternateRefsCommand $M")}`,
    "git fetch origin main:x",
  ],
  "gc.recentObjectsHook": [
    config("gc.recentObjectsHook $M"),
    "echo x | git hash-object -w --stdin; git repack --cruft --cruft-expiration=now -d",
    42,
  ],
  "gpg.program": [
    config("gpg.program $M", "commit.gpgSign true", "log.showSignature true"),
    "git commit --allow-empty -m x",
  ],
  "a submodule's own config": [
    "git -c protocol.file.allow=always submodule add $SANDBOX/origin.git lib; git commit -m Lib; git -C lib config core.fsmonitor $M",
    "git status",
  ],
  "submodule.lib.update": [
    `git -c protocol.file.allow=always submodule add $SANDBOX/origin.git lib; git commit -m Lib; ${config('submodule.lib.update "!$M"', "submodule.recurse true")}`,
    "git -C lib commit --allow-empty -m x; git submodule update",
  ],
  "core.editor, a pager and an alias": [
    config("core.editor $M", "core.pager $M", "pager.status $M", 'alias.status "!$M"'),
    "git commit --allow-empty",
  ],
  "an include for new worktrees": [
    `git config -f .git/inc core.fsmonitor $M; ${config('"includeIf.gitdir:**/worktrees/**.path" inc')}`,
    "git worktree add ../x; git -C ../x status",
  ],
  "config.worktree": [
    `${config("extensions.worktreeConfig true", "--worktree filter.x.smudge $M")}; ${attribute("filter")}`,
    "rm a.txt; git checkout a.txt",
  ],
};

for (const [route, [setUp, reach, minor = 0]] of Object.entries(ROUTES)) {
  test(`an untrusted repository cannot run a program through ${route}`, async (t) => {
    const box = new Sandbox(t);
    if (!hasGit(box, minor)) return t.skip(`no git on PATH is 2.${minor} or later`);
    cloned(box, { [OWN]: "scripts.run = 'true'" })("main", { "b.txt": "" });
    const marker = join(box.dir, "marker");
    write(box.dir, { program: `#!/bin/sh\ntouch ${marker}\nexit 1\n` });
    box.shell(box.root, `M=$SANDBOX/program; ${setUp}`);
    fs.rmSync(marker, { force: true });

    await box.json("settings", "set", "scripts.setup", "true");
    const { path } = await box.json("new", "one", "--wait");
    write(path, { "a.txt": "b\n", "node_modules/a": "" });
    for (const command of [
      ["list"],
      ["trust"],
      ["init"],
      ["doctor"],
      ["setup", "--wait"],
      ["archive", "--merged"],
      ["archive", "one"],
    ]) {
      await box.json(...command);
    }
    await thinned(box, "one");
    await box.json("restore", "one", "--wait");
    await box.json("archive", "one");
    await box.json("delete", "one", "--yes");
    assert.ok(!exists(marker));

    box.shell(box.root, `(set +e; export GIT_TERMINAL_PROMPT=0; ${reach}) </dev/null || true`);
    assert.ok(exists(marker), "the route is real");
  });
}
