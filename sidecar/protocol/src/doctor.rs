use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What scripts are run with, and what stands in their way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// The one that the environment was asked of.
    pub login_shell: Option<PathBuf>,
    /// The one that scripts run in.
    pub shell: Option<PathBuf>,
    pub path: String,
    pub findings: Vec<Finding>,
    /// All of it, laid out for reading.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Finding {
    pub subject: String,
    pub ok: bool,
    pub text: String,
}
