use std::{collections::BTreeMap, fmt, path::PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ScriptKey;

/// The settings in effect in one workspace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub setup: Option<Script>,
    pub archive: Option<Script>,
    pub check: Option<Script>,
    pub run_mode: RunMode,

    pub run: Vec<RunScript>,
    pub variables: Vec<Variable>,
    /// The dotted keys that have an override.
    pub overrides: Vec<String>,
    /// Those that an agent has asked to change, which waits for review.
    pub proposed: Vec<String>,
    pub entries: Vec<Entry>,
    /// Where each source was read from: the workspace, the root or the home folder.
    pub files: BTreeMap<String, PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

/// One line of the settings, as people are shown them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Entry {
    pub group: EntryGroup,
    /// The dotted key that overrides it, if one does.
    pub key: Option<String>,
    pub title: String,
    pub value: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub script: Option<ScriptKey>,
    pub state: EntryState,
    pub remarks: Vec<String>,
    /// There is an override at or under `key`.
    pub overridden: bool,
    /// What lower layers have for it, highest first.
    pub shadows: Vec<Shadowed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum EntryGroup {
    Scripts,
    Variables,
    Options,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum EntryState {
    InEffect,
    /// By `enabled = false`.
    Off,
    Unused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Shadowed {
    pub value: String,
    #[serde(flatten)]
    pub origin: Origin,
}

/// A page to open in a browser.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub name: Option<String>,
    pub url: String,
    /// For a run that listens: the same without the proxy.
    pub direct_url: Option<String>,
}

/// Each that is set must hold. With none, a run is ready when it listens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Ready {
    pub http: Option<String>,
    pub port: Option<String>,
    pub log: Option<String>,
}

/// Both count from 1, and columns are UTF-16 units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Origin {
    /// The file's path in the repository, or `override`.
    pub source: String,
    pub line: Option<u32>,
}

impl Origin {
    pub const OVERRIDE: &str = "override";

    pub fn is_override(&self) -> bool {
        self.source == Self::OVERRIDE
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.source),
            None => f.write_str(&self.source),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Script {
    /// The text as the shell gets it.
    pub command: String,
    #[serde(flatten)]
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunScript {
    pub id: String,
    #[serde(flatten)]
    pub script: Script,
    pub default: bool,
    pub hidden: bool,
    /// A Lucide icon's name.
    pub icon: Option<String>,
    pub cwd: Option<String>,
    /// For this script alone.
    pub variables: Vec<Variable>,
    pub depends_on: Vec<String>,
    pub ready: Ready,
    pub ready_timeout: u32,
    pub stop_timeout: u32,
    /// Where each field that is set came from, by its key in the file.
    pub origins: BTreeMap<String, Origin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Variable {
    pub name: String,
    /// `null` removes the variable from the environment.
    pub value: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum RunMode {
    #[default]
    Concurrent,
    Nonconcurrent,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Diagnostic {
    pub file: String,
    /// Where the file was read from: the workspace or the root.
    pub path: Option<PathBuf>,
    pub line: u32,
    /// From the first character at fault to just after the last.
    pub span: [Position; 2],
    pub severity: Severity,
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}
