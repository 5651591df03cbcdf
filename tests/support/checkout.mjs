/** Everything about a checkout that a person could have made. */
export function snapshot(box, path) {
  const files =
    "find . -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec sha1sum {} + | sort";
  const git =
    "git rev-parse HEAD; git ls-files --stage -v; git status --ignored; git diff --cached";
  return box.shell(path, `${files}; ${git}`);
}

/** Asking what a delete would lose waits for the archive to be thinned. */
export const thinned = async (box, name) =>
  (await box.refused("conflict", ["delete", name])).message;

/** Archives it, and has git throw away all that it can. */
export async function archiveAndCollect(box, name) {
  await box.json("archive", name);
  await thinned(box, name);
  box.shell(
    box.root,
    "git worktree prune; git reflog expire --expire=now --all; git gc -q --prune=now",
  );
}
