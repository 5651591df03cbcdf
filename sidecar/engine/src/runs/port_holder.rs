//! Says who has the port that a run wanted.

use std::sync::LazyLock;

use regex_lite::Regex;
use workbay_preview::{answering, listening};
use workbay_protocol::PortHolder;

use super::drive::Driver;
use crate::{blocking, ports};

const MAX_PORTS_TRIED: usize = 10;

pub(super) fn complains_of_a_port(text: &str) -> bool {
    static COMPLAINT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i)eaddrinuse|\bin use\b|already allocated|only one usage|port is taken").ok()
    });
    COMPLAINT.as_ref().is_some_and(|it| it.is_match(text))
}

/// The numbers that could be ports, on the lines that complain of one, last line first.
fn ports_complained_of(log: &str) -> Vec<u16> {
    let lines = log.lines().rev().filter(|line| complains_of_a_port(line));
    let numbers = |line: &str| {
        line.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect::<Vec<u16>>()
    };
    lines.flat_map(numbers).filter(|port| *port >= 1024).take(MAX_PORTS_TRIED).collect()
}

impl Driver {
    /// Of a port that `log` complains of, or else of one of the workspace's own that a stranger has.
    pub(super) fn port_holder(&self, log: &str) -> Option<PortHolder> {
        let (named, seen) = (ports_complained_of(log), blocking(listening));
        let mut wanted = named.iter().copied().chain(ports::block(self.context.workspace.port?));
        wanted.find_map(|port| {
            let is_blamed = named.contains(&port) || named.is_empty() && complains_of_a_port(log);
            let holder = |by: String| PortHolder {
                port,
                workspace: None,
                script: None,
                text: format!("port {port} is taken by {by}"),
            };
            let Some(process) = seen.iter().find(|it| it.address.port() == port) else {
                return is_blamed
                    .then(|| answering(port))
                    .flatten()
                    .map(|_| holder("another user's process".to_owned()));
            };
            let trees = self.engine.model().trees();
            let Some(ours) = trees.into_iter().find(|it| it.tree.pids().contains(&process.pid))
            else {
                return Some(holder(format!(
                    "{} (pid {}), which Workbay did not start",
                    process.name, process.pid
                )));
            };
            let is_sibling = ours.workspace == self.context.id();
            let other = self
                .engine
                .model()
                .context(&ours.workspace)
                .ok()
                .filter(|_| is_blamed || !is_sibling)?;
            let name = match other.repository.id == self.context.repository.id {
                true => other.workspace.name.clone(),
                false => format!("{}/{}", other.repository.name, other.workspace.name),
            };
            let by = format!("{} in {name}", ours.script);
            let workspace = Some(format!("{}/{}", other.repository.name, other.workspace.name));
            Some(PortHolder { workspace, script: Some(ours.script), ..holder(by) })
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ports_are_read_from_the_usual_complaints() {
        for line in [
            "Error: listen EADDRINUSE: address already in use 127.0.0.1:3000",
            "error when starting dev server:\nError: Port 3000 is already in use\n    at x.js:4711:9",
            "Bind for 0.0.0.0:3000 failed: port is already allocated",
            "Address already in use - bind(2) for \"::1\" port 3000 (Errno::EADDRINUSE)",
        ] {
            assert_eq!(super::ports_complained_of(line), [3000]);
        }
        assert!(!super::complains_of_a_port("TypeError in useEffect at App.jsx:3000"));
    }
}
