//! The keys of each format, as one flat list.

use std::sync::LazyLock;

use serde_json::Value;

use crate::{formats::Format, json_schema};

const ANY: &str = "*";

#[derive(Clone, Debug, Default)]
pub(crate) struct Key {
    pub path: Vec<&'static str>,
    pub meaning: String,
    /// Its values as they are written, where there are only a few.
    pub choices: Vec<String>,
    /// The JSON types that it takes, where they are known.
    pub types: Vec<&'static str>,
}

impl Key {
    pub fn name(&self) -> &'static str {
        self.path.last().copied().unwrap_or_default()
    }

    pub fn takes(&self, json_type: &str) -> bool {
        self.types.contains(&json_type)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Keys(pub Vec<Key>);

fn fits(pattern: &[&str], path: &[&str]) -> bool {
    pattern.len() == path.len() && pattern.iter().zip(path).all(|(a, b)| a == b || *a == ANY)
}

impl Keys {
    /// The named keys in the table at `parent`.
    pub fn under<'k>(&'k self, parent: &[&str]) -> impl Iterator<Item = &'k Key> {
        let is_in = |key: &&Key| key.path.split_last().is_some_and(|(_, own)| fits(own, parent));
        self.0.iter().filter(is_in).filter(|key| key.name() != ANY).collect::<Vec<_>>().into_iter()
    }

    pub fn at(&self, path: &[&str]) -> Option<&Key> {
        self.0.iter().filter(|key| fits(&key.path, path)).min_by_key(|key| key.name() == ANY)
    }

    fn collect(&mut self, path: &[&'static str], schema: &'static Value) {
        let index = self.0.iter().position(|key| key.path == path).unwrap_or_else(|| {
            self.0.push(Key { path: path.to_vec(), ..Key::default() });
            self.0.len() - 1
        });
        let items = |name: &str| match &schema[name] {
            Value::Array(items) => &items[..],
            Value::Null => &[],
            only => std::slice::from_ref(only),
        };
        let key = &mut self.0[index];
        if let Some(text) = schema["description"].as_str().filter(|_| key.meaning.is_empty()) {
            key.meaning = text.replace('\n', " ");
        }
        key.types.extend(items("type").iter().filter_map(Value::as_str));
        for choice in items("enum").iter().filter(|v| !v.is_null()).map(Value::to_string) {
            if !key.choices.contains(&choice) {
                key.choices.push(choice);
            }
        }
        items("anyOf").iter().chain(items("items")).for_each(|other| self.collect(path, other));
        let named = schema["properties"].as_object().into_iter().flatten();
        let others = Some(&schema["additionalProperties"]).filter(|others| others.is_object());
        for (name, child) in
            named.map(|(name, v)| (name.as_str(), v)).chain(others.map(|v| (ANY, v)))
        {
            self.collect(&[path, &[name]].concat(), child);
        }
    }
}

pub(crate) static OWN: LazyLock<Keys> = LazyLock::new(|| {
    static SCHEMA: LazyLock<Value> = LazyLock::new(json_schema);
    let mut keys = Keys::default();
    keys.collect(&[], &SCHEMA);
    keys
});

pub(crate) fn of(format: &Format) -> Keys {
    let Some(listed) = format.keys else { return OWN.clone() };
    let key = |(path, meaning): &(&'static str, &str)| Key {
        path: path.split('.').collect(),
        meaning: (*meaning).to_owned(),
        ..Key::default()
    };
    Keys(listed.iter().map(key).collect())
}

/// The names in a table of Workbay's own file.
pub(crate) fn under(parent: &[&str]) -> Vec<&'static str> {
    OWN.under(parent).map(Key::name).collect()
}

pub(crate) fn closest<'k>(key: &str, known: &[&'k str]) -> Option<&'k str> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let key = plain(match key {
        "cmd" | "script" if known.contains(&"command") => "command",
        "cmd" | "command" if known.contains(&"script") => "script",
        key => key,
    });
    let distances = known
        .iter()
        .filter(|name| key.len() < name.len() + 4)
        .map(|name| (strsim::osa_distance(&key, &plain(name)), *name));
    distances.filter(|(distance, name)| *distance <= name.len().div_ceil(4)).min().map(|(_, n)| n)
}
