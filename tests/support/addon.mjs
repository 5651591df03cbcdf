import fs from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { addon, program } from "../../scripts/lib/build.mjs";

/** The extension's own route to the sidecar. */
export function connectAddon(box) {
  const copy = join(box.dir, "workbay.node");
  fs.copyFileSync(addon, copy);
  process.env.WORKBAY_HOME = box.home;
  return createRequire(import.meta.url)(copy).connect(program);
}
