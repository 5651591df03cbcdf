//! What git commands a script ran, from git's own trace.

use std::{
    collections::HashSet,
    fs::File,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
};

use serde::Deserialize;

/// Set to a file's path, it makes every git command report there and changes nothing else.
pub const TRACE_VARIABLE: &str = "GIT_TRACE2_EVENT";

const DISCARDING: [&str; 8] =
    ["checkout", "checkout-index", "clean", "read-tree", "reset", "restore", "stash", "switch"];

#[derive(Deserialize)]
struct Event {
    /// One for each git process.
    sid: String,
    event: String,
    name: Option<String>,
    worktree: Option<PathBuf>,
}

/// Whether `trace` shows a command that can discard changes at work in `checkout`.
pub fn has_discarded_in(trace: &Path, checkout: &Path) -> bool {
    let lines = File::open(trace).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
    let events =
        lines.map_while(Result::ok).flat_map(|line| serde_json::from_slice::<Event>(&line));
    let (mut here, mut discarding) = (HashSet::new(), HashSet::new());
    for Event { sid, event, name, worktree } in events {
        if worktree.is_some_and(|worktree| worktree.starts_with(checkout)) {
            here.insert(sid);
        } else if event == "cmd_name" && name.is_some_and(|name| DISCARDING.contains(&&*name)) {
            discarding.insert(sid);
        }
    }
    !here.is_disjoint(&discarding)
}
