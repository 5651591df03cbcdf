//! Help for someone who is typing in a settings file.

use std::collections::BTreeMap;

use workbay_protocol::Position;

use crate::{
    document::{Node, Value},
    keys::{self, Key, Keys},
    layer::Layer,
    shell::is_in_name,
    text::{Span, Text},
};

/// Written where the cursor is, to find that place again in the parsed file.
const MARK: &str = "workbay-cursor";

pub struct Draft {
    name: &'static str,
    text: Text,
    keys: Keys,
}

#[derive(Debug, PartialEq)]
pub enum CompletionKind {
    Key,
    Value,
    Variable,
}

#[derive(Debug)]
pub struct Completion {
    pub kind: CompletionKind,
    pub label: String,
    /// Markdown for a key, and a variable's value as plain text.
    pub detail: String,
    pub text: String,
    pub replaces: [Position; 2],
}

#[derive(Debug, PartialEq)]
pub enum Hover {
    /// What it means, in Markdown.
    Key(String),
    Variable {
        name: String,
        value: String,
    },
}

impl Draft {
    /// `name` is one of [`crate::file_names`].
    pub fn new(name: &'static str, text: &str) -> Self {
        Self { name, text: Text::new(text), keys: keys::of(Layer::named(name).format()) }
    }

    pub fn complete(&self, at: Position, variables: &BTreeMap<String, String>) -> Vec<Completion> {
        let cursor = self.text.offset(at);
        let Some(name) = self.variable_at(cursor) else {
            return self
                .complete_key(cursor)
                .or_else(|| self.complete_value(cursor))
                .unwrap_or_default();
        };
        let completion = |(label, value): (&String, &String)| Completion {
            kind: CompletionKind::Variable,
            label: label.clone(),
            detail: value.clone(),
            text: label.clone(),
            replaces: self.text.range(&name),
        };
        variables.iter().map(completion).collect()
    }

    pub fn hover(
        &self,
        at: Position,
        variables: &BTreeMap<String, String>,
    ) -> Option<(Hover, [Position; 2])> {
        let cursor = self.text.offset(at);
        if let Some(span) = self.variable_at(cursor) {
            let (name, value) = variables.get_key_value(&self.text.content[span.clone()])?;
            let hover = Hover::Variable { name: name.clone(), value: value.clone() };
            return Some((hover, self.text.range(&span)));
        }
        // A key of a header that repeats, such as `scripts`, is placed only where it first stands.
        let word = self.word_at(cursor, is_in_key);
        let name = &self.text.content[word.clone()];
        let (mut path, _) = self.find_mark(word.clone(), MARK)?;
        path.push(name.to_owned());
        let key = self.key(&path).filter(|key| !key.meaning.is_empty())?;
        Some((Hover::Key(key.meaning.clone()), self.text.range(&word)))
    }

    fn key(&self, path: &[String]) -> Option<&Key> {
        self.keys.at(&path.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn word_at(&self, cursor: usize, is_in_word: fn(char) -> bool) -> Span {
        let (before, after) = self.text.content.split_at(cursor);
        let rest = after.len() - after.trim_start_matches(is_in_word).len();
        before.trim_end_matches(is_in_word).len()..cursor + rest
    }

    /// The name in `$NAME`, `${NAME}` or `$((NAME + 1))`.
    fn variable_at(&self, cursor: usize) -> Option<Span> {
        let name = self.word_at(cursor, is_in_name);
        let before = &self.text.content[..name.start];
        ["$", "${", "$((", "$(( "].iter().any(|opening| before.ends_with(opening)).then_some(name)
    }

    fn edited(&self, span: Span, replacement: &str) -> Option<Node> {
        let mut content = self.text.content.clone();
        content.replace_range(span, replacement);
        Text::new(&content).parse_loosely(self.name)
    }

    /// The path of the table that has [`MARK`] as a key after an edit, and the keys in that table.
    fn find_mark(&self, span: Span, replacement: &str) -> Option<(Vec<String>, Vec<String>)> {
        let document = self.edited(span, replacement)?;
        let mut found = document.get(MARK).map(|_| (Vec::new(), &document));
        document.walk(&mut Vec::new(), &mut |path, node| {
            let tables = match &node.value {
                Value::List(items) => &items[..],
                _ => std::slice::from_ref(node),
            };
            if let Some(table) = tables.iter().find(|table| table.get(MARK).is_some()) {
                found = Some((path.iter().map(|key| (*key).to_owned()).collect(), table));
            }
        });
        let (path, Node { value: Value::Table(entries), .. }) = found? else { return None };
        Some((path, entries.iter().map(|(key, _)| key.clone()).collect()))
    }

    fn complete_key(&self, cursor: usize) -> Option<Vec<Completion>> {
        let (content, is_json) = (&self.text.content, self.name.ends_with(".json"));
        let mut word = self.word_at(cursor, is_in_key);
        if is_json && content[..word.start].ends_with('"') {
            word = word.start - 1..word.end + usize::from(content[word.end..].starts_with('"'));
        }
        let line = self.text.line_span(self.text.line(cursor));
        let (before, after) =
            (content[line.start..word.start].trim(), content[word.end..line.end].trim());
        let is_header = !is_json && before.starts_with('[') && !before.contains(']');
        let ending = match (is_header, is_json) {
            (true, _) if !after.contains(']') => "]",
            (true, _) => "",
            _ if after.starts_with(['=', ':', '.']) => "",
            (false, true) => ": ",
            (false, false) => " = ",
        };
        let written = |name: &str| if is_json { format!("\"{name}\"") } else { name.to_owned() };
        let value = if ending.ends_with(' ') { "0" } else { "" };
        let (path, present) =
            self.find_mark(word.clone(), &format!("{}{ending}{value}", written(MARK)))?;

        let path: Vec<_> = path.iter().map(String::as_str).collect();
        let is_wanted = |key: &&Key| match is_header {
            true => key.types.is_empty() || key.takes("object"),
            false => !present.iter().any(|name| name == key.name()),
        };
        let keys = self.keys.under(&path).filter(|key| !key.meaning.is_empty()).filter(is_wanted);
        let completion = |key: &Key| Completion {
            kind: CompletionKind::Key,
            label: written(key.name()),
            detail: key.meaning.clone(),
            text: written(key.name()) + if is_header { "" } else { ending },
            replaces: self.text.range(&word),
        };
        Some(keys.map(completion).collect())
    }

    fn complete_value(&self, cursor: usize) -> Option<Vec<Completion>> {
        let word = self.word_at(cursor, |c| is_in_key(c) || c == '"');
        let mut found = None;
        let document = self.edited(word.clone(), &format!("\"{MARK}\""))?;
        document.walk(&mut Vec::new(), &mut |path, node| {
            if matches!(&node.value, Value::Text(text) if text == MARK) {
                found = self.keys.at(path);
            }
        });
        let key = found?;
        let flags =
            ["true", "false"].into_iter().filter(|_| key.takes("boolean") && !key.takes("string"));
        let completion = |choice: &str| Completion {
            kind: CompletionKind::Value,
            label: choice.to_owned(),
            detail: String::new(),
            text: choice.to_owned(),
            replaces: self.text.range(&word),
        };
        Some(key.choices.iter().map(String::as_str).chain(flags).map(completion).collect())
    }
}

fn is_in_key(character: char) -> bool {
    is_in_name(character) || character == '-'
}
