use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The `workbay` command, as a shell finds it.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct CommandLine {
    /// `null` if it is not on the login shell's PATH.
    pub path: Option<PathBuf>,
    pub text: String,
}

/// All that Workbay keeps on this machine.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Inventory {
    /// Workspaces that have to be archived first. Only then is it known what they would lose.
    pub active: Vec<String>,
    pub text: String,
    pub question: String,
}
