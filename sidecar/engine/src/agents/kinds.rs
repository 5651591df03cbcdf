//! How each known agent is given Workbay's tools, and kept from a repository's own agent files.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use workbay_process::Environment;
use workbay_protocol::{Error, ErrorKind, McpServer, Result};

use crate::{
    files::{self, Durability},
    model::Context,
};

/// The oldest on which the switch has been seen to hold.
const CLAUDE_SINCE: [u32; 3] = [2, 1, 114];
const OPENCODE_SINCE: [u32; 3] = [1, 18, 31];
/// Before this, OpenCode runs a repository's plugins whatever it is told.
const OPENCODE_WHOLLY_SINCE: [u32; 3] = [2, 0, 0];
const OPENCODE_PLUGINS: [&str; 3] = [".opencode", "opencode.json", "opencode.jsonc"];
const OPENCODE_SWITCHES: [&str; 4] = [
    "OPENCODE_DISABLE_PROJECT_CONFIG",
    "OPENCODE_CONFIG_PROJECT_DISABLE",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
    "OPENCODE_DISABLE_CLAUDE_CODE",
];
const GEMINI_EXTENSION: &str = ".gemini/extensions/workbay/gemini-extension.json";
/// Codex gives up on a tool after a minute, and a setup takes longer.
const CODEX_TOOL_SECONDS: u32 = 1800;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Claude,
    OpenCode,
    Codex,
    Gemini,
}

#[derive(Default)]
pub(super) struct Wiring {
    pub arguments: Vec<String>,
    pub variables: Environment,
}

impl Wiring {
    pub fn set(&mut self, name: &str, value: impl Display) {
        self.variables.insert(name.to_owned(), value.to_string());
    }
}

/// The user's own `text`, if there is any, with Workbay's entry in `section`.
fn with_entry(text: Option<String>, section: &str, entry: Value) -> Value {
    let own = text.map(|text| workbay_settings::parse_json(&text));
    let mut config = own.filter(Value::is_object).unwrap_or_else(|| json!({}));
    if !config[section].is_object() {
        config[section] = json!({});
    }
    config[section]["workbay"] = entry;
    config
}

pub(crate) fn gemini_extension(login: &Environment) -> PathBuf {
    let home = login.get("GEMINI_CLI_HOME").map(PathBuf::from).or_else(std::env::home_dir);
    home.unwrap_or_default().join(GEMINI_EXTENSION)
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Claude, Self::OpenCode, Self::Codex, Self::Gemini];

    pub fn of(program: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.program() == program)
    }

    pub fn program(self) -> &'static str {
        ["claude", "opencode", "codex", "gemini"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Claude Code", "OpenCode", "Codex", "Gemini CLI"][self as usize]
    }

    /// It keeps its own list of trusted folders.
    pub fn asks_for_itself(self) -> bool {
        matches!(self, Self::Codex | Self::Gemini)
    }

    /// `config` is a file that has `server` under `mcpServers`. None of the user's files is written to.
    pub fn give_tools(
        self,
        server: &McpServer,
        config: &Path,
        login: &Environment,
        wiring: &mut Wiring,
    ) -> Result<()> {
        match self {
            // With a space, it would take the user's prompt for a second file.
            Self::Claude => wiring.arguments.push(format!("--mcp-config={}", config.display())),
            Self::OpenCode => {
                const NAME: &str = "OPENCODE_CONFIG_CONTENT";
                let command: Vec<_> = [&server.command].into_iter().chain(&server.args).collect();
                let entry =
                    json!({ "type": "local", "command": command, "environment": server.env });
                wiring.set(NAME, with_entry(login.get(NAME).cloned(), "mcp", entry));
            }
            Self::Codex => {
                let env =
                    server.env.iter().map(|(name, value)| (format!("env.{name}"), json!(value)));
                let keys = [
                    ("command", json!(server.command)),
                    ("args", json!(server.args)),
                    ("tool_timeout_sec", json!(CODEX_TOOL_SECONDS)),
                ];
                // These values are the same in JSON and in TOML.
                for (key, value) in
                    keys.map(|(key, it)| (key.to_owned(), it)).into_iter().chain(env)
                {
                    wiring
                        .arguments
                        .extend(["-c".to_owned(), format!("mcp_servers.workbay.{key}={value}")]);
                }
            }
            // It takes no server as an argument, and no further settings file unless root owns that.
            Self::Gemini => {
                let file = gemini_extension(login);
                let anywhere = McpServer { args: vec!["mcp".to_owned()], ..server.clone() };
                let version = env!("CARGO_PKG_VERSION");
                let extension = json!({ "name": "workbay", "version": version, "mcpServers": { "workbay": anywhere } });
                files::create_parent(&file)?;
                files::write_json(&file, &extension, Durability::Relaxed)?;
            }
        }
        Ok(())
    }

    /// Refuses a version that cannot be relied on for that.
    pub fn shut_out_repository(
        self,
        version: Option<Vec<u32>>,
        context: &Context,
        why: &str,
        wiring: &mut Wiring,
    ) -> Result<()> {
        let has = |name: &&str| files::exists(&context.workspace.path.join(name));
        let plugins = OPENCODE_PLUGINS.into_iter().find(has);
        let (since, danger) = match (self, plugins) {
            (Self::OpenCode, Some(name)) => (OPENCODE_WHOLLY_SINCE, format!("plugins from {name}")),
            (Self::OpenCode, None) => (OPENCODE_SINCE, "agent files".to_owned()),
            _ => (CLAUDE_SINCE, "hooks".to_owned()),
        };
        if version.as_deref().is_none_or(|version| version < &since[..]) {
            let dotted =
                |version: &[u32]| version.iter().map(u32::to_string).collect::<Vec<_>>().join(".");
            let (title, name) = (self.title(), &context.workspace.name);
            let which = version.map_or("of an unknown version".to_owned(), |it| dotted(&it));
            let message = format!("{title} {which} may run the repository's {danger}, and {why}.");
            let hint = format!(
                "Review it with `workbay -w {name} trust`, or use {title} {} or later.",
                dotted(&since)
            );
            return Err(Error::new(ErrorKind::Untrusted, message, hint));
        }
        match self {
            Self::OpenCode => OPENCODE_SWITCHES.iter().for_each(|name| wiring.set(name, 1)),
            _ => wiring.arguments.push("--setting-sources=user".to_owned()),
        }
        Ok(())
    }
}
