/** Everything about a checkout that a person could have made. */
export function snapshot(box, path) {
  const files =
    "find . -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec sha1sum {} + | sort";
  const git =
    "git rev-parse HEAD; git ls-files --stage -v; git status --ignored; git diff --cached";
  return box.shell(path, `${files}; ${git}`);
}
