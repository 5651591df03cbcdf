import fs from "node:fs";
import { join } from "node:path";

/** Resolves once what the repository keeps ready is up to date. */
export const tended = (box, ...mode) => box.json("standby", ...mode, "--wait");

/** The folder of the spare checkout's files, if there is one. */
export function spareOf(box) {
  const spares = join(box.home, "workspaces/.spares");
  const all = fs.existsSync(spares) ? fs.readdirSync(spares) : [];
  return all.map((name) => join(spares, name, "ready/files")).find(fs.existsSync);
}

/** Creates a workspace, and says whether its folder is the one that the spare had. */
export async function create(box, ...args) {
  const identity = (folder) => {
    const { ino, birthtimeNs } = fs.statSync(folder, { bigint: true });
    return `${ino} ${birthtimeNs}`;
  };
  const spare = spareOf(box) && identity(spareOf(box));
  const workspace = await box.json("new", ...args);
  return { ...workspace, wasSpare: identity(workspace.path) === spare };
}
