use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Suggestion {
    /// Its kind, a colon and a name: `run:dev`.
    pub id: String,
    pub kind: SuggestionKind,
    /// A command, or a pattern of files to copy.
    pub value: String,
    pub reason: String,
    /// It is ticked at first.
    pub recommended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SuggestionKind {
    Setup,
    Copy,
    Run,
    Archive,
    Check,
}

impl SuggestionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Setup => "setup",
            Self::Copy => "copy",
            Self::Run => "run",
            Self::Archive => "archive",
            Self::Check => "check",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Suggestions {
    /// Where they would go, or have gone.
    pub file: PathBuf,
    pub suggestions: Vec<Suggestion>,
    /// The ids of those that this call wrote.
    pub written: Vec<String>,
}
