//! The files whose change may change the login environment.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::Environment;

/// Bash reads the first of these that exists.
const BASH_PROFILES: [&str; 3] = [".bash_profile", ".bash_login", ".profile"];
const ZSH_FILES: [&str; 4] = [".zshenv", ".zprofile", ".zshrc", ".zlogin"];
const OTHERS: [&str; 9] = [
    "/etc/profile",
    "/etc/profile.d",
    "/etc/paths.d",
    ".bashrc",
    ".cshrc",
    ".tcshrc",
    ".login",
    ".nvm/alias/default",
    ".tool-versions",
];
/// From `XDG_CONFIG_HOME`.
const IN_CONFIG: [&str; 4] =
    ["fish/config.fish", "fish/conf.d", "fish/fish_variables", "mise/config.toml"];

type Stamp = Option<(SystemTime, u64)>;

pub(super) struct Stamps(Vec<(PathBuf, Stamp)>);

fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}

fn stamp(file: &Path) -> Stamp {
    fs::metadata(file).ok().and_then(|metadata| Some((metadata.modified().ok()?, metadata.len())))
}

impl Stamps {
    pub fn before_login() -> Self {
        let mut stamps = Self(Vec::new());
        stamps.add(&home(), &[&BASH_PROFILES[..], &ZSH_FILES, &OTHERS].concat());
        stamps
    }

    /// The files that only the login can tell the place of, or that it writes itself.
    pub fn add_those_of(&mut self, login: &Environment) {
        let config =
            login.get("XDG_CONFIG_HOME").map_or_else(|| home().join(".config"), PathBuf::from);
        self.add(&config, &IN_CONFIG);
        if let Some(folder) = login.get("ZDOTDIR") {
            self.add(Path::new(folder), &ZSH_FILES);
        }
    }

    fn add(&mut self, folder: &Path, names: &[&str]) {
        self.0.extend(names.iter().map(|name| (folder.join(name), stamp(&folder.join(name)))));
    }

    pub fn are_current(&self) -> bool {
        self.0.iter().all(|(file, then)| stamp(file) == *then)
    }
}

/// A terminal on Linux reads `.bashrc`, and a login reads it only if the profile says so.
#[cfg(unix)]
pub(super) fn login_skips_bashrc() -> bool {
    let mentions = |file: &str, name: &str| {
        let text = fs::read(home().join(file)).unwrap_or_default();
        let is_use = |line: &str| !line.trim_start().starts_with('#') && line.contains(name);
        String::from_utf8_lossy(&text).lines().any(is_use)
    };
    let profile = BASH_PROFILES.into_iter().find(|name| home().join(name).exists());
    let reads_it = profile.is_some_and(|profile| {
        mentions(profile, "bashrc")
            || mentions(profile, ".profile") && mentions(".profile", "bashrc")
    });
    home().join(".bashrc").is_file() && !reads_it
}
