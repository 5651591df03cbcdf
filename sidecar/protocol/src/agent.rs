use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Agent {
    pub name: String,
    pub title: String,
    /// Its program is on the login shell's PATH.
    pub installed: bool,
}

/// How an MCP client starts `workbay mcp`.
#[derive(Clone, Debug, Serialize)]
pub struct McpServer {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl McpServer {
    /// Without `workspace`, it serves the one that it is started in. Some clients hand on no
    /// variables, so `WORKBAY_HOME` is spelled out.
    pub fn new(program: &Path, workspace: Option<&str>, home: Option<String>) -> Self {
        let selection = workspace.into_iter().flat_map(|id| ["--workspace", id]);
        Self {
            command: program.display().to_string(),
            args: selection.chain(["mcp"]).map(str::to_owned).collect(),
            env: home.into_iter().map(|home| ("WORKBAY_HOME".to_owned(), home)).collect(),
        }
    }
}
