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

pub(crate) fn size(bytes: u64) -> String {
    match bytes as f64 {
        bytes if bytes >= 1e9 => format!("{:.1} GB", bytes / 1e9),
        bytes if bytes >= 1e6 => format!("{:.1} MB", bytes / 1e6),
        bytes => format!("{:.0} kB", bytes / 1e3),
    }
}

/// To two digits.
pub(crate) fn rough_size(bytes: u64) -> String {
    match bytes / 1_000_000 {
        megabytes @ ..100 => format!("{} MB", megabytes.max(1)),
        megabytes @ ..1000 => format!("{} MB", megabytes / 10 * 10),
        _ => size(bytes),
    }
}
