//! What is asked of every platform, and what comes back.

use std::{ops::Range, path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};

use crate::Environment;

/// The first argument that makes the program a keeper.
pub const KEEPER_ARGUMENT: &str = "__keep";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub shell: PathBuf,
    pub command: String,
    pub cwd: PathBuf,
    pub env: Environment,
    pub terminal: bool,
    pub stop_timeout: Duration,
    pub territory: Territory,
    /// Every keeper holds a shared lock on this file, so that a new sidecar can wait for them all.
    pub lock: PathBuf,
}

/// A daemon that has left `folder` and holds none of `ports` is not stopped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Territory {
    /// Unique on the machine. Processes carry it in their environment, to be found by if their keeper is killed.
    pub name: String,
    pub folder: PathBuf,
    pub ports: Range<u16>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Ending {
    pub code: Option<i32>,
    pub signal: Option<i32>,
    /// Some of the script's descendants are still running.
    pub leftovers: bool,
    /// The most that one of its processes has had in memory, where that is known.
    pub peak_bytes: u64,
}

/// Tells a process from a later one with its id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub pid: u32,
    pub started: u64,
    pub name: String,
}

impl Identity {
    pub(crate) fn of(process: &sysinfo::Process) -> Self {
        let name = process.name().to_string_lossy().into_owned();
        Self { pid: process.pid().as_u32(), started: process.start_time(), name }
    }
}
