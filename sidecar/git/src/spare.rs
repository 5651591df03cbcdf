//! A checkout that git has no record of: a folder of files and an index, with no HEAD or branch.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use workbay_protocol::{IoContext, Result};

use crate::{Session, Terms, program::Pace};

/// Git does not write a file again when only what these say of it has changed.
const RULES: [&str; 3] = [".gitattributes", ":(glob)**/.gitattributes", ".lfsconfig"];
const READ_TREE: [&str; 3] = ["read-tree", "-u", "--no-recurse-submodules"];

pub struct Spare {
    /// In the repository.
    outside: Session,
    inside: Session,
    pub files: PathBuf,
    index: PathBuf,
}

impl Session {
    /// It is in `folder`, and goes by the root's config.
    pub fn spare(&self, common_dir: &Path, folder: &Path) -> Spare {
        let (files, index) = (folder.join("files"), folder.join("index"));
        let outside = Self { dir: common_dir.to_owned(), ..self.clone() }.without_hooks();
        let mut inside = Self { dir: files.clone(), ..outside.clone() };
        inside.paths = vec![
            ("GIT_DIR", common_dir.to_owned()),
            ("GIT_WORK_TREE", files.clone()),
            ("GIT_INDEX_FILE", index.clone()),
        ];
        // Either would tie the index to where it is now.
        let loose = ["core.splitIndex", "core.untrackedCache"];
        inside.config.extend(loose.map(|key| (key.to_owned(), "false".to_owned())));
        Spare { outside, inside, files, index }
    }

    pub(crate) fn have_rules_changed(&self, from: &str, to: &str) -> Result<bool> {
        let args = [&["diff-tree", "-r", "--name-only", from, to, "--"][..], &RULES].concat();
        Ok(!self.run(&args)?.is_empty())
    }

    fn is_as_indexed(&self, is_cancelled: &dyn Fn() -> bool) -> bool {
        let args = ["diff-files", "--quiet", "--ignore-submodules"];
        let output = self.output_until(&args, Pace::Background, is_cancelled);
        output.is_ok_and(|output| output.is_some_and(|it| it.success))
    }
}

impl Spare {
    /// One of the user's own filters is a program, and may depend on the folder or the time.
    pub fn would_run_a_filter(&self, commit: &str, terms: &Terms) -> Result<bool> {
        let uses: Vec<_> = terms.filters.iter().map(|name| format!("filter={name}")).collect();
        if uses.is_empty() || uses.iter().any(|it| terms.attributes.contains(it)) {
            return Ok(!uses.is_empty());
        }
        let mut args = vec!["grep", "--quiet", "--fixed-strings", "--no-textconv"];
        args.extend(uses.iter().flat_map(|it| ["-e", it]).chain([commit, "--"]).chain(RULES));
        let output = self.outside.output(&args, b"")?;
        Ok(output.success || !output.stderr.is_empty())
    }

    /// At low priority. Says whether it got to the end.
    pub fn check_out(&self, commit: &str, is_cancelled: &dyn Fn() -> bool) -> Result<bool> {
        fs::create_dir_all(&self.files).context("create", &self.files)?;
        let args = [&READ_TREE[..], &["--reset", commit]].concat();
        match self.inside.output_until(&args, Pace::Background, is_cancelled)? {
            Some(output) if !output.success => Err(self.inside.failure(&args, &output)),
            output => Ok(output.is_some()),
        }
    }

    /// Says no, and changes nothing, if the result might not be that of a fresh checkout.
    pub fn can_move(&self, from: &str, to: &str) -> Result<bool> {
        Ok(!self.outside.have_rules_changed(from, to)?)
    }

    /// Writes only the files that differ. Says whether it is still of use.
    pub fn move_to(&self, from: &str, to: &str, ignores_case: bool) -> Result<bool> {
        vouch_for(&self.index).context("write", &self.index)?;
        self.inside.run(&[&READ_TREE[..], &["-m", from, to]].concat())?;
        // Of two paths that differ only in case, the one that was written last is there.
        Ok(!ignores_case || self.inside.is_as_indexed(&|| false))
    }

    /// Goes by times and sizes. To read a file could show as edited one that was committed with
    /// the wrong line endings.
    pub fn is_unedited(&self, is_cancelled: &dyn Fn() -> bool) -> bool {
        let written = self.index.metadata().and_then(|it| it.modified());
        let is_brand_new = written.is_ok_and(|it| it.elapsed().is_ok_and(|age| age.as_secs() == 0));
        is_brand_new || vouch_for(&self.index).is_ok() && self.inside.is_as_indexed(is_cancelled)
    }

    /// Takes the place of the empty worktree at `path`. The index goes last, as a worktree that has
    /// one counts as whole.
    pub fn become_worktree(self, path: &Path, git_dir: &Path) -> Result<()> {
        use workbay_system::files::rename;
        let (arrived, index) = (git_dir.join("index.new"), git_dir.join("index"));
        let steps = || {
            rename(&path.join(".git"), &self.files.join(".git"))?;
            fs::remove_dir(path)?;
            rename(&self.files, path)?;
            // The repository may be on another file system.
            rename(&self.index, &arrived).or_else(|_| fs::copy(&self.index, &arrived).map(drop))?;
            vouch_for(&arrived)?;
            rename(&arrived, &index)
        };
        steps().context("move a spare checkout to", path)
    }
}

/// For one whose files have not changed. Git would read again all that are as new as it is.
fn vouch_for(index: &Path) -> std::io::Result<()> {
    fs::File::options().write(true).open(index)?.set_modified(SystemTime::now())
}
