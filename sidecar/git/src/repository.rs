//! Reads that run none of a repository's programs and need no login environment.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Mutex, PoisonError},
};

use workbay_protocol::{Error, ErrorKind, Result};

#[derive(Clone, Debug)]
pub struct Location {
    pub common_dir: PathBuf,
    /// `None` in a bare repository.
    pub checkout: Option<PathBuf>,
    /// The checkout is the main one. After `git init --separate-git-dir`, nothing else tells.
    pub is_root: bool,
}

#[derive(Clone, Debug)]
pub struct Checkout {
    pub path: PathBuf,
    pub git_dir: PathBuf,

    pub locked: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remote {
    pub host: String,
    /// `owner/repo`, without `.git`.
    pub path: String,
}

pub struct Repository(pub(crate) gix::Repository);

pub(crate) fn unreadable(path: &Path, error: impl std::fmt::Display) -> Error {
    let message = format!("Could not read the git repository at {}: {error}.", path.display());
    Error::new(ErrorKind::Git, message, "Check that `git status` works there.")
}

pub(crate) fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

pub fn discover(dir: &Path) -> Result<Location> {
    if !dir.is_dir() {
        let message = format!("The folder {} does not exist.", dir.display());
        return Err(Error::new(ErrorKind::MissingFolder, message, "Check the path."));
    }
    let repository = gix::discover(real(dir)).map_err(|error| {
        if !error.is_not_found() {
            return unreadable(dir, error);
        }
        let message = format!("{} is not in a git repository.", dir.display());
        Error::new(ErrorKind::NotARepository, message, "Go to one, or run `git init` there.")
    })?;
    Ok(Location {
        common_dir: real(repository.common_dir()),
        checkout: repository.workdir().map(real),
        is_root: repository.workdir().is_some() && repository.git_dir() == repository.common_dir(),
    })
}

/// The branch that a checkout is on, or is rebasing.
pub fn branch_of(git_dir: &Path) -> Option<String> {
    let branch_in = |file: &str| {
        let text = fs::read_to_string(git_dir.join(file)).ok()?;
        Some(text.trim_start_matches("ref: ").strip_prefix("refs/heads/")?.trim_end().to_owned())
    };
    let head = match branch_in("HEAD") {
        // A reftable repository, which gix cannot read. Reading a symbolic ref runs no helper.
        Some(name) if name == ".invalid" => {
            let mut git = Command::new("git");
            git.arg("--git-dir").arg(git_dir).args(["symbolic-ref", "-q", "HEAD"]);
            let name = String::from_utf8(git.stdin(Stdio::null()).output().ok()?.stdout).ok()?;
            name.trim_end().strip_prefix("refs/heads/").map(str::to_owned)
        }
        head => head,
    };
    head.or_else(|| branch_in("rebase-merge/head-name"))
        .or_else(|| branch_in("rebase-apply/head-name"))
}

impl Repository {
    /// Opens a checkout or a git directory.
    pub fn open(path: &Path) -> Result<Self> {
        gix::open(path).map(Self).map_err(|error| unreadable(path, error))
    }

    pub fn git_dir(&self) -> PathBuf {
        real(self.0.git_dir())
    }

    pub(crate) fn failed(&self, error: impl std::fmt::Display) -> Error {
        unreadable(self.0.git_dir(), error)
    }

    /// The main checkout, if the common directory that was opened knows of one.
    pub fn root(&self) -> Option<PathBuf> {
        self.0.workdir().filter(|path| !self.0.is_bare() && path.join(".git").exists()).map(real)
    }

    /// Every linked worktree that git has on record, whether or not its folder is there.
    pub fn worktrees(&self) -> Result<Vec<Checkout>> {
        let linked = self.0.worktrees().map_err(|error| self.failed(error))?;
        let linked = linked.into_iter().filter_map(|worktree| {
            Some(Checkout {
                path: real(&worktree.base().ok()?),
                git_dir: real(worktree.git_dir()),

                locked: worktree.is_locked(),
            })
        });
        // A copy of a repository lists the original's worktrees too.
        let is_anothers = |checkout: &Checkout| {
            crate::linked_git_dir(&checkout.path)
                .is_some_and(|dir| dir != checkout.git_dir && dir.exists())
        };
        Ok(linked.filter(|checkout| !is_anothers(checkout)).collect())
    }

    pub fn origin(&self) -> Option<Remote> {
        let url = gix::url::parse(self.0.config_snapshot().string("remote.origin.url")?).ok()?;
        let path = url.path.to_string();
        let path = path.trim_matches('/').trim_end_matches(".git").to_owned();
        Some(Remote { host: url.host()?.to_owned(), path })
    }

    pub fn has_origin(&self) -> bool {
        self.0.config_snapshot().string("remote.origin.url").is_some()
    }

    /// Those of `names` that are in the index, which is read only if it has changed since last time.
    pub fn tracked(&self, names: &[&'static str]) -> Result<Vec<&'static str>> {
        type Question = (Option<[i64; 4]>, Vec<&'static str>);
        static ANSWERS: Mutex<BTreeMap<PathBuf, (Question, Vec<&str>)>> =
            Mutex::new(BTreeMap::new());
        let (path, answers) =
            (self.0.index_path(), || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner));
        let question =
            (path.metadata().ok().as_ref().map(workbay_system::files::stamp), names.to_vec());
        if let Some((_, answer)) = answers().get(&path).filter(|(asked, _)| *asked == question) {
            return Ok(answer.clone());
        }
        let index = self.0.index_or_empty().map_err(|error| self.failed(error))?;
        let is_tracked = |name: &&str| index.entry_range((*name).into()).is_some();
        let answer: Vec<_> = names.iter().copied().filter(is_tracked).collect();
        answers().insert(path, (question, answer.clone()));
        Ok(answer)
    }

    pub fn tracked_files(&self) -> Result<Vec<String>> {
        let index = self.0.index_or_empty().map_err(|error| self.failed(error))?;
        Ok(index.entries().iter().map(|entry| entry.path(&index).to_string()).collect())
    }
}

pub(crate) fn path_from(bytes: &[u8]) -> Option<PathBuf> {
    gix::bstr::ByteSlice::to_path(bytes).ok().map(Path::to_owned)
}
