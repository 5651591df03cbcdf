//! Adding a linked worktree, and tying one to its git directory again.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use workbay_protocol::{IoContext, Result};

use crate::{Session, Start, Terms};

/// Whatever `core.worktree` says.
const ONLY_HERE: &str = "--work-tree=.";

impl Session {
    /// Makes the branch and an empty worktree. Git can fail when two of these run at once.
    pub fn register_worktree(&self, path: &Path, branch: &str, start: &Start) -> Result<()> {
        let mut args: Vec<&OsStr> =
            ["worktree", "add", "--quiet", "--no-checkout"].map(OsStr::new).into();
        // Tracking the base would send a plain `git push` there.
        let revision = if start.branch_exists { branch } else { &start.commit };
        args.extend(
            ["--no-track", "-b", branch]
                .map(OsStr::new)
                .into_iter()
                .filter(|_| !start.branch_exists),
        );
        args.extend(["--".as_ref(), path.as_os_str(), revision.as_ref()]);
        self.bytes(&args, b"").map(drop)
    }

    /// Apart from making the branch, as it fails while another program holds the config's lock.
    pub fn track_origin(&self, branch: &str) -> Result<()> {
        self.run(&["config", &format!("branch.{branch}.remote"), "origin"])?;
        self.run(&["config", &format!("branch.{branch}.merge"), &format!("refs/heads/{branch}")])
            .map(drop)
    }

    /// Writes every file of the index into an empty folder.
    pub fn check_out_index(&self) -> Result<()> {
        self.run(&[ONLY_HERE, "checkout-index", "--all", "--quiet"]).map(drop)
    }

    /// Spares the user's first `git status` from reading every file.
    pub fn refresh_index(&self) -> Result<()> {
        self.ask(&["update-index", "-q", "--ignore-submodules", "--refresh"]).map(drop)
    }

    /// The checkout that `git worktree add` would have gone on to.
    pub fn check_out_head(&self) -> Result<()> {
        let args = [ONLY_HERE, "reset", "--hard", "--quiet", "--no-recurse-submodules"];
        let output = self.cancellable_output(&args)?;
        if output.success { Ok(()) } else { Err(self.failure(&args, &output)) }
    }

    /// Widens a sparse checkout to the `needed` folders, and runs the hook. Returns a note for the
    /// user, if there is one.
    pub fn finish_checkout(
        &self,
        commit: &str,
        needed: &[String],
        terms: &Terms,
    ) -> Result<Option<String>> {
        for folder in needed.iter().filter(|folder| !self.dir.join(folder).exists()) {
            self.ask(&["sparse-checkout", "add", folder])?;
        }
        if !self.git.trusted {
            let note = "Checked out without the repository's own git filters, as it is not trusted or not yet approved.";
            return Ok(self.holds_filters().then(|| note.to_owned()));
        }
        if !terms.may_have_hook {
            return Ok(None);
        }
        let from_nothing = "0".repeat(commit.len());
        let hook =
            ["hook", "run", "--ignore-missing", "post-checkout", "--", &from_nothing, commit, "1"];
        let mut output = self.cancellable_output(&hook)?;
        // Before git 2.36, only a checkout runs the hook.
        if !output.success
            && !self.run(&["--list-cmds=builtins"])?.lines().any(|name| name == "hook")
        {
            output = self.output(&["checkout", "--quiet"], b"")?;
        }
        let note = format!("The post-checkout hook failed. {}", output.stderr);
        Ok((!output.success).then(|| note.trim_end().to_owned()))
    }

    /// Makes the tracked files, and the branch, those of a new worktree of `commit`.
    pub fn reset_to(&self, commit: &str, common_dir: &Path) -> Result<Option<String>> {
        let writes_all_anew = self.have_rules_changed("HEAD", commit)?;
        self.run(&[ONLY_HERE, "reset", "--hard", "--quiet", "--no-recurse-submodules", commit])?;
        if writes_all_anew {
            self.run(&[ONLY_HERE, "read-tree", "--empty"])?;
            self.check_out_head()?;
        }
        self.finish_checkout(commit, &[], &self.terms(common_dir)?)
    }
}

/// Where the `.git` file of a linked worktree points.
pub fn linked_git_dir(checkout: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(checkout.join(".git")).ok()?;
    let target = checkout.join(link.strip_prefix("gitdir: ")?.trim_end_matches(['\r', '\n']));
    Some(dunce::canonicalize(&target).unwrap_or(target))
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
