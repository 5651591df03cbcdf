import { delimiter, join } from "node:path";
import { read, until, write } from "./sandbox.mjs";

const STAND_IN = `#!/usr/bin/env node
const fs = require("fs"), { SANDBOX } = process.env, name = require("path").basename(process.argv[1]);
if (process.argv[2] === "--version") return console.log(fs.readFileSync(SANDBOX + "/version", "utf8"));
const started = { args: process.argv.slice(2), env: process.env, cwd: process.cwd(), pid: process.pid };
fs.writeFileSync(SANDBOX + "/new", JSON.stringify(started));
fs.renameSync(SANDBOX + "/new", SANDBOX + "/" + name + ".json");
console.log(name, "is listening");
require("readline").createInterface(process.stdin).on("line", (line) =>
  require("child_process").spawnSync(line, { shell: true, stdio: ["ignore", "inherit", "inherit"] }));`;

/**
 * Puts stand-ins for the agents on PATH. Each records how it was started, and runs what is typed.
 * @returns What reads that record.
 */
export function withAgents(box) {
  const names = ["claude", "opencode", "codex", "gemini", "helper"];
  write(join(box.dir, "bin"), Object.fromEntries(names.map((name) => [name, STAND_IN])));
  write(box.dir, { version: "2.1.358 (Stand-in)" });
  box.env.PATH = [join(box.dir, "bin"), box.env.PATH].join(delimiter);
  write(box.env.HOME, { ".bash_profile": `PATH=${box.env.PATH}` });
  return (name, pid) =>
    until(() => {
      try {
        const started = JSON.parse(read(box.dir, `${name}.json`));
        return (pid === undefined || started.pid === pid) && started;
      } catch {
        return false;
      }
    });
}
