//! The calls to the mise program.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use crate::{Need, version};

/// Also where mise's own installer puts it, which a login may not have on PATH.
pub fn find(path: &str) -> Option<PathBuf> {
    let own = std::env::home_dir().unwrap_or_default().join(".local/bin/mise");
    [Path::new("mise"), &own].into_iter().find_map(|it| which::which_in(it, Some(path), "/").ok())
}

pub(crate) struct Mise {
    pub program: PathBuf,
    /// Tools that the login has, and that mise is to leave alone.
    pub satisfied: Vec<String>,
}

impl Mise {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        let users = std::env::var("MISE_DISABLE_TOOLS").into_iter();
        let disabled: Vec<_> = users.chain(self.satisfied.iter().cloned()).collect();
        if !disabled.is_empty() {
            command.env("MISE_DISABLE_TOOLS", disabled.join(","));
        }
        command.args(arguments).stdin(Stdio::null());
        command
    }

    /// What it prints, or its complaint.
    fn ask(&self, arguments: &[&str]) -> Result<String, String> {
        let output = self.command(arguments).output().map_err(|error| error.to_string())?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let lines = said.lines().map(|line| line.trim_start_matches("mise ERROR").trim());
        let lines = lines.filter(|line| {
            line.contains(char::is_alphabetic)
                && !line.starts_with("mise WARN")
                && !line.starts_with("mise::")
        });
        let cause: Vec<_> =
            lines.take_while(|line| !line.starts_with("Version:")).take(6).collect();
        Err(cause.join(" ").trim_end_matches('.').to_owned())
    }

    /// What to call the version that meets `need`: an installed one, or with `may_look_up` any.
    pub fn choose(&self, need: &Need, may_look_up: bool) -> Result<Option<String>, String> {
        let tool = &need.tool;
        if need.is_left_to_mise {
            return Ok(Some(tool.clone()));
        }
        if let Some(version) = &need.wanted.install {
            return Ok(Some(format!("{tool}@{version}")));
        }
        let newest = |versions: Vec<&str>| {
            let releases = versions.into_iter().filter(|name| {
                name.trim_end_matches("-stable").chars().all(|c| c.is_ascii_digit() || c == '.')
            });
            let parsed = releases.filter_map(|name| Some((version::found_in(name)?, name)));
            let fitting = parsed.filter(|(version, _)| need.wanted.allows(version));
            fitting.max().map(|(_, name)| format!("{tool}@{name}"))
        };
        let installed = self.ask(&["ls", "--installed", "--json", tool]).unwrap_or_default();
        let installed = workbay_settings::parse_json(&installed);
        let installed = installed.as_array().into_iter().flatten();
        match newest(installed.filter_map(|entry| entry["version"].as_str()).collect()) {
            None if may_look_up => newest(self.ask(&["ls-remote", tool])?.lines().collect())
                .map(Some)
                .ok_or_else(|| "mise knows no such version".to_owned()),
            found => Ok(found),
        }
    }

    pub fn installed_at(&self, choice: &str) -> Option<PathBuf> {
        self.ask(&["where", "--", choice]).ok().map(|path| PathBuf::from(path.trim_end()))
    }

    /// Shows its progress.
    pub fn install(&self, choice: &str) -> io::Result<bool> {
        Ok(self.command(&["install", "--yes", "--", choice]).status()?.success())
    }

    pub fn environment(&self, choices: &[String]) -> Result<BTreeMap<String, String>, String> {
        let versioned = choices.iter().map(String::as_str);
        let arguments: Vec<_> = ["env", "--json", "--"].into_iter().chain(versioned).collect();
        serde_json::from_str(&self.ask(&arguments)?).map_err(|error| error.to_string())
    }
}
