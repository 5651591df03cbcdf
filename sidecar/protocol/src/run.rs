use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Names a script: `setup`, `archive`, `check`, `agent:NAME`, or `run:ID` (where `run:` may be left out).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(from = "String", into = "String")]
#[ts(type = "string")]
pub enum ScriptKey {
    Setup,
    Archive,
    Check,
    Run(String),
    Agent(String),
}

impl ScriptKey {
    /// Reads `id` as a run script even when it is `setup`, `archive` or `check`.
    pub fn run(id: &str) -> Self {
        Self::Run(id.strip_prefix("run:").unwrap_or(id).to_owned())
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Setup => "setup",
            Self::Archive => "archive",
            Self::Check => "check",
            Self::Run(id) | Self::Agent(id) => id,
        }
    }

    pub fn is_run(&self) -> bool {
        matches!(self, Self::Run(_))
    }

    pub fn is_agent(&self) -> bool {
        matches!(self, Self::Agent(_))
    }
}

impl From<String> for ScriptKey {
    fn from(text: String) -> Self {
        [Self::Setup, Self::Archive, Self::Check]
            .into_iter()
            .find(|key| key.id() == text)
            .or_else(|| Some(Self::Agent(text.strip_prefix("agent:")?.to_owned())))
            .unwrap_or_else(|| Self::run(&text))
    }
}

impl From<ScriptKey> for String {
    fn from(key: ScriptKey) -> Self {
        match key {
            ScriptKey::Run(id) => format!("run:{id}"),
            ScriptKey::Agent(name) => format!("agent:{name}"),
            key => key.id().to_owned(),
        }
    }
}

impl fmt::Display for ScriptKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}

/// One execution of a script.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub id: String,
    pub script: ScriptKey,
    /// Tells this execution from others of the same script.
    pub instance: String,
    pub status: RunStatus,
    /// The state in a few words, as every front end shows it.
    pub summary: String,
    /// It has ended, neither well nor because someone stopped it.
    #[serde(default)]
    pub failed: bool,
    pub waiting_for: Option<String>,
    pub stopping: bool,
    pub pid: Option<u32>,
    pub ports: Vec<u16>,
    /// Its own address behind the proxy, once it listens.
    pub url: Option<String>,
    /// The same on the port that it listens on.
    pub direct_url: Option<String>,
    /// Says that it listens outside the workspace's ports.
    pub warning: Option<String>,
    pub exit: Option<Exit>,
    /// The script has ended, and processes that it started are still running.
    pub background: bool,
    /// Processes that Stop left alone.
    pub spared: Vec<SparedProcess>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum RunStatus {
    Held,
    Waiting,
    Running,
    Ready,
    Exited,
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Exit {
    pub code: Option<i32>,
    pub signal: Option<i32>,
    pub reason: ExitReason,
    /// With what looks secret taken out.
    pub log_tail: String,
    /// What became of the dependency that it was cancelled for.
    pub cause: Option<String>,
    pub port_holder: Option<PortHolder>,
}

/// Who has the port that a run failed to get.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct PortHolder {
    pub port: u16,
    /// As `repository/name`, with `script`, if it is one of Workbay's runs and so may be stopped.
    pub workspace: Option<String>,
    pub script: Option<ScriptKey>,
    pub text: String,
}

/// What all the processes of one run use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Its id.
    pub workspace: String,
    /// As `repository/name`.
    pub name: String,
    pub script: ScriptKey,
    pub processes: u32,
    #[ts(type = "number")]
    pub memory_bytes: u64,
    /// Of one core.
    pub cpu_percent: u32,
    /// Rounded, so that it seldom changes.
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ExitReason {
    Exited,
    Signal,
    OutOfMemory,
    Stopped,
    TimedOut,
    SetupFailed,
    DependencyFailed,
    NotStarted,
    SidecarLost,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SparedProcess {
    pub pid: u32,
    pub name: String,
}

impl Run {
    pub fn is_live(&self) -> bool {
        matches!(self.status, RunStatus::Waiting | RunStatus::Running | RunStatus::Ready)
    }

    pub fn succeeded(&self) -> bool {
        self.exit.as_ref().is_some_and(|e| e.reason == ExitReason::Exited && e.code == Some(0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TerminalSize {
    pub rows: u16,
    pub cols: u16,
}

impl Default for TerminalSize {
    fn default() -> Self {
        Self { rows: 24, cols: 100 }
    }
}
