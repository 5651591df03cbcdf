import { join } from "node:path";
import { pitchfork } from "../../scripts/lib/peers.mjs";
import { time } from "./measure.mjs";

/** Starts its supervisor in the sandbox. Returns the arguments that start `command` as `id`. */
export function startPitchfork(box) {
  for (const part of ["STATE", "CONFIG", "LOGS"]) {
    box.env[`PITCHFORK_${part}_DIR`] = join(box.dir, `pitchfork-${part}`);
  }
  box.shell(box.root, `${pitchfork} supervisor start >/dev/null 2>&1`);
  box.cleanups.push(() => time(box, pitchfork, "supervisor", "stop"));
  return (id, command, ...options) => [
    ...[pitchfork, "run", id, "--quiet", ...(options.length > 0 ? options : ["--delay", "0"])],
    ...["--", "exec", "bash", "-c", command],
  ];
}
