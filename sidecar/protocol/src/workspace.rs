use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Diagnostic, Host, Preview, Run, ScriptKey, Settings, methods::StartPoint};

/// Picks a workspace: the one that holds `dir`, unless `workspace` names another.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Place {
    pub dir: PathBuf,
    /// A name, `repository/name`, or an id.
    pub workspace: Option<String>,
}

/// Everything one window shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct State {
    /// The window's own repositories come first.
    pub repositories: Vec<Repository>,
    /// Ids of the workspaces that hold the window's folders.
    pub current: Vec<String>,
    /// The same, by folder.
    pub folders: BTreeMap<PathBuf, String>,
    /// Those of the first of them.
    pub settings: Option<Settings>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Repository {
    pub id: String,
    pub name: String,
    pub root: PathBuf,
    pub trusted: bool,
    pub workspaces: Vec<Workspace>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    pub id: String,
    pub name: String,
    pub title: String,
    /// For one that was prebuilt, the name that its title gives. It answers to that too.
    pub alias: Option<String>,
    pub repository: String,
    pub kind: WorkspaceKind,
    /// It was made from a fork's pull request.
    #[serde(default)]
    pub fork: bool,
    /// `null` on this machine. While it is not connected, the rest is as it was last heard.
    pub host: Option<Host>,
    pub path: PathBuf,
    pub branch: Option<String>,
    /// The first of its ten ports; `null` until first use in a checkout that Workbay did not make.
    pub port: Option<u16>,
    pub state: WorkspaceState,
    pub activity: Option<Activity>,
    /// How far the activity has got, if it is slow.
    pub progress: Option<String>,
    /// What an archive takes on disk, once it has been thinned.
    #[ts(type = "number | null")]
    pub archive_bytes: Option<u64>,
    /// The same in words.
    pub archive_size: Option<String>,
    /// Git still lists the checkout, but its folder is not there.
    pub missing: bool,
    pub trusted: bool,
    /// What waits for review, although the repository is trusted.
    pub held: Option<String>,
    /// Archiving now would skip the archive script, for want of trust or approval.
    pub archive_script_held: bool,
    pub scripts: Vec<ScriptSummary>,
    pub setup: Option<Run>,
    pub check: Option<Run>,
    pub archive: Option<Run>,
    pub runs: Vec<Run>,
    pub agents: Vec<Run>,
    /// Its `preview_urls`, then where its runs listen.
    pub previews: Vec<Preview>,
    /// Says which lockfiles have changed since setup ran.
    pub stale_setup: Option<String>,
    /// Its setup was slow, and could run ahead of time.
    pub prebuilding_offer: Option<String>,
    /// What came of each toolchain that it asks for.
    pub toolchains: Vec<String>,
    pub changes: Option<Changes>,
    pub diagnostics: Vec<Diagnostic>,
    /// What the user should know about the last create, setup, archive or restore.
    pub notes: Vec<String>,
}

impl Workspace {
    pub fn run(&self, script: &ScriptKey) -> Option<&Run> {
        let others = [&self.setup, &self.check, &self.archive];
        self.runs
            .iter()
            .chain(&self.agents)
            .chain(others.into_iter().flatten())
            .find(|run| run.script == *script)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum WorkspaceKind {
    Root,
    /// Made by Workbay.
    Managed,
    /// A worktree made by another tool.
    External,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum WorkspaceState {
    Active,
    Archived,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Activity {
    Creating,
    Archiving,
    Restoring,
    Deleting,
}

impl Activity {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Creating => "created",
            Self::Archiving => "archived",
            Self::Restoring => "restored",
            Self::Deleting => "deleted",
        }
    }
}

/// A script that a menu should offer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ScriptSummary {
    pub id: String,
    pub script: ScriptKey,
    pub default: bool,
    /// A Lucide icon's name.
    pub icon: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Changes {
    pub target: String,
    /// Those that differ from where it left the target, committed or not.
    pub files: u32,
    pub uncommitted: u32,
    pub ahead: u32,
    pub behind: u32,
    /// It had commits, and the target has them all, squashed or not.
    pub merged: bool,
    /// Such as `3 files ↑2 ↓1`.
    pub summary: String,
}

/// What deleting an archived workspace destroys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Loss {
    pub files: u32,
    pub commits: u32,
    /// Commits that no remote has. They stay, on their branch.
    pub unpushed: u32,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Imported {
    pub workspaces: Vec<Workspace>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ArchivedMerged {
    pub workspaces: Vec<Workspace>,
    /// Which merged ones were left, and why.
    pub notes: Vec<String>,
}

/// One way to make a workspace.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    pub label: String,
    /// What it would make, or why it is refused.
    pub detail: String,
    pub is_refused: bool,
    pub title: Option<String>,
    pub start: StartPoint,
}

/// How a workspace's environment differs from the login shell's.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Additions {
    /// `null` for one that it does not have.
    pub variables: BTreeMap<String, Option<String>>,
    /// Goes ahead of PATH, and ends with a separator.
    pub path_prefix: Option<String>,
    /// The names of the secrets that were not asked for.
    pub left_out: Vec<String>,
}
