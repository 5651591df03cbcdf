//! Typed access to a document's values. Null always means "not set here".

use std::ops::RangeInclusive;

use super::Reader;
use crate::{
    document::{Node, Value},
    merged::{Field, Set, Variables},
    shell,
};

/// Conductor's settings screen writes this for a value that is left at its default.
const UNSET: &str = "<conductor_default>";

/// The workspace variables that Conductor and microManager call the same as Workbay does.
pub const TWINS: [&str; 6] =
    ["WORKSPACE_ID", "WORKSPACE_NAME", "WORKSPACE_PATH", "ROOT_PATH", "DEFAULT_BRANCH", "PORT"];

fn is_unset(node: &Node) -> bool {
    match &node.value {
        Value::Text(text) => text.trim().is_empty() || text == UNSET,
        value => matches!(value, Value::Null),
    }
}

impl Reader<'_> {
    pub fn set<T>(&self, node: &Node, value: T) -> Field<T> {
        let (layer, line, span) = (self.layer, node.line, node.span.clone());
        Some(Set { value, layer, line, span, shadows: None })
    }

    /// The value under `key`, by way of one of the methods below.
    pub fn field<T>(
        &mut self,
        parent: &Node,
        key: &str,
        read: impl FnOnce(&mut Self, &str, &Node) -> Field<T>,
    ) -> Field<T> {
        read(self, key, parent.get(key)?)
    }

    pub fn table<'n>(&mut self, key: &str, node: &'n Node) -> &'n [(String, Node)] {
        match &node.value {
            Value::Table(entries) => entries,
            Value::Null => &[],
            _ => self.wrong(key, node, "a table").unwrap_or_default(),
        }
    }

    /// What the table under `key` holds.
    pub fn entries<'n>(&mut self, parent: &'n Node, key: &str) -> &'n [(String, Node)] {
        parent.get(key).map_or(&[], |node| self.table(key, node))
    }

    /// The table under `key`, if it holds anything.
    pub fn section<'n>(&mut self, parent: &'n Node, key: &str) -> Option<&'n Node> {
        parent.get(key).filter(|node| !self.table(key, node).is_empty())
    }

    /// The list of tables under `key`.
    pub fn tables<'n>(&mut self, parent: &'n Node, key: &str) -> Vec<&'n Node> {
        let Some(node) = parent.get(key) else { return Vec::new() };
        match &node.value {
            Value::Null => Vec::new(),
            Value::List(items) if items.iter().all(Node::is_table) => items.iter().collect(),
            _ => self.wrong(key, node, "a list of tables").unwrap_or_default(),
        }
    }

    pub fn text(&mut self, key: &str, node: &Node) -> Field<String> {
        match &node.value {
            _ if is_unset(node) => None,
            Value::Text(_) => self.scalar(key, node).and_then(|text| self.set(node, text)),
            _ => self.wrong(key, node, "a string in quotes"),
        }
    }

    /// One of `choices`.
    pub fn choice(&mut self, key: &str, node: &Node, choices: &[&str]) -> Field<String> {
        let text = self.text(key, node)?;
        if !choices.contains(&text.value.as_str()) {
            self.warn(&node.span, format!("`{key}` is none of `{}`", choices.join("`, `")));
        }
        Some(text)
    }

    /// Anything else could make the editor open a file or run a command.
    pub fn url(&mut self, key: &str, node: &Node) -> Field<String> {
        let url = self.text(key, node)?;
        if ["http://", "https://"].iter().any(|scheme| url.value.starts_with(scheme)) {
            return Some(url);
        }
        self.warn(
            &node.span,
            format!("`{key}` is ignored: it must start with http:// or https://"),
        );
        None
    }

    pub fn flag(&mut self, key: &str, node: &Node) -> Field<bool> {
        match node.value {
            _ if is_unset(node) => None,
            Value::Bool(flag) => self.set(node, flag),
            _ => self.wrong(key, node, "true or false, without quotes"),
        }
    }

    pub fn number(&mut self, key: &str, node: &Node, range: RangeInclusive<u32>) -> Field<u32> {
        let number = match &node.value {
            _ if is_unset(node) => return None,
            // JSON's `3000.0` is `3000`, and the same in quotes can mean nothing else.
            Value::Number(text) | Value::Text(text) => text
                .trim()
                .trim_end_matches(".0")
                .parse()
                .ok()
                .filter(|number| range.contains(number)),
            _ => None,
        };
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        let number = number.or_else(|| self.wrong(key, node, &expected))?;
        self.set(node, number)
    }

    pub fn port(&mut self, key: &str, node: &Node) -> Field<u16> {
        self.number(key, node, 1..=u16::MAX.into()).map(|port| port.with(port.value as u16))
    }

    /// A string, or a number or flag as it was written.
    fn scalar(&mut self, key: &str, node: &Node) -> Option<String> {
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
            Value::Text(_) => self.text(key, node).map(|text| text.with(vec![text.value.clone()])),
            _ => self.list(key, node),
        }
    }

    /// A list, or a string with an item on each line.
    pub fn lines(&mut self, key: &str, node: &Node) -> Field<Vec<String>> {
        let items = self.one_or_many(key, node)?;
        let lines = items.value.iter().flat_map(|item| item.lines()).map(str::trim);
        Some(items.with(lines.filter(|line| !shell::is_blank(line)).map(str::to_owned).collect()))
    }

    /// The commands of a list that do something, if there are any.
    pub fn steps(&mut self, key: &str, node: &Node) -> Field<Vec<String>> {
        if let Value::List(items) = &node.value
            && let Some(item) =
                items.iter().find(|it| matches!(it.value, Value::Number(_) | Value::Bool(_)))
        {
            return self.wrong(key, item, "a list of strings");
        }
        let items = self.one_or_many(key, node)?;
        let steps = items.value.iter().filter(|step| !shell::is_blank(step));
        let steps: Vec<_> = steps.map(|step| step.trim().to_owned()).collect();
        (!steps.is_empty()).then(|| items.with(steps))
    }

    pub fn variable(&mut self, name: &str, node: &Node, variables: &mut Variables) {
        if name.is_empty() || name.contains(['=', '\0']) {
            return self.fail(&node.key, format!("{name:?} cannot be the name of a variable"));
        }
        let rest =
            ["WORKBAY_", "CONDUCTOR_", "MICROMANAGER_"].iter().find_map(|it| name.strip_prefix(it));
        if rest.is_some_and(|rest| TWINS.contains(&rest)) {
            return self
                .warn(&node.key, format!("`{name}` is ignored: it is always the workspace's own"));
        }
        let value = match self.scalar(name, node) {
            None => return,
            Some(value) if value == "conductor-keychain" => {
                let message = format!("`{name}` is left out: its value is in Conductor's keychain");
                return self.warn(&node.span, message);
            }
            Some(value) => (value != "<none>").then_some(value),
        };
        variables.extend(self.set(node, value).map(|set| (name.to_owned(), set)));
    }
}
