//! Typed access to one layer's document, reporting whatever does not fit.

use std::{ops::RangeInclusive, path::Path};

use workbay_protocol::{Diagnostic, Severity};

use crate::{
    Target,
    document::{Node, Value},
    layer::Layer,
    merged::{Field, Set},
};

/// Past this many, one file's further diagnostics help nobody.
const MAX_WARNINGS: usize = 100;

pub(crate) struct Reader<'a> {
    pub layer: Layer,
    pub target: Target,
    path: Option<&'a Path>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub fn new(layer: Layer, target: Target, path: Option<&'a Path>) -> Self {
        Self { layer, target, path, diagnostics: Vec::new() }
    }

    pub fn report(&mut self, severity: Severity, line: u32, message: String) {
        let alike = self.diagnostics.iter().filter(|d| d.severity == severity).count();
        if alike < MAX_WARNINGS {
            let (file, path) = (self.layer.source().to_owned(), self.path.map(Path::to_owned));
            self.diagnostics.push(Diagnostic { file, path, line, severity, message });
        }
    }

    pub fn wrong<T>(&mut self, key: &str, node: &Node, expected: &str) -> Option<T> {
        self.report(Severity::Error, node.line, format!("`{key}` must be {expected}"));
        None
    }

    /// Warns of a key that is not in `known`, naming the one that was probably meant.
    pub fn unknown(&mut self, key: &str, node: &Node, known: &[&str]) {
        let message = match closest(key, known) {
            Some(meant) => format!("unknown key `{key}`; did you mean `{meant}`?"),
            None => format!("unknown key `{key}` is ignored"),
        };
        self.report(Severity::Warning, node.line, message);
    }

    pub fn set<T>(&self, node: &Node, value: T) -> Field<T> {
        Some(Set { value, layer: self.layer, line: node.line })
    }

    pub fn table<'n>(&mut self, key: &str, node: &'n Node) -> &'n [(String, Node)] {
        match &node.value {
            Value::Table(entries) => entries,
            Value::Null => &[],
            _ => self.wrong(key, node, "a table").unwrap_or_default(),
        }
    }

    /// Null and blank mean "not set here".
    pub fn text(&mut self, key: &str, node: &Node) -> Field<String> {
        match &node.value {
            Value::Null => None,
            Value::Text(text) if text.trim().is_empty() => None,
            Value::Text(text) if text.contains('\0') => self.wrong(key, node, "free of NUL bytes"),
            Value::Text(text) => self.set(node, text.clone()),
            _ => self.wrong(key, node, "a string in quotes"),
        }
    }

    pub fn flag(&mut self, key: &str, node: &Node) -> Field<bool> {
        match node.value {
            Value::Null => None,
            Value::Bool(flag) => self.set(node, flag),
            _ => self.wrong(key, node, "true or false, without quotes"),
        }
    }

    pub fn number(&mut self, key: &str, node: &Node, range: RangeInclusive<u32>) -> Field<u32> {
        let number = match &node.value {
            Value::Null => return None,
            Value::Number(text) => text.parse().ok().filter(|number| range.contains(number)),
            _ => None,
        };
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        let number = number.or_else(|| self.wrong(key, node, &expected))?;
        self.set(node, number)
    }

    /// A string, or a number or flag as it was written.
    pub fn scalar(&mut self, key: &str, node: &Node) -> Option<String> {
        match &node.value {
            Value::Null => None,
            Value::Text(text) if text.contains('\0') => self.wrong(key, node, "free of NUL bytes"),
            Value::Text(text) | Value::Number(text) => Some(text.clone()),
            Value::Bool(flag) => Some(flag.to_string()),
            _ => self.wrong(key, node, "a string"),
        }
    }

    pub fn list(&mut self, key: &str, node: &Node) -> Field<Vec<String>> {
        let items = match &node.value {
            Value::Null => return None,
            Value::List(items) => items.iter().filter_map(|item| self.scalar(key, item)).collect(),
            _ => return self.wrong(key, node, "a list of strings"),
        };
        self.set(node, items)
    }

    /// Like [`Self::list`], and a lone string counts as a list of one.
    pub fn one_or_many(&mut self, key: &str, node: &Node) -> Field<Vec<String>> {
        match node.value {
            Value::Text(_) => self.text(key, node).map(|text| text.clone().with(vec![text.value])),
            _ => self.list(key, node),
        }
    }
}

pub(crate) fn closest<'k>(key: &str, known: &[&'k str]) -> Option<&'k str> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let key = plain(if ["cmd", "script"].contains(&key) && known.contains(&"command") {
        "command"
    } else {
        key
    });
    let distances = known
        .iter()
        .filter(|name| key.len() < name.len() + 4)
        .map(|name| (strsim::osa_distance(&key, &plain(name)), *name));
    distances.filter(|(distance, name)| *distance <= name.len().div_ceil(4)).min().map(|(_, n)| n)
}
