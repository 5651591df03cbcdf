//! Adding a linked worktree, and tying one to its git directory again.

use std::{ffi::OsStr, fs, path::Path};

use workbay_protocol::{IoContext, Result};

use crate::{Session, Start, program::failure};

/// Whatever `core.worktree` says.
const ONLY_HERE: &str = "--work-tree=.";

impl Session {
    /// Returns notes for the user. On an error, the caller removes whatever is left.
    pub fn add_worktree(&self, path: &Path, branch: &str, start: &Start) -> Result<Vec<String>> {
        let mut args: Vec<&OsStr> = ["worktree", "add", "--quiet"].map(OsStr::new).into();
        if !self.git.trusted {
            args.push("--no-checkout".as_ref());
        }
        let (track, revision) = match &start.upstream {
            _ if start.branch_exists => (None, branch),
            Some(upstream) => (Some("--track"), upstream.as_str()),
            // Tracking the base would send a plain `git push` there.
            None => (Some("--no-track"), start.commit.as_str()),
        };
        args.extend(track.into_iter().flat_map(|track| [track, "-b", branch].map(OsStr::new)));
        args.extend(["--".as_ref(), path.as_os_str(), revision.as_ref()]);

        let output = self.output(&args, b"")?;
        if !output.success {
            // Git removes a checkout that it could not finish, and keeps one whose hook failed.
            if self.git.trusted && path.join(".git").exists() {
                let note = format!("The post-checkout hook failed. {}", output.stderr);
                return Ok(vec![note.trim_end().to_owned()]);
            }
            return Err(failure(&args, &output));
        }
        if self.git.trusted {
            return Ok(Vec::new());
        }
        // Some config applies only inside the new worktree, so it is listed there before checkout.
        let inside = self.git.at(path)?;
        inside.run(&[ONLY_HERE, "reset", "--hard", "--quiet", "--no-recurse-submodules"])?;
        let note = "Checked out without the repository's own git filters, as it is not trusted.";
        Ok(inside.holds_filters().then(|| note.to_owned()).into_iter().collect())
    }

    /// Writes every file of the index into an empty folder.
    pub fn check_out_index(&self) -> Result<()> {
        self.run(&[ONLY_HERE, "checkout-index", "--all", "--quiet"]).map(drop)
    }

    /// Spares the user's first `git status` from reading every file.
    pub fn refresh_index(&self) -> Result<()> {
        self.ask(&["update-index", "-q", "--ignore-submodules", "--refresh"]).map(drop)
    }
}

/// Ties a checkout to the git directory that is now at `parked`, was once at `old_git_dir`, and is
/// about to be moved to `git_dir`.
pub fn relink(checkout: &Path, parked: &Path, git_dir: &Path, old_git_dir: &Path) -> Result<()> {
    let write = |file: &Path, text: String| fs::write(file, text).context("write", file);
    let link = checkout.join(".git");
    write(&parked.join("gitdir"), format!("{}\n", link.display()))?;
    write(&link, format!("gitdir: {}\n", git_dir.display()))?;
    if git_dir == old_git_dir || !parked.join("modules").exists() {
        return Ok(());
    }
    // Submodules keep their repositories inside the git directory.
    let modules = |dir: &Path| {
        format!("/worktrees/{}/modules/", dir.file_name().unwrap_or_default().display())
    };
    for entry in walkdir::WalkDir::new(checkout).min_depth(2).into_iter().flatten() {
        if entry.file_name() == ".git" && entry.file_type().is_file() {
            let text = fs::read_to_string(entry.path()).context("read", entry.path())?;
            write(entry.path(), text.replace(&modules(old_git_dir), &modules(git_dir)))?;
        }
    }
    Ok(())
}
