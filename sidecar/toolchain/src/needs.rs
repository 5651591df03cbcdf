//! Finds what a checkout asks for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use workbay_settings::Source;

use crate::{
    readers::first_line,
    table::{self, TOOLS},
    version::Wanted,
};

/// The one that wins comes first.
const MISE_FILES: [&str; 9] = [
    "mise.local.toml",
    ".mise.local.toml",
    "mise.toml",
    ".mise.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
    ".tool-versions",
];
const MAX_TOOLS: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    /// As mise calls it.
    pub tool: String,
    pub(crate) wanted: Wanted,
    pub file: String,
    /// mise reads the version from `file` itself, with whatever options stand beside it.
    pub(crate) is_left_to_mise: bool,
}

impl Need {
    /// Such as `node 20`.
    pub fn describe(&self) -> String {
        format!("{} {}", self.tool, self.wanted.describe()).trim_end().to_owned()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Needs {
    pub tools: Vec<Need>,
    /// The text of mise's own files, by name. Loading one can run code.
    pub mise_files: BTreeMap<String, String>,
}

impl Needs {
    pub fn of(checkout: &dyn Source) -> Self {
        let mut top = checkout.names();
        top.sort();
        let read = |pattern: &str| -> Option<(String, String)> {
            let name = match pattern.strip_prefix('*') {
                Some(ending) => {
                    top.iter().find(|name| !name.starts_with('.') && name.ends_with(ending))?
                }
                None => top
                    .iter()
                    .find(|name| pattern.split('/').next() == Some(name))
                    .map(|_| pattern)?,
            };
            Some((name.to_owned(), checkout.file(name)?.text().unwrap_or_default()))
        };

        let mut needs = Self::default();
        for (file, text) in MISE_FILES.into_iter().filter_map(read) {
            for (name, versions) in declared_in(&file, &text).into_iter().take(MAX_TOOLS) {
                needs.add(declared(&file, &name, &versions));
            }
            needs.mise_files.insert(file, text);
        }
        for tool in &TOOLS {
            let need = tool.files.iter().find_map(|(pattern, reader)| {
                let (file, text) = read(pattern)?;
                let wanted = reader(&text, &top)?;
                Some(Need { tool: tool.name.to_owned(), wanted, file, is_left_to_mise: false })
            });
            need.into_iter().for_each(|need| needs.add(need));
        }
        needs
    }

    fn add(&mut self, need: Need) {
        if !self.tools.iter().any(|other| other.tool == need.tool) {
            self.tools.push(need);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.mise_files.is_empty()
    }

    /// Differs whenever what was provided for these needs, on top of `path`, may not do any more.
    pub fn fingerprint(&self, path: &str) -> String {
        format!("{:x}", Sha256::digest(serde_json::to_vec(&(self, path)).unwrap_or_default()))
    }
}

/// Each tool with its versions.
fn declared_in(file: &str, text: &str) -> Vec<(String, Vec<String>)> {
    if !file.ends_with(".toml") {
        let entry = |line: &str| {
            let mut words = line.split('#').next()?.split_whitespace().map(str::to_owned);
            Some((words.next()?, words.collect()))
        };
        return text.lines().filter(|line| first_line(line).is_some()).filter_map(entry).collect();
    }
    let version =
        |entry: &toml::Value| Some(entry.get("version").unwrap_or(entry).as_str()?.to_owned());
    let versions = |entry: &toml::Value| match entry.as_array() {
        Some(several) => several.iter().filter_map(version).collect(),
        None => version(entry).into_iter().collect(),
    };
    let config: toml::Table = text.parse().unwrap_or_default();
    let tools = config.get("tools").and_then(toml::Value::as_table).into_iter().flatten();
    tools.map(|(name, entry)| (name.clone(), versions(entry))).collect()
}

fn declared(file: &str, name: &str, versions: &[String]) -> Need {
    let tool = table::named(name).map_or(name, |tool| tool.name).to_owned();
    let (wanted, is_left_to_mise) = match versions {
        // mise would take a bare number for OpenJDK's own builds.
        [only] if tool == "java" => (Wanted::java(only), only.parse::<u32>().is_err()),
        [only] => (Wanted::declared(only), true),
        _ => (Wanted { install: Some(versions.join(" ")), accepts: None }, true),
    };
    Need { tool, wanted, file: file.to_owned(), is_left_to_mise }
}
