//! A file's text, and places in it.

use std::ops::Range;

use workbay_protocol::Position;

pub(crate) type Span = Range<usize>;

#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub span: Span,
    pub message: String,
}

#[derive(Default)]
pub(crate) struct Text {
    pub content: String,
    line_ends: Vec<usize>,
}

impl Text {
    /// A shell would take the CR of a multi-line command as part of a word.
    pub fn new(content: &str) -> Self {
        let content = content.replace("\r\n", "\n");
        let line_ends = content.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { content, line_ends }
    }

    /// Also says where the bytes are not text, if they are not.
    pub fn decode(bytes: &[u8]) -> (Self, Option<SyntaxError>) {
        let (content, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let text = Self::new(&content);
        let offset = text.content.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed);
        let message = "the text is not UTF-8; save it as UTF-8".to_owned();
        (text, offset.map(|offset| SyntaxError { span: offset..offset, message }))
    }

    /// From 1.
    pub fn line(&self, offset: usize) -> u32 {
        self.line_ends.partition_point(|end| *end < offset) as u32 + 1
    }

    /// Without its line end.
    pub fn line_span(&self, line: u32) -> Span {
        let end_of = |index: usize| self.line_ends.get(index).copied();
        let (index, last) = (line.saturating_sub(1) as usize, self.content.len());
        let start = index.checked_sub(1).map_or(0, |i| end_of(i).map_or(last, |end| end + 1));
        start..end_of(index).unwrap_or(last)
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.content.floor_char_boundary(offset);
        let line = self.line(offset);
        let before = &self.content[self.line_span(line).start..offset];
        Position { line, column: before.encode_utf16().count() as u32 + 1 }
    }

    pub fn range(&self, span: &Span) -> [Position; 2] {
        [self.position(span.start), self.position(span.end)]
    }

    pub fn offset(&self, position: Position) -> usize {
        let (span, mut column) = (self.line_span(position.line), 1);
        let found = self.content[span.clone()].char_indices().find(|(_, character)| {
            column += character.len_utf16() as u32;
            column > position.column
        });
        found.map_or(span.end, |(offset, _)| span.start + offset)
    }
}
