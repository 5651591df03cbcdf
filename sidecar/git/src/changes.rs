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

/// What has been done to HEAD since it was at some commit.
#[derive(Default)]
pub struct Moves {
    /// A reset or a checkout.
    pub has_jump: bool,
    pub has_commit: bool,
}

impl Session {
    /// Files that may differ from HEAD, in submodules too; then ignored files and folders.
    pub fn changed_and_ignored_paths(&self) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let mut args = vec!["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
        args.extend(["--ignore-submodules=all", "--ignored=matching"]);
        let (mut changed, mut ignored) = (Vec::new(), Vec::new());
        for record in records(&self.bytes(&args, b"")?) {
            let paths = if record.starts_with(b"!!") { &mut ignored } else { &mut changed };
            let path = record.get(3..).and_then(path_from);
            paths.extend(path.map(|path| path.components().collect::<PathBuf>()));
        }
        // Each is "<tag> <mode> <object> <stage>\t<path>".
        for record in records(&self.bytes(&["ls-files", "-v", "--stage", "-z"], b"")?) {
            let path = record.splitn(2, |byte| *byte == b'\t').nth(1).and_then(path_from);
            let Some(path) = path else { continue };
            let is_submodule = record.get(2..8) == Some(b"160000");
            let is_unwatched = record[0] == b'S' || record[0].is_ascii_lowercase();
            if is_submodule && self.dir.join(&path).join(".git").exists() {
                let inside = self.git.at(&self.dir.join(&path))?.changed_and_ignored_paths()?;
                changed.extend(inside.0.iter().map(|file| path.join(file)));
                ignored.extend(inside.1.iter().map(|file| path.join(file)));
            } else if is_unwatched && self.dir.join(&path).is_file() {
                changed.push(path);
            }
        }
        Ok((changed, ignored))
    }

    /// Empty when nothing is staged.
    pub fn staged_patch(&self, head: &str) -> Result<Vec<u8>> {
        let mut args = vec!["diff-index", "--cached", "--binary", "--ita-visible-in-index"];
        args.extend(["--no-ext-diff", "--no-textconv", "--submodule=short", head, "--"]);
        self.bytes(&args, b"")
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

    pub fn moves_since(&self, earlier: &str) -> Result<Moves> {
        let reflog = self.run(&["reflog", "-100", "--format=%H %gs", "HEAD"])?;
        let entries = reflog.lines().filter_map(|line| line.split_once(' '));
        let moves: Vec<_> = entries.take_while(|(commit, _)| *commit != earlier).collect();
        let any = |verb: &str| moves.iter().any(|(_, what)| what.starts_with(verb));
        let has_jump = any("reset") || any("checkout") || any("branch");
        Ok(Moves { has_jump, has_commit: any("commit") })
    }

    /// Whether `earlier` has a commit of which HEAD has no equivalent.
    pub fn has_lost_commits_of(&self, earlier: &str) -> Result<bool> {
        let range = format!("HEAD...{earlier}");
        Ok(!self.run(&["rev-list", "--cherry-pick", "--right-only", "-1", &range])?.is_empty())
    }

    /// Says no if an edit is in the way.
    pub fn move_head_to(&self, commit: &str) -> Result<bool> {
        Ok(self.ask(&["reset", "--quiet", "--keep", commit])?.is_some())
    }
}
