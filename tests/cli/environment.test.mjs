import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { CONDUCTOR, OWN, read, Sandbox, write } from "../support/sandbox.mjs";

const withPrefix = (env, prefix) =>
  Object.fromEntries(
    Object.entries(env)
      .filter(([name]) => name.startsWith(prefix))
      .map(([name, value]) => [name.slice(prefix.length), value]),
  );

test("setup gets the workspace variables and their twins", async (t) => {
  const box = new Sandbox(t);
  const root = await box.trustedRepository({
    [OWN]: `ports.web-api = 3\nscripts.setup = "node -p 'JSON.stringify(process.env)' > env.json"`,
  });
  box.git(root, "remote", "add", "origin", "git@gitlab.example.com:group/sub/shop.git");
  await box.json("list");
  const { id, path, port } = await box.json("new", "My Task", "--wait");
  const env = JSON.parse(read(path, "env.json"));

  const shared = {
    WORKSPACE_ID: id,
    WORKSPACE_NAME: "my-task",
    WORKSPACE_PATH: path,
    ROOT_PATH: root,
    DEFAULT_BRANCH: "main",
    PORT: `${port}`,
  };
  assert.match(env.WORKBAY_SLUG, /^app_my_task_[0-9a-f]{8}$/);
  assert.deepEqual(withPrefix(env, "WORKBAY_"), {
    ...shared,
    REPO_NAME: "app",
    BRANCH: "my-task",
    TARGET: "local",
    BASE_REF: "main",
    PORT_WEB_API: `${port + 3}`,
    SLUG: env.WORKBAY_SLUG,
    RUN: `${id}/${parseInt(env.WORKBAY_RUN.split("/")[1])}`,
    HOME: box.home,
  });
  assert.deepEqual(withPrefix(env, "MICROMANAGER_"), shared);
  assert.deepEqual(withPrefix(env, "CONDUCTOR_"), { ...shared, IS_LOCAL: "1" });
  assert.deepEqual(withPrefix(env, "PROLIFERATE_"), {
    WORKSPACE_ID: id,
    WORKSPACE_DIR: path,
    WORKSPACE_KIND: "worktree",
    WORKTREE_DIR: path,
    REPO_DIR: root,
    REPO_ROOT_ID: env.PROLIFERATE_REPO_ROOT_ID,
    REPO_NAME: "sub/shop",
    RUNTIME_HOME: box.home,
    BRANCH: "my-task",
    BASE_REF: "main",
    GIT_PROVIDER: "gitlab",
    GIT_OWNER: "group",
    GIT_REPO: "sub/shop",
  });

  // The name outlasts the branch's, and the twins can be switched off.
  box.git(path, "branch", "-m", "renamed");
  write(box.home, { "config.toml": "compatible_environment = false" });
  const later = await box.json("-C", path, "env");
  assert.deepEqual(
    [
      later.WORKBAY_WORKSPACE_NAME,
      later.WORKBAY_BRANCH,
      later.WORKBAY_BASE_REF,
      later.CONDUCTOR_PORT,
      later.PORT,
    ],
    ["my-task", "renamed", undefined, undefined, undefined],
  );
});

test("settings' variables come after the login's and never replace the workspace's", async (t) => {
  const box = new Sandbox(t, { env: { FROM_LOGIN: "login", UNWANTED: "x" } });
  await box.trustedRepository({
    [OWN]: `environment_variables = { URL = "http://localhost:$WORKBAY_PORT/$$", WORKBAY_PORT = "1", PATH = "./bin:$PATH" }`,
    [CONDUCTOR]: `environment_variables = { LITERAL = "$WORKBAY_PORT", FROM_LOGIN = "settings", UNWANTED = "<none>" }`,
  });
  const { port, path } = await box.json("new", "one");
  const script = 'echo "$URL $WORKBAY_PORT $LITERAL $FROM_LOGIN [$UNWANTED] $PWD"; exit 7';
  const { code, stdout } = await box.run(["-w", "one", "exec", "--", "sh", "-c", script]);
  assert.deepEqual(
    [code, stdout],
    [7, `http://localhost:${port}/$$ ${port} $WORKBAY_PORT settings [] ${path}\n`],
  );
});

test("the login environment is captured once, and again when an rc file changes", async (t) => {
  const box = new Sandbox(t);
  box.repository({ [CONDUCTOR]: `scripts.run = "mytool"` });
  const rc = `case $- in *i*) ;; *) return;; esac
    echo banner; read -r key; echo "$PWD" >> ~/probes; PATH=~/tools:$PATH`;
  write(box.env.HOME, {
    ".bash_profile": ". ~/.bashrc",
    ".bashrc": rc,
    "tools/mytool": "#!/bin/sh\necho found $LATER",
  });
  await box.json("run", "--wait");
  await box.json("run", "--wait");
  assert.equal(await box.logs("root"), "found\n");
  assert.equal(read(box.env.HOME, "probes"), `${box.env.HOME}\n`);

  write(box.env.HOME, { ".bashrc": `${rc}; export LATER=later` });
  await box.json("run", "--wait");
  assert.equal(await box.logs("root"), "found later\n");

  write(box.env.HOME, { ".bashrc": "exit 1" });
  await box.json("run", "--wait");
  assert.match(
    await box.logs("root"),
    /login shell gave no environment.*its last environment.\nfound later\n$/,
  );
});

test("what belongs to the client that started the sidecar does not reach scripts", async (t) => {
  const box = new Sandbox(t);
  box.repository();
  const clients = {
    GIT_DIR: "/elsewhere",
    VSCODE_PID: "1",
    NODE_ENV: "test",
    VIRTUAL_ENV: "/venv",
    WORKBAY_PORT_API: "1",
  };
  const machines = { HTTPS_PROXY: "http://proxy.invalid", SSH_AUTH_SOCK: "/agent", DISPLAY: ":0" };
  const PATH = `/venv/bin:/container/bin:${box.env.PATH}`;
  assert.equal((await box.run(["new", "one"], { env: { ...clients, ...machines, PATH } })).code, 0);

  const env = await box.json("-w", "one", "env");
  for (const name of Object.keys(clients)) assert.equal(env[name], undefined, name);
  for (const [name, value] of Object.entries(machines)) assert.equal(env[name], value);
  assert.ok(env.PATH.includes("/container/bin") && !env.PATH.includes("/venv"), env.PATH);
});

test("scripts run in the user's shell only if it is bash or zsh, with no `set -e`", async (t) => {
  const script = `scripts.run = 'false; echo "$0"'`;
  for (const [shell, isUsed] of [
    ["zsh", true],
    ["fish", false],
  ]) {
    const box = new Sandbox(t);
    box.env.SHELL = join(box.dir, "shells", shell);
    box.shell(box.dir, `mkdir shells; ln -s "$(command -v bash)" shells/${shell}`);
    box.repository({ [CONDUCTOR]: script });
    await box.json("run", "--wait");
    assert.match(await box.logs("root"), isUsed ? /shells\/zsh\n$/ : /bin\/bash\n$/);
  }
});
