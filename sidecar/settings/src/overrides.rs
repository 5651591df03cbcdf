//! The user's own settings for a repository, by dotted key.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use workbay_protocol::{Error, ErrorKind, Result};

use crate::{
    Target,
    document::{Node, Text, Value},
    layer::Layer,
    merged::Merged,
    reader::Reader,
};

const MAX_KEY_PARTS: usize = 8;

/// Values are kept as they were typed, and get their type from their key when they are read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overrides(IndexMap<String, String>);

impl Overrides {
    pub fn keys(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    /// Refuses what a settings file would get a diagnostic for.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let refuse = |problem: &str| {
            let hint =
                "Keys and values are those of a settings file, as in `scripts.run.dev.hide true`.";
            let stop = if problem.ends_with('?') { "" } else { "." };
            Err(Error::new(ErrorKind::Settings, format!("Cannot set {key}: {problem}{stop}"), hint))
        };
        let parts = split(key);
        if parts.len() > MAX_KEY_PARTS || parts.contains(&"") {
            return refuse("that is not a dotted key");
        }
        let mut reader = Reader::new(Layer::Overrides, Target::Local, None);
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

    /// One document a key, oldest first.
    pub(crate) fn documents(&self) -> impl Iterator<Item = Node> {
        self.0.iter().map(|(key, value)| document(key, value))
    }
}

/// Splits at dots, except between double quotes.
fn split(key: &str) -> Vec<&str> {
    let mut quoted = false;
    let parts = key.split(|c| {
        quoted ^= c == '"';
        c == '.' && !quoted
    });
    parts.map(|part| part.trim_matches('"')).collect()
}

fn document(key: &str, value: &str) -> Node {
    let parts = split(key);
    let is_literal = match parts[..] {
        ["ports", _] | ["scripts", _, "enabled"] => true,
        ["scripts", "run", _, "available_in"] => value.starts_with('['),
        ["scripts", "run", _, field] => matches!(
            field,
            "enabled" | "default" | "hide" | "args" | "ready_timeout" | "stop_timeout"
        ),
        _ => false,
    };
    let literal = || Text::decode(value.as_bytes()).ok()?.parse_json().ok();
    let text = Node { line: 1, value: Value::Text(value.to_owned()) };
    let leaf = is_literal.then(literal).flatten().unwrap_or(text);
    parts.iter().rev().fold(leaf, |node, part| Node {
        line: 1,
        value: Value::Table(vec![((*part).to_owned(), node)]),
    })
}
