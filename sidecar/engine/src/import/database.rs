//! Conductor's own record of its repositories and workspaces. It is not documented, so every
//! column may be missing.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde::{Deserialize, de::DeserializeOwned};
use workbay_process::Environment;

const FILE: &str = "Library/Application Support/com.conductor.app/conductor.db";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Repo {
    pub id: Option<String>,
    pub root_path: Option<PathBuf>,
    pub setup_script: Option<String>,
    pub run_script: Option<String>,
    pub archive_script: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Row {
    pub repository_id: Option<String>,
    pub state: Option<String>,
    pub workspace_path: Option<PathBuf>,
    pub directory_name: Option<String>,
    pub workspace_name: Option<String>,
    pub intended_target_branch: Option<String>,
}

/// Through `sqlite3`, which every Mac has. Empty if there is no database.
pub(super) fn read(home: &Path, env: &Environment) -> Result<(Vec<Repo>, Vec<Row>), String> {
    let file = home.join(FILE);
    if !file.is_file() {
        return Ok(Default::default());
    }
    let tables = || Ok((table(&file, "repos", env)?, table(&file, "workspaces", env)?));
    tables().map_err(|cause: String| {
        format!("Conductor's database could not be read ({cause}), so workspaces go by their folders' names.")
    })
}

fn table<T: DeserializeOwned>(
    file: &Path,
    name: &str,
    env: &Environment,
) -> Result<Vec<T>, String> {
    let mut sqlite = Command::new("sqlite3");
    sqlite
        .args(["-init", "/dev/null", "-batch", "-readonly", "-json", "-cmd", ".timeout 2000"])
        .arg(file);
    sqlite.arg(format!("select * from {name}")).env_clear().envs(env).stdin(Stdio::null());
    let output = sqlite.output().map_err(|error| format!("sqlite3: {error}"))?;
    match (output.status.success(), output.stdout.trim_ascii()) {
        (false, _) => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
        (true, []) => Ok(Vec::new()),
        (true, json) => serde_json::from_slice(json).map_err(|error| error.to_string()),
    }
}
