//! What differs from the last commit, and undoing a script's `git reset`.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use workbay_protocol::Result;

use crate::{Session, repository::path_from};

fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

impl Session {
    /// Staged, edited, deleted and untracked files; then ignored files and folders.
    pub fn changed_and_ignored_paths(&self) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let mut args = vec!["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
        args.extend(["--ignore-submodules=all", "--ignored=matching"]);
        let (mut changed, mut ignored) = (Vec::new(), Vec::new());
        for record in records(&self.bytes(&args, b"")?) {
            let paths = if record.starts_with(b"!!") { &mut ignored } else { &mut changed };
            paths.extend(
                record
                    .get(3..)
                    .and_then(path_from)
                    .map(|path| path.components().collect::<PathBuf>()),
            );
        }
        Ok((changed, ignored))
    }

    pub fn has_staged_changes(&self, head: &str) -> Result<bool> {
        let args = ["diff-index", "--cached", "--quiet", "--ita-visible-in-index", head, "--"];
        Ok(self.ask(&args)?.is_none())
    }

    /// Those of `folders` that are ignored and hold no tracked file, in a checkout that has been
    /// moved to `files` and whose index is in `git_dir`.
    pub fn ignored_among(
        &self,
        files: &Path,
        git_dir: &Path,
        folders: &[PathBuf],
    ) -> Result<Vec<PathBuf>> {
        let mut input = Vec::new();
        for folder in folders {
            // Starting with `./`, a name that starts with a colon is not taken for pathspec magic.
            input.extend(b"./".iter().chain(folder.as_os_str().as_encoded_bytes()).chain(b"\0"));
        }
        let option =
            |name: &str, path: &Path| OsString::from_iter([OsStr::new(name), path.as_ref()]);
        let mut args = vec!["-C".into(), files.into(), option("--git-dir=", git_dir)];
        args.extend(["--work-tree=.", "check-ignore", "--stdin", "-z"].map(OsString::from));
        let output = self.output(&args, &input)?;
        Ok(records(&output.stdout)
            .filter_map(|path| path_from(path.strip_prefix(b"./")?))
            .collect())
    }

    /// Moves HEAD back to `earlier` if a `git reset` has just dropped commits of it.
    pub fn undo_reset_from(&self, earlier: &str) -> Result<bool> {
        let last_move = self.run(&["reflog", "-1", "--format=%gs", "HEAD"])?;
        let dropped =
            ["rev-list", "--cherry-pick", "--right-only", "-1", &format!("HEAD...{earlier}")];
        if !last_move.starts_with("reset:") || self.run(&dropped)?.is_empty() {
            return Ok(false);
        }
        self.run(&["reset", "--quiet", "--keep", earlier]).map(|_| true)
    }
}
