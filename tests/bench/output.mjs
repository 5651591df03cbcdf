// How long a script takes to print, when its output has to be taken in.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { program } from "../../scripts/lib/build.mjs";
import { OWN, read, until } from "../support/sandbox.mjs";
import { script } from "../support/servers.mjs";
import { inSandbox, inTurns, report, settle, time } from "./measure.mjs";
import { startPitchfork } from "./pitchfork.mjs";

const BARE_TERMINAL = `import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execvp("bash", ["bash", "-c", sys.argv[1]])
try:
    while os.read(terminal, 65536): pass
except OSError: os.wait()`;

/** Coloured lines as a server logs them. Returns the command that prints them. */
export function flood(box, megabytes) {
  const line = (n) =>
    `\x1b[32mINFO\x1b[0m request ${n} GET /api/items/${n * 7919} took ${n % 97} ms from the cache of the shop\n`;
  const block =
    Array.from({ length: 12_000 }, (_, n) => line(n))
      .join("")
      .slice(0, 999_999) + "\n";
  fs.writeFileSync(join(box.dir, "flood"), block.repeat(megabytes));
  return "cat $SANDBOX/flood";
}

export const output = () =>
  inSandbox(async (box) => {
    const command = `began=$EPOCHREALTIME; ${flood(box, 100)}; echo END; echo $began $EPOCHREALTIME > $SANDBOX/took`;
    await box.trustedRepository({ [OWN]: script("dev", command) });
    const peersRun = startPitchfork(box);
    const printing =
      (...start) =>
      async () => {
        fs.writeFileSync(join(box.dir, "took"), "");
        settle();
        time(box, ...start);
        const [began, ended] = (await until(() => read(box.dir, "took"))).split(" ");
        return (ended - began) * 1000;
      };
    const times = await inTurns(5, {
      ours: printing(program, "run", "--wait"),
      bare: printing("python3", "-c", BARE_TERMINAL, command),
      tmux: printing("tmux", "-S", join(box.dir, "tmux"), "new-session", "-d", command),
    });
    // Last, as it goes on storing lines long after the script has ended.
    const peer = await printing(...peersRun("dev", command))();
    assert.match(await box.logs("root", "--lines", "1"), /END/);
    report("100 MB of output", times.ours, "a bare terminal", times.bare, 0.8);
    report("…", times.ours, "tmux", times.tmux, 2);
    report("…", times.ours, "pitchfork", [peer], 2);
  });
