use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Secret;

/// Another machine, reached by SSH.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Host {
    pub name: String,
    /// As `ssh` takes it.
    pub destination: String,
    pub connected: bool,
    /// Why the last attempt to connect failed.
    pub problem: Option<String>,
}

/// What a host needs to know of a repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Hosting {
    pub id: String,
    pub name: String,
    pub object_format: String,
    pub trusted: bool,
    pub approved: BTreeSet<String>,
    pub overrides: Vec<(String, String)>,
    /// The root's settings files that are in no commit.
    pub files: BTreeMap<String, String>,
    pub secrets: Vec<Secret>,
}

/// The line that `workbay __host` prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostGreeting {
    pub protocol: u32,
    pub socket: PathBuf,
    pub proxy_port: Option<u16>,
}
