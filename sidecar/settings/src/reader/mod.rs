//! Opens each layer's document for its adapter, and collects whatever does not fit.

mod scripts;
mod values;

use std::collections::BTreeMap;

pub use values::TWINS;
use workbay_protocol::{Diagnostic, Severity};

use crate::{
    Files, Machine,
    document::{Node, Value},
    keys::{self, closest},
    layer::Layer,
    shell,
    text::{Span, SyntaxError, Text},
};

/// Leads a path in a command when the file is the root's.
pub const IN_ROOT: &str = "\"$WORKBAY_ROOT_PATH\"/";
/// Past this many, one file's further diagnostics help nobody.
const MAX_ALIKE: usize = 100;

pub(crate) struct Reader<'a> {
    /// The one that is being read.
    pub layer: Layer,
    pub machine: Machine,
    pub diagnostics: Vec<Diagnostic>,
    files: &'a Files,
    texts: BTreeMap<Layer, Text>,
    counts: BTreeMap<(Layer, bool), usize>,
}

impl<'a> Reader<'a> {
    pub fn new(files: &'a Files, machine: Machine) -> Self {
        let (texts, counts) = Default::default();
        Self { layer: Layer::Overrides, machine, diagnostics: Vec::new(), files, texts, counts }
    }

    /// Highest layer first.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_cached_key(|d| (Layer::named(&d.file), d.line));
        self.diagnostics
    }

    pub fn parse(&mut self) -> Option<Node> {
        let parsed = match &self.files.0.get(&self.layer)?.bytes {
            Err(cause) => Err(SyntaxError { span: 0..0, message: cause.clone() }),
            Ok(bytes) => {
                let (text, malformed) = Text::decode(bytes);
                let parsed = malformed.map_or_else(|| text.parse(self.layer.source()), Err);
                self.texts.insert(self.layer, text);
                parsed
            }
        };
        parsed.map_err(|error| self.fail(&error.span, error.message)).ok()
    }

    /// The current layer's file, if it has one that holds a table.
    pub fn document(&mut self) -> Option<Node> {
        let document = self.parse().filter(|node| !matches!(node.value, Value::Null))?;
        if !document.is_table() {
            self.fail(&document.span, "the file must hold an object, in braces".to_owned());
            return None;
        }
        if self.layer.format().keys.is_some() {
            self.warn_of_near_misses(&document);
        }
        Some(document)
    }

    /// Other tools add keys all the time, so one that is like none of ours is passed over.
    pub fn warn_of_near_misses(&mut self, document: &Node) {
        let keys = keys::of(self.layer.format());
        document.walk(&mut Vec::new(), &mut |path, node| {
            let Some((key, parent)) = path.split_last() else { return };
            let known: Vec<_> = keys.under(parent).map(|key| key.name()).collect();
            if !known.contains(key) && closest(key, &known).is_some() {
                self.unknown(key, node, &known);
            }
        });
    }

    /// `name` as a word of a command, in the checkout that the current layer's file is from.
    pub fn path_beside_file(&self, name: &str) -> Option<String> {
        let is_borrowed = self.files.0.get(&self.layer)?.is_borrowed;
        Some(format!("{}{}", if is_borrowed { IN_ROOT } else { "" }, shell::quote(name)))
    }

    pub fn text_of(&mut self, layer: Layer) -> &Text {
        self.texts.entry(layer).or_default()
    }

    pub fn report_in(&mut self, layer: Layer, severity: Severity, span: &Span, message: String) {
        let alike = self.counts.entry((layer, severity == Severity::Error)).or_default();
        *alike += 1;
        if *alike > MAX_ALIKE {
            return;
        }
        let span = self.text_of(layer).range(span);
        let path = self.files.0.get(&layer).and_then(|file| file.path.clone());
        let (file, line) = (layer.source().to_owned(), span[0].line);
        self.diagnostics.push(Diagnostic { file, path, line, span, severity, message });
    }

    pub fn warn(&mut self, span: &Span, message: String) {
        self.report_in(self.layer, Severity::Warning, span, message);
    }

    pub fn fail(&mut self, span: &Span, message: String) {
        self.report_in(self.layer, Severity::Error, span, message);
    }

    pub fn wrong<T>(&mut self, key: &str, node: &Node, expected: &str) -> Option<T> {
        self.fail(&node.span, format!("`{key}` must be {expected}"));
        None
    }

    /// Warns of a key that is not in `known`, naming the one that was probably meant.
    pub fn unknown(&mut self, key: &str, node: &Node, known: &[&str]) {
        let message = match closest(key, known) {
            Some(meant) => format!("unknown key `{key}`; did you mean `{meant}`?"),
            None => format!("unknown key `{key}` is ignored"),
        };
        self.warn(&node.key, message);
    }
}
