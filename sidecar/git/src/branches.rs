//! Which branch a new workspace gets, and where it starts.

use std::{
    collections::{BTreeMap, HashSet},
    path::PathBuf,
};

use workbay_protocol::{Error, ErrorKind, Result};

use crate::Session;

const USUAL_DEFAULTS: [&str; 4] = ["main", "master", "trunk", "develop"];

/// Local and remote branches, read once.
pub struct Branches<'s> {
    session: &'s Session,
    /// Full name to commit.
    commits: BTreeMap<String, String>,
    origin_head: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Start {
    /// The local branch that was asked for, if one was.
    pub branch: Option<String>,
    pub commit: String,
    /// What the user would call that commit.
    pub base: String,
    /// The branch that the work is meant to be merged into.
    pub target: String,
    /// The new local branch stands for the one of its name on `origin`.
    pub tracks_origin: bool,
    pub branch_exists: bool,
    pub note: Option<String>,
}

pub fn is_ref_name(name: &str) -> bool {
    let is_valid =
        gix::validate::reference::branch_name(format!("refs/heads/{name}").as_str().into()).is_ok();
    is_valid && !name.starts_with('-') && name != "@"
}

impl Session {
    pub fn branches(&self) -> Result<Branches<'_>> {
        let format = "--format=%(refname) %(objectname) %(symref)";
        let listing = self.run(&["for-each-ref", format, "refs/heads", "refs/remotes"])?;
        let mut branches = Branches { session: self, commits: BTreeMap::new(), origin_head: None };
        for line in listing.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["refs/remotes/origin/HEAD", _, target] => {
                    let name = target.strip_prefix("refs/remotes/origin/");
                    branches.origin_head = name.map(str::to_owned);
                }
                [name, commit, ""] => _ = branches.commits.insert(name.into(), commit.into()),
                _ => {}
            }
        }
        Ok(branches)
    }

    /// The names of the branches here and on `origin`, the one with the latest commit first.
    pub fn latest_branches(&self) -> Result<Vec<String>> {
        let places = ["refs/heads/", "refs/remotes/origin/"];
        let args = ["for-each-ref", "--sort=-committerdate", "--format=%(refname)"];
        let (listing, mut seen) =
            (self.run(&[&args[..], &places].concat())?, HashSet::from(["HEAD"]));
        let names = listing.lines().filter_map(|it| places.iter().find_map(|p| it.strip_prefix(p)));
        Ok(names.filter(|name| seen.insert(name)).map(str::to_owned).collect())
    }

    pub fn commit_of(&self, revision: &str) -> Result<Option<String>> {
        let commit = format!("{revision}^{{commit}}");
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])
    }

    pub fn is_ancestor(&self, ancestor: &str, of: &str) -> Result<bool> {
        Ok(self.ask(&["merge-base", "--is-ancestor", ancestor, of])?.is_some())
    }

    pub fn create_branch(&self, name: &str, commit: &str) -> Result<()> {
        self.run(&["update-ref", &format!("refs/heads/{name}"), commit, ""]).map(drop)
    }

    pub fn rename_branch(&self, old: &str, new: &str) -> Result<()> {
        self.run(&["branch", "--move", "--", old, new]).map(drop)
    }

    /// Does nothing if the branch is gone or has moved from `commit`.
    pub fn delete_branch(&self, name: &str, commit: &str) -> Result<()> {
        if self.ask(&["update-ref", "-d", &format!("refs/heads/{name}"), commit])?.is_some() {
            self.ask(&["config", "--remove-section", &format!("branch.{name}")])?;
        }
        Ok(())
    }

    /// How many checkouts are on the branch.
    pub fn checkouts_on(&self, branch: &str) -> Result<usize> {
        let listing = self.run(&["worktree", "list", "--porcelain"])?;
        Ok(listing
            .lines()
            .filter(|line| line.strip_prefix("branch refs/heads/") == Some(branch))
            .count())
    }

    /// Changes which branch HEAD names, and nothing else.
    pub fn point_head_at(&self, branch: &str) -> Result<()> {
        self.run(&["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")]).map(drop)
    }

    /// Of a rebase that has stopped: the file that names its branch, and where that branch was.
    pub fn stopped_rebase(&self) -> Option<(PathBuf, String)> {
        let git_dir = crate::linked_git_dir(&self.dir)?;
        ["rebase-merge", "rebase-apply"].into_iter().find_map(|name| {
            let began_at = std::fs::read_to_string(git_dir.join(name).join("orig-head")).ok()?;
            Some((git_dir.join(name).join("head-name"), began_at.trim().to_owned()))
        })
    }

    /// The branch that HEAD names: none in a rebase.
    pub fn attached_branch(&self) -> Result<Option<String>> {
        let name = self.ask(&["symbolic-ref", "-q", "HEAD"])?;
        Ok(name.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())))
    }
}

impl Branches<'_> {
    pub fn local(&self, name: &str) -> Option<&String> {
        self.commits.get(&format!("refs/heads/{name}"))
    }

    pub fn on_origin(&self, name: &str) -> Option<&String> {
        self.commits.get(&format!("refs/remotes/origin/{name}"))
    }

    /// What `origin` calls its default, else a usual name, else the root's branch.
    pub fn default_branch(&self, root_branch: Option<&str>) -> Option<String> {
        let candidates = self.origin_head.as_deref().into_iter().chain(USUAL_DEFAULTS);
        let exists = |name: &&str| self.local(name).or(self.on_origin(name)).is_some();
        candidates.chain(root_branch).find(exists).map(str::to_owned)
    }

    /// Where the branch is, here and on `origin`.
    pub fn tips(&self, name: &str) -> Vec<String> {
        let mut tips: Vec<_> =
            self.local(name).into_iter().chain(self.on_origin(name)).cloned().collect();
        tips.dedup();
        tips
    }

    pub fn default_tips(&self, root_branch: Option<&str>) -> Vec<String> {
        self.default_branch(root_branch).map(|name| self.tips(&name)).unwrap_or_default()
    }

    /// The local branch that the user means by `name`: `origin/x` stands for `x`.
    fn meant_by<'n>(&self, name: &'n str) -> Result<&'n str> {
        if let Some(short) = name.strip_prefix("origin/").filter(|_| self.local(name).is_none()) {
            return self.resolve(name).map(|_| short);
        }
        if is_ref_name(name) {
            return Ok(name);
        }
        let message = format!("{name:?} is not a valid branch name.");
        Err(Error::new(
            ErrorKind::Usage,
            message,
            "Use letters, digits, `-` and `/`, and start with a letter.",
        ))
    }

    /// `branch` may exist here or on `origin`; otherwise it starts at `from` or the default branch.
    pub fn start(
        &self,
        branch: Option<&str>,
        from: Option<&str>,
        root_branch: Option<&str>,
    ) -> Result<Start> {
        let branch = branch.map(|name| self.meant_by(name)).transpose()?;
        let default = self.default_branch(root_branch);
        let at = |commit: &str, base: &str| Start {
            branch: branch.map(str::to_owned),
            commit: commit.to_owned(),
            base: base.to_owned(),
            target: default.clone().unwrap_or_else(|| base.to_owned()),
            tracks_origin: false,
            branch_exists: false,
            note: None,
        };
        match (branch.and_then(|name| Some((name, self.local(name)?))), from) {
            (Some((name, _)), Some(from)) => {
                let message = format!("The branch {name} exists, so it cannot start from {from}.");
                Err(Error::new(ErrorKind::Taken, message, "Name a new branch, or no base."))
            }
            (Some((name, commit)), None) => {
                let base = default.as_deref().unwrap_or(name);
                let is_behind =
                    |remote: &&String| self.session.is_ancestor(remote, commit) == Ok(false);
                let note = self.on_origin(name).filter(is_behind).map(|_| {
                    format!(
                        "origin/{name} has commits that {name} lacks. `git pull` brings them in."
                    )
                });
                Ok(Start { branch_exists: true, note, ..at(commit, base) })
            }
            (None, Some(from)) => {
                let on_origin =
                    self.on_origin(from).filter(|_| self.session.commit_of(from) == Ok(None));
                let from = &on_origin.map_or(from.to_owned(), |_| format!("origin/{from}"));
                let start = at(&self.resolve(from)?, from);
                Ok(Start { target: self.branch_named(from).unwrap_or(start.target), ..start })
            }
            (None, None) => match (branch.and_then(|b| Some((b, self.on_origin(b)?))), &default) {
                (Some((name, commit)), _) => {
                    let base = format!("origin/{name}");
                    Ok(Start { tracks_origin: true, ..at(commit, &base) })
                }
                (None, Some(default)) => {
                    let (commit, base, note) = self.newer_of_local_and_remote(default)?;
                    Ok(Start { note, ..at(&commit, &base) })
                }
                (None, None) => Ok(at(&self.resolve("HEAD")?, "HEAD")),
            },
        }
    }

    fn resolve(&self, revision: &str) -> Result<String> {
        self.session.commit_of(revision)?.ok_or_else(|| {
            if self.commits.is_empty() {
                let message =
                    "This repository has no commits yet, and a workspace starts from one.";
                return Error::new(ErrorKind::NoCommits, message, "Make a first commit.");
            }
            let message = format!("There is no branch, tag or commit called {revision}.");
            Error::new(
                ErrorKind::NotFound,
                message,
                if self.session.git.trusted {
                    "Check the name."
                } else {
                    "Check the name. Workbay fetches only for a repository that is trusted."
                },
            )
        })
    }

    /// `main` for `main` or `origin/main`; nothing for a tag or a commit.
    fn branch_named(&self, revision: &str) -> Option<String> {
        if self.local(revision).is_some() {
            return Some(revision.to_owned());
        }
        self.commits.get(&format!("refs/remotes/{revision}"))?;
        Some(revision.split_once('/')?.1.to_owned())
    }

    /// Its commit, its name, and a note if they have diverged.
    pub fn newer_of_local_and_remote(
        &self,
        name: &str,
    ) -> Result<(String, String, Option<String>)> {
        let remote_name = format!("origin/{name}");
        Ok(match (self.local(name), self.on_origin(name)) {
            (Some(local), Some(remote)) if local != remote => {
                if self.session.is_ancestor(local, remote)? {
                    return Ok((remote.clone(), remote_name, None));
                }
                let note = (!self.session.is_ancestor(remote, local)?).then(|| {
                    format!("{name} and {remote_name} have diverged; this starts from {name}.")
                });
                (local.clone(), name.to_owned(), note)
            }
            (Some(local), _) => (local.clone(), name.to_owned(), None),
            (None, _) => (self.resolve(&remote_name)?, remote_name, None),
        })
    }
}
