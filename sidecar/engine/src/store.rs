//! What is kept in `state.json`. A released format must stay readable: see docs/architecture.md.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use workbay_protocol::{Error, ErrorKind, Result, WorkspaceKind};
use workbay_settings::Overrides;

use crate::{
    files::{self, Durability},
    lockfiles::Lockfiles,
};

const FORMAT: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    format: u64,
    pub repositories: IndexMap<String, RepositoryRecord>,
    pub workspaces: IndexMap<String, WorkspaceRecord>,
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

impl RepositoryRecord {
    pub fn is_trusted(&self) -> bool {
        self.trusted && self.identity == files::identity(&self.common_dir)
    }
}

impl Stored {
    pub fn load(path: &Path) -> Result<Self> {
        let damaged = |cause: String| {
            let hint =
                "Nothing was changed. Repair it from a backup, or move it away to start afresh.";
            Error::new(ErrorKind::Sidecar, cause, hint)
        };
        let json = files::read_json::<serde_json::Value>(path).map_err(|e| damaged(e.message))?;
        let Some(json) = json else {
            return Ok(Self { format: FORMAT, repositories: [].into(), workspaces: [].into() });
        };
        if json["format"].as_u64() > Some(FORMAT) {
            let message = format!("{} was written by a newer Workbay.", path.display());
            return Err(Error::new(ErrorKind::Sidecar, message, "Upgrade this one."));
        }
        serde_json::from_value(json)
            .map_err(|error| damaged(format!("Could not read {}: {error}.", path.display())))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        files::write_json(path, self, Durability::Synced)
    }

    pub fn workspaces_of(&self, repository: &str) -> impl Iterator<Item = &WorkspaceRecord> {
        self.workspaces.values().filter(move |workspace| workspace.repository == repository)
    }

    pub fn workspace_mut(&mut self, id: &str) -> Result<&mut WorkspaceRecord> {
        self.workspaces.get_mut(id).ok_or_else(gone)
    }
}

pub(crate) fn gone() -> Error {
    let hint = "`workbay list` shows the ones that are left.";
    Error::new(ErrorKind::NotFound, "The workspace has just been removed.", hint)
}
