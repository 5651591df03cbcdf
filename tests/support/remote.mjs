import { execFileSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { exists } from "./sandbox.mjs";

/**
 * Makes a remote, a colleague's clone of it and the user's own, which later commands are run in.
 * @returns What the colleague does: commits `files` on top of `base`, and pushes that to `ref`.
 */
export function cloned(box, files, options = []) {
  const theirs = box.repository(files, { name: "theirs" });
  const origin = join(box.dir, "origin.git");
  box.git(box.dir, "clone", "-q", "--bare", theirs, origin);
  box.git(origin, "config", "uploadpack.allowFilter", "true");
  box.git(theirs, "remote", "add", "origin", origin);
  box.git(theirs, "fetch", "-q");
  box.root = join(box.dir, "app");
  box.git(box.dir, "clone", "-q", ...options, `file://${origin}`, box.root);
  const push = (ref, changed, base = "origin/main") => {
    box.git(theirs, "fetch", "-q");
    box.git(theirs, "checkout", "-q", "--detach", base);
    const commit =
      typeof changed === "string" ? byShell(changed) : box.commit(theirs, changed, ref);
    box.git(
      theirs,
      "push",
      "-qf",
      "origin",
      `HEAD:${ref.startsWith("refs/") ? ref : `refs/heads/${ref}`}`,
    );
    return commit;
  };
  const byShell = (commands) => (box.shell(theirs, commands), box.commit(theirs, {}));
  return Object.assign(push, { origin, theirs });
}

/** Has the sandbox use the newest git on PATH, and says whether that is at least 2.`minor`. */
export function hasGit(box, minor) {
  const minorOf = (folder) =>
    Number(String(execFileSync(join(folder, "git"), ["--version"])).split(".")[1]);
  const folders = box.env.PATH.split(delimiter).filter((folder) => exists(folder, "git"));
  const [newest] = folders.sort((a, b) => minorOf(b) - minorOf(a));
  box.env.PATH = `${newest}${delimiter}${box.env.PATH}`;
  return minorOf(newest) >= minor;
}
