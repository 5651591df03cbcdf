//! TOML and JSON as one tree that remembers its lines.

use jsonc_parser::{ast, common::Ranged};
use toml::de::{DeTable, DeValue};

use crate::MAX_FILE_BYTES;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub line: u32,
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
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Table(entries) = &self.value else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }
}

#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub line: u32,
    pub message: String,
}

pub(crate) struct Text {
    pub content: String,
    line_ends: Vec<usize>,
}

impl Text {
    pub fn decode(bytes: &[u8]) -> Result<Self, SyntaxError> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let message = "the file is larger than the limit of 1 MiB".to_owned();
            return Err(SyntaxError { line: 1, message });
        }
        let (content, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        // A shell would take the CR of a multi-line command as part of a word.
        let content = content.replace("\r\n", "\n");
        let line_ends = content.match_indices('\n').map(|(offset, _)| offset).collect();
        let text = Self { content, line_ends };
        match text.content.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
            Some(offset) => Err(text.error(offset, "the text is not UTF-8; save it as UTF-8")),
            None => Ok(text),
        }
    }

    fn line(&self, offset: usize) -> u32 {
        self.line_ends.partition_point(|end| *end < offset) as u32 + 1
    }

    fn error(&self, offset: usize, message: impl ToString) -> SyntaxError {
        SyntaxError { line: self.line(offset), message: message.to_string() }
    }

    pub fn toml_error(&self, error: &toml::de::Error) -> SyntaxError {
        self.error(error.span().map_or(0, |span| span.start), error.message())
    }

    pub fn parse_toml(&self) -> Result<Node, SyntaxError> {
        let table = DeTable::parse(&self.content).map_err(|error| self.toml_error(&error))?;
        Ok(self.toml_node(0, &DeValue::Table(table.into_inner())))
    }

    fn toml_node(&self, offset: usize, value: &DeValue<'_>) -> Node {
        let value = match value {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Integer(number) => Value::Number(number.to_string()),
            DeValue::Float(number) => Value::Number(number.to_string()),
            DeValue::Boolean(flag) => Value::Bool(*flag),
            DeValue::Datetime(time) => Value::Text(time.to_string()),
            DeValue::Array(items) => Value::List(
                items
                    .iter()
                    .map(|item| self.toml_node(item.span().start, item.get_ref()))
                    .collect(),
            ),
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, item)| {
                    (key.get_ref().to_string(), self.toml_node(key.span().start, item.get_ref()))
                });
                Value::Table(entries.collect())
            }
        };
        Node { line: self.line(offset), value }
    }

    pub fn parse_json(&self) -> Result<Node, SyntaxError> {
        let parsed =
            jsonc_parser::parse_to_ast(&self.content, &Default::default(), &Default::default())
                .map_err(|error| self.error(error.range().start, error.kind()))?;
        Ok(parsed.value.map_or(Node { line: 1, value: Value::Null }, |v| self.json_node(&v)))
    }

    fn json_node(&self, json: &ast::Value<'_>) -> Node {
        let value = match json {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::BooleanLit(flag) => Value::Bool(flag.value),
            ast::Value::NumberLit(number) => Value::Number(number.value.to_owned()),
            ast::Value::StringLit(text) => Value::Text(text.value.replace("\r\n", "\n")),
            ast::Value::Array(list) => {
                Value::List(list.elements.iter().map(|item| self.json_node(item)).collect())
            }
            ast::Value::Object(object) => {
                let entries = object.properties.iter();
                Value::Table(
                    entries
                        .map(|p| (p.name.as_str().to_owned(), self.json_node(&p.value)))
                        .collect(),
                )
            }
        };
        Node { line: self.line(json.start()), value }
    }
}
