import fs from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { program } from "../../scripts/lib/build.mjs";

/** The extension's own route to the sidecar. */
export function connectAddon(box) {
  const addon = join(box.dir, "workbay.node");
  fs.copyFileSync(
    join(dirname(program), `libworkbay_node.${process.platform === "darwin" ? "dylib" : "so"}`),
    addon,
  );
  process.env.WORKBAY_HOME = box.home;
  return createRequire(import.meta.url)(addon).connect(program);
}
