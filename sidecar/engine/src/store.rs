//! What is kept in `state.json`. A released format must stay readable: see docs/architecture.md.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use workbay_protocol::{Error, ErrorKind, IoContext, Result, StandbyMode, WorkspaceKind};
use workbay_settings::Overrides;

use crate::{
    files::{self, Durability},
    layout::Layout,
    lockfiles::Lockfiles,
};

const FORMAT: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    format: u64,
    pub proxy_port: Option<u16>,
    pub repositories: IndexMap<String, RepositoryRecord>,
    pub workspaces: IndexMap<String, WorkspaceRecord>,
    /// Each one's destination, by its name.
    #[serde(default)]
    pub hosts: IndexMap<String, String>,
    /// The file of secrets that the user's team shares.
    pub organisation: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RepositoryRecord {
    pub id: String,
    /// Unique on the machine.
    pub name: String,
    pub common_dir: PathBuf,
    /// The main checkout; in a bare repository, the git directory.
    pub root: PathBuf,
    /// Of the git directory. Another repository unpacked at the same path has another, and so does
    /// not inherit trust.
    pub identity: Option<String>,
    pub trusted: bool,
    pub overrides: Overrides,
    /// In a bare repository, the worktree that stands in for a root.
    pub main_worktree: Option<PathBuf>,
    /// Keys of values and files, blobs, and forks' heads that the user has approved.
    #[serde(default)]
    pub approved: BTreeSet<String>,
    /// Changes to the overrides that an agent has asked for. `None` removes one.
    #[serde(default)]
    pub proposed: IndexMap<String, Option<String>>,
    /// What the user has chosen to keep ready, if they have.
    pub standby: Option<StandbyMode>,
    /// The root's branch at that time.
    pub standby_branch: Option<String>,
    /// When that was chosen or a workspace was last created, in seconds since 1970.
    pub last_used: Option<u64>,
    /// The folder that its spare checkout is kept in.
    pub spare: Option<PathBuf>,
    /// On a host, the name that it has where it comes from.
    pub hosted_as: Option<String>,
    /// The hosts that have its secrets, and so have to hear of changes.
    #[serde(default)]
    pub sent_to: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WorkspaceRecord {
    pub id: String,
    pub repository: String,
    pub name: String,
    pub title: String,
    pub slug: String,
    pub kind: WorkspaceKind,
    pub path: PathBuf,
    /// Empty until git has made it.
    pub git_dir: PathBuf,
    pub port: Option<u16>,
    pub target_branch: Option<String>,
    pub base_ref: Option<String>,
    /// The branch that Workbay made for it, which Workbay may also remove.
    pub own_branch: Option<String>,
    pub phase: Phase,
    /// Setup has not succeeded since the workspace was restored.
    pub restored: bool,
    pub notes: Vec<String>,
    pub set_aside: Vec<SetAside>,
    /// As they were when setup last succeeded.
    pub lockfiles: Option<Lockfiles>,
    /// The `CONDUCTOR_WORKSPACE_NAME` that it had before it was imported.
    pub conductor_name: Option<String>,
    /// The heads of forks' pull requests that it was made from.
    #[serde(default)]
    pub forks: BTreeSet<String>,
    /// Where it started, if its target lacked that commit.
    pub brought_commit: Option<String>,
    pub archive_bytes: Option<u64>,
    /// For one that waits to be claimed, the digest of the terms that it was checked out under.
    pub prebuilt: Option<String>,
    /// The name that it would have had, had it not been prebuilt.
    pub alias: Option<String>,
    /// By path, the fingerprints of those that Workbay has written.
    #[serde(default)]
    pub secret_files: BTreeMap<String, String>,
}

/// The user's versions of files that a script changed. The note shows until the folder is removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SetAside {
    pub folder: PathBuf,
    pub note: String,
}

/// A phase that ends in `ing` is written before its step, for the next start to finish or undo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Phase {
    Creating { commit: String },
    Active,
    Archiving(Saved),
    Archived(Saved),
    Restoring(Saved),
    Deleting(Saved),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub store: PathBuf,
    pub head: Option<String>,
    /// The branch that HEAD named.
    pub branch: Option<String>,
    /// Its folder was already gone, so there is only the index to restore from.
    pub had_no_folder: bool,
}

impl Phase {
    pub fn saved(&self) -> Option<&Saved> {
        match self {
            Self::Creating { .. } | Self::Active => None,
            Self::Archiving(s) | Self::Archived(s) | Self::Restoring(s) | Self::Deleting(s) => {
                Some(s)
            }
        }
    }
}

impl WorkspaceRecord {
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.alias.as_deref() == Some(name)
    }
}

impl RepositoryRecord {
    /// Where ignored files and untracked settings come from, and what scripts are told is the root.
    pub fn checkout(&self) -> &Path {
        self.main_worktree.as_ref().unwrap_or(&self.root)
    }

    pub fn known_as(&self) -> &str {
        self.hosted_as.as_ref().unwrap_or(&self.name)
    }

    /// The one that the root is on.
    pub fn branch(&self) -> Option<String> {
        workbay_git::branch_of(&self.common_dir)
    }

    pub fn is_trusted(&self) -> bool {
        self.trusted && self.identity == files::identity(&self.common_dir)
    }
}

impl Stored {
    /// A damaged file is set aside and reported, and the next start goes on from the backup.
    pub fn load(layout: &Layout) -> Result<Self> {
        let (path, backup) = (layout.state(), layout.state_backup());
        let damage = match Self::read(&path)? {
            Some(Ok(stored)) => return Ok(stored),
            Some(Err(damage)) => damage,
            None => {
                let fresh = Self {
                    format: FORMAT,
                    proxy_port: None,
                    repositories: [].into(),
                    workspaces: [].into(),
                    hosts: [].into(),
                    organisation: None,
                };
                return Ok(Self::read(&backup)?.and_then(std::result::Result::ok).unwrap_or(fresh));
            }
        };
        let kept = set_aside(&path)?;
        let hint = match Self::read(&backup)? {
            Some(Ok(_)) => "Its backup takes its place; try again.".to_owned(),
            other => {
                other.map(|_| set_aside(&backup)).transpose()?;
                let archives = layout.archives();
                format!(
                    "Try again, to start afresh: worktrees stay as they are, and archived files in {}. Or repair it and move it back.",
                    archives.display()
                )
            }
        };
        let message = format!(
            "{} was damaged ({damage}), and has been set aside as {}.",
            path.display(),
            kept.display()
        );
        Err(Error::new(ErrorKind::Sidecar, message, hint))
    }

    /// The inner error says how the file is damaged.
    fn read(path: &Path) -> Result<Option<std::result::Result<Self, String>>> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.context("read", path)?,
        };
        let json = serde_json::from_slice::<serde_json::Value>(&bytes);
        if json.as_ref().is_ok_and(|json| json["format"].as_u64() > Some(FORMAT)) {
            let message = format!("{} was written by a newer Workbay.", path.display());
            return Err(Error::new(ErrorKind::Sidecar, message, "Upgrade this one."));
        }
        let stored =
            json.and_then(serde_json::from_value::<Self>).map_err(|error| error.to_string());
        Ok(Some(stored.and_then(|stored| {
            let is_whole = stored
                .workspaces
                .values()
                .all(|it| stored.repositories.contains_key(&it.repository));
            is_whole.then_some(stored).ok_or_else(|| "a workspace has no repository".to_owned())
        })))
    }

    pub fn write(&self, layout: &Layout) -> Result<()> {
        files::write_json(&layout.state(), self, Durability::Synced)?;
        // One that is out of date could bring back trust that has been revoked.
        if files::write_json(&layout.state_backup(), self, Durability::Relaxed).is_err() {
            _ = fs::remove_file(layout.state_backup());
        }
        Ok(())
    }

    pub fn workspaces_of(&self, repository: &str) -> impl Iterator<Item = &WorkspaceRecord> {
        self.workspaces.values().filter(move |workspace| workspace.repository == repository)
    }

    /// Without one that is prebuilt.
    pub fn listed_of(&self, repository: &str) -> impl Iterator<Item = &WorkspaceRecord> {
        self.workspaces_of(repository).filter(|workspace| workspace.prebuilt.is_none())
    }

    pub fn workspace_mut(&mut self, id: &str) -> Result<&mut WorkspaceRecord> {
        self.workspaces.get_mut(id).ok_or_else(gone)
    }
}

fn set_aside(file: &Path) -> Result<PathBuf> {
    let kept = file.with_extension(format!("damaged-{}.json", &crate::new_id()[..8]));
    fs::rename(file, &kept).context("move", file).map(|()| kept)
}

pub(crate) fn gone() -> Error {
    let hint = "`workbay list` shows the ones that are left.";
    Error::new(ErrorKind::NotFound, "The workspace has just been removed.", hint)
}
