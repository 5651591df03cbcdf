use std::{fmt, path::PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The settings in effect in one workspace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub setup: Option<Script>,
    pub archive: Option<Script>,
    pub check: Option<Script>,
    pub run_mode: RunMode,
    pub run_mode_origin: Option<Origin>,
    pub run: Vec<RunScript>,
    pub variables: Vec<Variable>,
    /// The dotted keys that have an override.
    pub overrides: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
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
    pub cwd: Option<String>,
    pub ready_timeout: u32,
    pub stop_timeout: u32,
    /// Where each field that is set came from, by its key in the file.
    pub origins: std::collections::BTreeMap<String, Origin>,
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
