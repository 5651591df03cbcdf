//! Pieces of messages.

use std::path::PathBuf;

/// The first few paths, and how many more there are.
pub(crate) fn some_of(paths: &[PathBuf], most: usize) -> String {
    let shown: Vec<_> = paths.iter().take(most).map(|path| path.display().to_string()).collect();
    match paths.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
