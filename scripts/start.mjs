// Builds Workbay and opens it on a copy of the example, apart from your own editor and state.
import { copyFileSync, cpSync, existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { packageExtension, program, vsix } from "./lib/build.mjs";
import { makeProfile, startCodeServer } from "./lib/code-server.mjs";
import { findProgram, root, run } from "./lib/shell.mjs";

packageExtension();

const demo = join(root, ".cache/demo");
const example = join(demo, "example");
if (!existsSync(join(example, ".git"))) {
  cpSync(join(root, "example"), example, { recursive: true });
  copyFileSync(join(example, ".env.example"), join(example, ".env"));
  const identity = ["-c", "user.name=Workbay", "-c", "user.email=workbay@localhost"];
  run("git", ["init", "-q", "-b", "main"], { cwd: example });
  run("git", ["add", "."], { cwd: example });
  run("git", [...identity, "commit", "-q", "--no-gpg-sign", "-m", "Add the example"], {
    cwd: example,
  });
}

const PATH = [dirname(program), process.env.PATH].join(delimiter);
const env = { ...process.env, PATH, WORKBAY_HOME: join(demo, "workbay") };
const stopRuns = () => run(program, ["sidecar", "stop"], { env });
const settings = {
  "workbench.startupEditor": "readme",
  // The browser is on this machine, unless it comes through a tunnel.
  "workbay.forwardPreviews": "SSH_CONNECTION" in process.env,
};
const code = findProgram("code");
// Inside a remote window, `code` is a shim that cannot start a profile of its own.
if (code && !code.includes("remote-cli")) {
  const profile = makeProfile(join(demo, "vscode"), settings);
  run(code, [...profile, "--install-extension", vsix, "--force"], { env });
  console.log("\nClose the window when you are done.");
  run(code, [...profile, "--new-window", "--wait", example], { env });
  stopRuns();
} else {
  const server = await startCodeServer({ vsix, profile: join(demo, "code-server"), settings, env });
  console.log(`\nOpen ${server.url}?folder=${encodeURIComponent(example)}\nCtrl-C stops it.`);
  const opener = findProgram(process.platform === "darwin" ? "open" : "xdg-open");
  if (opener && process.stdout.isTTY && (process.platform === "darwin" || process.env.DISPLAY)) {
    run(opener, [`${server.url}?folder=${encodeURIComponent(example)}`], { stdio: "ignore" });
  }
  await new Promise((resolve) =>
    ["SIGINT", "SIGTERM", "SIGHUP"].map((s) => process.on(s, resolve)),
  );
  await server.stop();
  stopRuns();
}
