use std::path::{Path, PathBuf};

use serde::Deserialize;
use workbay_protocol::{Error, ErrorKind, Result};

use crate::{Folder, Source, document::toml_error, text::Text};

/// The user's `config.toml`, which holds for every repository.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    pub workspaces_dir: Option<PathBuf>,
    /// Also set the `CONDUCTOR_*`, `MICROMANAGER_*` and `PROLIFERATE_*` variables.
    pub compatible_environment: bool,
    pub idle_exit_seconds: u64,
    pub archive_timeout_seconds: u64,
    /// With 0, only a pull request is fetched.
    pub fetch_timeout_seconds: u64,
    /// Without them, scripts write to a pipe and take no typing.
    pub terminals: bool,
    pub preview_port: Option<std::num::NonZeroU16>,
    /// For repositories where the user has not chosen what to keep ready.
    pub spare_checkouts: bool,
    pub standby_days: u64,
    pub standby_min_free_mb: u64,
    pub slow_setup_seconds: u64,
    /// Unless `WORKBAY_TARGET` says otherwise when the sidecar starts.
    pub target: crate::Target,
    /// Commands, by name.
    pub agents: indexmap::IndexMap<String, String>,
}

impl Default for UserSettings {
    fn default() -> Self {
        Self {
            workspaces_dir: None,
            compatible_environment: true,
            idle_exit_seconds: 600,
            archive_timeout_seconds: 120,
            fetch_timeout_seconds: 10,
            terminals: true,
            preview_port: None,
            spare_checkouts: true,
            standby_days: 14,
            standby_min_free_mb: 2000,
            slow_setup_seconds: 15,
            target: crate::Target::Local,
            agents: [].into(),
        }
    }
}

impl UserSettings {
    pub fn read(folder: &Path) -> Result<Self> {
        const NAME: &str = "config.toml";
        let Some(file) = Folder(folder).file(NAME) else { return Ok(Self::default()) };
        let path = folder.join(NAME);
        let text = Text::new(&file.text()?);
        toml::from_str(&text.content).map_err(|error| {
            let error = toml_error(&error);
            let line = text.line(error.span.start);
            let message = format!("{}:{line}: {}.", path.display(), error.message);
            Error::new(ErrorKind::Settings, message, "Fix that line, then try again.")
        })
    }
}
