use std::{fmt, io, path::Path};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub type Result<T> = std::result::Result<T, Error>;

/// A failure as every front end shows it: the cause, then the next step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "Failure")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: String,
    /// The id of a workspace that would do instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub workspace: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    Usage,
    NotARepository,
    NoCommits,
    MissingFolder,
    NotFound,
    Taken,
    Conflict,
    Settings,
    Untrusted,
    Forbidden,
    GitMissing,
    Git,
    Io,
    Sidecar,
    Disconnected,
    Cancelled,
    /// The sidecar that is running is of another version, and cannot be replaced now.
    Version,
}

impl Error {
    pub const DISK_FULL: &str = "Free some disk space, then try again.";

    pub fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into(), workspace: None }
    }

    pub fn archived(workspace: &str) -> Self {
        let hint = format!("Bring it back with `workbay restore {workspace}`.");
        Self::new(ErrorKind::Conflict, format!("{workspace} is archived."), hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.message, self.hint)
    }
}

impl std::error::Error for Error {}

pub trait IoContext<T> {
    /// Reads as "Could not `action` `path`".
    fn context(self, action: &str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for std::result::Result<T, E> {
    fn context(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            let hint = match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::DISK_FULL,
                _ => "Check that path and its permissions, then try again.",
            };
            let message = format!("Could not {action} {}: {error}.", path.display());
            Error::new(ErrorKind::Io, message, hint)
        })
    }
}
