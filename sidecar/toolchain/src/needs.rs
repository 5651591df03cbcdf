//! Finds what a checkout asks for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use workbay_settings::Source;

use crate::{
    mise_files::{self, Config},
    table::{self, TOOLS},
    version::Wanted,
};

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
    /// The files that those read their variables from.
    pub mise_inputs: Vec<String>,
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
        for (file, always_counts) in mise_files::find(checkout, &top) {
            let Some(text) = checkout.file(&file).map(|file| file.text()) else { continue };
            let config = text.as_ref().map(|text| Config::read(&file, text)).unwrap_or_default();
            for (name, versions) in config.tools.iter().filter(|_| always_counts).take(MAX_TOOLS) {
                needs.add(declared(&file, name, versions));
            }
            needs.mise_inputs.extend(config.inputs);
            let text = text.unwrap_or_else(|error| format!("(Not shown: {})", error.message));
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
        if self.tools.len() < MAX_TOOLS && !self.tools.iter().any(|other| other.tool == need.tool) {
            self.tools.push(need);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.mise_files.is_empty()
    }

    /// Differs whenever what was provided for these needs, on top of `path`, may not do any more.
    pub fn fingerprint(&self, checkout: &dyn Source, path: &str) -> String {
        let inputs: Vec<_> =
            self.mise_inputs.iter().map(|name| checkout.file(name)?.text().ok()).collect();
        format!(
            "{:x}",
            Sha256::digest(serde_json::to_vec(&(self, inputs, path)).unwrap_or_default())
        )
    }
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
