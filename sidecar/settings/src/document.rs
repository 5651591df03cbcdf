//! TOML and JSON as one tree that remembers where each key and value stands.

use indexmap::IndexMap;
use jsonc_parser::{ast, common::Ranged, errors::ParseErrorKind};
use toml::de::{DeTable, DeValue};

use crate::text::{Span, SyntaxError, Text};

const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub line: u32,
    /// In a list, the same as `span`.
    pub key: Span,
    pub span: Span,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    /// As written, so that a variable set to `1.10` keeps its zero.
    Number(String),
    Text(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

impl Node {
    /// For a value that stands in no file.
    pub fn new(value: Value) -> Self {
        Self { line: 1, key: 0..0, span: 0..0, value }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Table(entries) = &self.value else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    /// Calls `visit` for every key, with the keys that lead to it and itself. A list adds none.
    pub fn walk<'n>(
        &'n self,
        path: &mut Vec<&'n str>,
        visit: &mut dyn FnMut(&[&'n str], &'n Node),
    ) {
        match &self.value {
            Value::List(items) => items.iter().for_each(|item| item.walk(path, visit)),
            Value::Table(entries) => {
                for (key, node) in entries {
                    path.push(key);
                    visit(path, node);
                    node.walk(path, visit);
                    path.pop();
                }
            }
            _ => {}
        }
    }
}

/// For files that are only looked into, such as `package.json`. Null if it is broken.
pub fn parse_json(text: &str) -> serde_json::Value {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap_or_default()
}

type Parsed = Result<Node, SyntaxError>;

fn too_deep(span: Span) -> SyntaxError {
    let message = format!("the file is nested deeper than the limit of {MAX_DEPTH} levels");
    SyntaxError { span, message }
}

pub(crate) fn toml_error(error: &toml::de::Error) -> SyntaxError {
    let span = error.span().unwrap_or(0..0);
    match error.message() {
        message if message.contains("recursion") => too_deep(span),
        message if message.starts_with("cannot extend value") => {
            let message =
                "this key already has a value above, and cannot also be a table".to_owned();
            SyntaxError { span, message }
        }
        message => SyntaxError { span, message: message.to_owned() },
    }
}

impl Text {
    /// `name` says which language it is in.
    pub fn parse(&self, name: &str) -> Parsed {
        if name.ends_with(".json") {
            return self.parse_json();
        }
        let table = DeTable::parse(&self.content).map_err(|error| toml_error(&error))?;
        self.toml_node(0..0, 0..0, &DeValue::Table(table.into_inner()), 0)
    }

    /// What can be made of a file that is being typed.
    pub fn parse_loosely(&self, name: &str) -> Option<Node> {
        if name.ends_with(".json") {
            return self.parse_json().ok();
        }
        let (table, _) = DeTable::parse_recoverable(&self.content);
        self.toml_node(0..0, 0..0, &DeValue::Table(table.into_inner()), 0).ok()
    }

    fn toml_node(&self, key: Span, span: Span, value: &DeValue<'_>, depth: usize) -> Parsed {
        if depth > MAX_DEPTH {
            return Err(too_deep(key));
        }
        let value = match value {
            DeValue::String(text) => Value::Text(text.replace("\r\n", "\n")),
            DeValue::Integer(number) => Value::Number(number.to_string()),
            DeValue::Float(number) => Value::Number(number.to_string()),
            DeValue::Boolean(flag) => Value::Bool(*flag),
            DeValue::Datetime(time) => Value::Text(time.to_string()),
            DeValue::Array(items) => {
                let items = items
                    .iter()
                    .map(|i| self.toml_node(i.span(), i.span(), i.get_ref(), depth + 1));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, item)| {
                    let node =
                        self.toml_node(key.span(), item.span(), item.get_ref(), depth + 1)?;
                    Ok((key.get_ref().to_string(), node))
                });
                Value::Table(entries.collect::<Result<_, _>>()?)
            }
        };
        Ok(Node { line: self.line(key.start), key, span, value })
    }

    pub fn parse_json(&self) -> Parsed {
        let parsed =
            jsonc_parser::parse_to_ast(&self.content, &Default::default(), &Default::default());
        let parsed = parsed.map_err(|error| {
            let span = error.range().start..error.range().end;
            match error.kind() {
                ParseErrorKind::NestingDepthExceeded => too_deep(span),
                kind => SyntaxError { span, message: format!("this is not valid JSON: {kind}") },
            }
        })?;
        parsed.value.map_or(Ok(Node::new(Value::Null)), |json| self.json_node(None, &json, 0))
    }

    fn json_node(&self, key: Option<Span>, json: &ast::Value<'_>, depth: usize) -> Parsed {
        let span = json.start()..json.end();
        let key = key.unwrap_or(span.clone());
        if depth > MAX_DEPTH {
            return Err(too_deep(key));
        }
        let value = match json {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::BooleanLit(flag) => Value::Bool(flag.value),
            ast::Value::NumberLit(number) => Value::Number(number.value.to_owned()),
            ast::Value::StringLit(text) => Value::Text(text.value.replace("\r\n", "\n")),
            ast::Value::Array(list) => {
                let items = list.elements.iter().map(|item| self.json_node(None, item, depth + 1));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            ast::Value::Object(object) => {
                let entries = object.properties.iter().map(|entry| {
                    let key = Some(entry.name.start()..entry.name.end());
                    Ok((
                        entry.name.as_str().to_owned(),
                        self.json_node(key, &entry.value, depth + 1)?,
                    ))
                });
                // The last of two equal keys wins, as it does in the tools whose files these are.
                Value::Table(entries.collect::<Result<IndexMap<_, _>, _>>()?.into_iter().collect())
            }
        };
        Ok(Node { line: self.line(key.start), key, span, value })
    }
}
