import assert from "node:assert/strict";
import { program } from "../../scripts/lib/build.mjs";

export async function setSecret(box, value, ...args) {
  const { child, done } = box.start(program, ["secret", "set", ...args]);
  child.stdin.end(value);
  const { code, stderr } = await done;
  assert.equal(code, 0, stderr);
}

/** The files of the sandbox that hold `text`. */
export const filesWith = (box, text) =>
  box.shell(box.dir, `grep -rlaF -D skip -- '${text}' . | sort || :`).split("\n").filter(Boolean);
