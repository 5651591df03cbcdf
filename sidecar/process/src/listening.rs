//! Finds the ports that a script's own processes listen on.

use std::{collections::BTreeSet, fs, path::PathBuf};

use crate::tree;

/// Asked again and again while a script runs. Every call blocks.
pub struct PortFinder {
    keeper: u32,
    sockets: Option<BTreeSet<PathBuf>>,
    /// How many calls have found those same sockets.
    unchanged: u32,
    ports: Vec<u16>,
}

impl PortFinder {
    pub(crate) fn new(keeper: u32) -> Self {
        Self { keeper, sockets: Some(BTreeSet::new()), unchanged: 0, ports: Vec::new() }
    }

    /// Looking at every process on the machine is slow, so that waits for the sockets to change.
    pub fn find(&mut self) -> &[u16] {
        let sockets = sockets_below(self.keeper);
        let is_unchanged = sockets.is_some() && sockets == self.sockets;
        self.unchanged = if is_unchanged { self.unchanged + 1 } else { 0 };
        // A socket may start to listen long after it was opened, so it gets ever rarer looks.
        let is_due = self.unchanged == 0 || self.unchanged.is_power_of_two();
        if sockets.as_ref().is_some_and(BTreeSet::is_empty) {
            self.ports.clear();
        } else if is_due {
            let pids: Vec<_> = tree::members(self.keeper).iter().map(|member| member.pid).collect();
            self.ports = workbay_preview::held_by(&pids).iter().map(|(port, _)| *port).collect();
            self.ports.dedup();
        }
        self.sockets = sockets;
        &self.ports
    }
}

/// The open sockets of a process's descendants; `None` where `/proc` does not list children.
fn sockets_below(keeper: u32) -> Option<BTreeSet<PathBuf>> {
    let entries = |folder: String| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut unvisited =
        vec![fs::read_to_string(format!("/proc/{keeper}/task/{keeper}/children")).ok()?];
    let mut sockets = BTreeSet::new();
    while let Some(children) = unvisited.pop() {
        for pid in children.split_whitespace() {
            let open = entries(format!("/proc/{pid}/fd")).flat_map(|fd| fs::read_link(fd.path()));
            sockets.extend(open.filter(|target| target.to_string_lossy().starts_with("socket:")));
            let threads = entries(format!("/proc/{pid}/task"));
            unvisited.extend(
                threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))),
            );
        }
    }
    Some(sockets)
}
