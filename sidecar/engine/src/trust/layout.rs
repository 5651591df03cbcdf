//! A review as text.

use std::time::Duration;

use workbay_protocol::{Difference, ReviewItem};

use crate::store::{RepositoryRecord, WorkspaceRecord};

pub(super) fn of<'a>(items: impl Iterator<Item = &'a ReviewItem>) -> String {
    items.map(item).collect::<Vec<_>>().join("\n")
}

/// The question, and the sentence ahead of the items. With `workspace`, trust has been given.
pub(super) fn framing(
    repository: &RepositoryRecord,
    workspace: Option<&WorkspaceRecord>,
    shows_all: bool,
    is_empty: bool,
) -> (String, String) {
    let Some(WorkspaceRecord { name, .. }) = workspace else {
        let asks = if is_empty { "nothing so far." } else { "this on your computer:" };
        let RepositoryRecord { name, root, .. } = repository;
        return (
            format!("Trust {name}?"),
            visible(&format!("{name} ({}) asks to run {asks}", root.display())),
        );
    };
    let introduction = match shows_all {
        true => format!("{name} asks to run this on your computer:"),
        false => format!("In {name}, this is neither on the default branch nor your own work:"),
    };
    (format!("Approve this in {name}?"), introduction)
}

pub(super) fn conclusion(trusted: bool) -> String {
    if trusted { "" } else { "Trust also covers the default branch's later changes, and your own." }
        .to_owned()
}

/// Both versions of an item.
pub(super) fn versions(item: &ReviewItem, before: &str, after: &str) -> Difference {
    let lines = |text: &str| text.split('\n').map(visible).collect::<Vec<_>>().join("\n");
    let name = item.title.strip_prefix("File ").unwrap_or(&item.title);
    let before = if before == after { String::new() } else { lines(before) };
    Difference { name: visible(name), before, after: lines(after) }
}

/// The changed lines with a few around them, led by `-` and `+`.
pub(super) fn difference(before: &str, after: &str) -> String {
    let whole = |text: &str| {
        if text.is_empty() { String::new() } else { format!("{}\n", text.trim_matches('\n')) }
    };
    let (before, after) = (whole(before), whole(after));
    let diff = similar::TextDiff::configure()
        .timeout(Duration::from_millis(500))
        .diff_lines(&before, &after);
    let hunks = diff.grouped_ops(3).into_iter().map(|hunk| {
        let changes = hunk.iter().flat_map(|operation| diff.iter_changes(operation));
        changes.map(|change| format!("{} {}", change.tag(), change.value())).collect::<String>()
    });
    let text = hunks.collect::<Vec<_>>().join("…\n");
    // Only where it runs, or the way to it, is new.
    if text.is_empty() { after } else { text }
}

/// The bar keeps a script's lines from passing for headings, also where spaces are collapsed.
fn item(item: &ReviewItem) -> String {
    let lines = item.text.trim_matches('\n').split('\n');
    let body: String = lines.map(|line| format!("│ {}\n", visible(line))).collect();
    let warning = item.warning.as_ref().map(|text| format!("⚠ {text}\n")).unwrap_or_default();
    let source = format!(" ({})", item.source);
    let source = if item.title == format!("File {}", item.source) { "" } else { &source };
    format!("{}{}\n{body}{warning}", visible(&item.title), visible(source))
}

/// An escape sequence or a change of writing direction could hide part of a command.
fn visible(text: &str) -> String {
    let hides = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
    };
    text.chars().map(|c| if hides(c) { c.escape_unicode().to_string() } else { c.into() }).collect()
}
