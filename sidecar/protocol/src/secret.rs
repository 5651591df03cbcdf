use std::{fmt, path::PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Widest first. Of two with one name, the narrower wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SecretScope {
    Organisation,
    Personal,
    Repository,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SecretTarget {
    Both,
    Local,
    Cloud,
}

/// All of a secret but its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SecretKey {
    /// A variable's name, or a file's path in the workspace.
    pub name: String,
    pub file: bool,
    pub scope: SecretScope,
    pub target: SecretTarget,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Secret {
    pub key: SecretKey,
    pub value: Vec<u8>,
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.key.fmt(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Organisation {
    pub own_key: String,
    pub file: Option<PathBuf>,
    pub members: Vec<String>,
}
