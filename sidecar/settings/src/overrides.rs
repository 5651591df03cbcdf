//! The user's own settings for a repository, by dotted key.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use workbay_protocol::{Error, ErrorKind, Result};

use crate::{
    Files, Machine,
    document::{Node, Value},
    formats::SINGLE_RUN_ID,
    keys,
    layer::Layer,
    merged::Merged,
    reader::Reader,
    text::Text,
};

const MAX_KEY_PARTS: usize = 8;

/// Values are kept as they were typed, and get their type from their key when they are read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overrides(IndexMap<String, String>);

impl Overrides {
    pub fn from_pairs(pairs: Vec<(String, String)>) -> Self {
        Self(pairs.into_iter().collect())
    }

    pub fn pairs(&self) -> Vec<(String, String)> {
        self.0.clone().into_iter().collect()
    }

    pub fn keys(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    /// What scripts are told to run, as opposed to their options.
    pub fn commands(&self) -> impl Iterator<Item = &str> {
        let is_command = |key: &str| match split(key)[..] {
            ["scripts", "setup" | "archive" | "check" | "run"] | ["scripts", "run", _] => true,
            ["scripts", .., last] => ["command", "args", "local", "cloud"].contains(&last),
            _ => false,
        };
        self.0.iter().filter(move |(key, _)| is_command(key)).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| split(own) == split(key)).map(|(_, value)| value.as_str())
    }

    /// Without a value, removes it.
    pub fn change(&mut self, key: &str, value: Option<&str>) -> Result<()> {
        match value {
            Some(value) => self.set(key, value),
            None => self.unset(key),
        }
    }

    /// Refuses what a settings file would get a diagnostic for.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let refuse = |problem: &str| {
            let hint =
                "Keys and values are those of a settings file, as in `scripts.run.dev.hide true`.";
            let stop = if problem.ends_with('?') { "" } else { "." };
            Err(Error::new(ErrorKind::Settings, format!("Cannot set {key}: {problem}{stop}"), hint))
        };
        let key = if key == "scripts.run" { "scripts.run.default" } else { key };
        let parts = split(key);
        if parts.len() > MAX_KEY_PARTS || parts.contains(&"") {
            return refuse("that is not a dotted key");
        }
        let no_files = Files::default();
        let mut reader = Reader::new(&no_files, Machine::LOCAL);
        reader.settings_toml(&document(key, value), &mut Merged::default());
        if let Some(diagnostic) = reader.diagnostics.first() {
            return refuse(diagnostic.message.trim_end_matches(" is ignored"));
        }
        // Only one script can be the default, and the latest choice is the one that is meant.
        let picks_default = |key: &str, value: &str| {
            matches!(split(key)[..], ["scripts", "run", _, "default"]) && value == "true"
        };
        let replaces_default = picks_default(key, value);
        self.0.retain(|k, v| split(k) != parts && !(replaces_default && picks_default(k, v)));
        self.0.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    /// Removes `key` and every key under it.
    pub fn unset(&mut self, key: &str) -> Result<()> {
        let (prefix, before) = (split(key), self.0.len());
        self.0.retain(|key, _| !split(key).starts_with(&prefix));
        if self.0.len() == before {
            let message = format!("There is no override for {key}.");
            return Err(Error::new(ErrorKind::NotFound, message, "`workbay settings` lists them."));
        }
        Ok(())
    }

    /// Oldest first, so that the latest of two spellings wins.
    pub(crate) fn read(&self, reader: &mut Reader<'_>) -> Merged {
        let mut merged = Merged::default();
        reader.layer = Layer::Overrides;
        self.0
            .iter()
            .for_each(|(key, value)| reader.settings_toml(&document(key, value), &mut merged));
        merged
    }

    /// Each overridden key and the keys above it.
    pub(crate) fn prefixes(&self) -> HashSet<String> {
        let prefixes = |key: &String| {
            let parts: Vec<_> = split(key).into_iter().map(key_part).collect();
            (1..=parts.len()).map(move |length| parts[..length].join("."))
        };
        self.0.keys().flat_map(prefixes).collect()
    }
}

/// A name as one part of a dotted key.
pub(crate) fn key_part(name: &str) -> String {
    if name.contains('.') { format!("\"{name}\"") } else { name.to_owned() }
}

/// Splits at dots, except between double quotes, and spells out the short forms, so that each
/// setting has one key.
fn split(key: &str) -> Vec<&str> {
    let mut quoted = false;
    let parts = key.split(|c| {
        quoted ^= c == '"';
        c == '.' && !quoted
    });
    let mut parts: Vec<_> = parts.map(|part| part.trim_matches('"')).collect();
    if let ["scripts", "run", "command" | "enabled"] = parts[..] {
        parts.insert(2, SINGLE_RUN_ID);
    }
    parts
}

/// A value is text unless its key takes none, or it is a list and its key takes one.
fn document(key: &str, value: &str) -> Node {
    let parts = split(key);
    let is_literal = keys::OWN
        .at(&parts)
        .is_some_and(|key| !key.takes("string") || key.takes("array") && value.starts_with('['));
    let literal = is_literal.then(|| Text::new(value).parse_json().ok()).flatten();
    let leaf = literal.unwrap_or_else(|| Node::new(Value::Text(value.to_owned())));
    parts
        .iter()
        .rev()
        .fold(leaf, |node, part| Node::new(Value::Table(vec![((*part).to_owned(), node)])))
}
