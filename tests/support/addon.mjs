import fs from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { addon, program } from "../../scripts/lib/build.mjs";

/** The extension's own route to the sidecar. */
export async function connectAddon(box) {
  // One that the addon started would have this process's environment.
  await box.json("ps");
  const copy = join(box.dir, "workbay.node");
  fs.copyFileSync(addon, copy);
  process.env.WORKBAY_HOME = box.home;
  const connection = await createRequire(import.meta.url)(copy).connect(program);
  return {
    call: async (method, params) =>
      JSON.parse(await connection.call(method, JSON.stringify(params))),
    nextEvent: async () => JSON.parse(await connection.nextEvent()),
    close: () => connection.close(),
  };
}
