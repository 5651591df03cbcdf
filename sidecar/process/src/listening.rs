//! Finds where a script's own processes listen.

use std::{collections::BTreeSet, fs, net::SocketAddr, path::PathBuf};

use crate::Tree;

/// Asked again and again while a script runs. Every call blocks.
pub struct PortFinder {
    tree: Tree,
    sockets: Option<BTreeSet<PathBuf>>,
    /// How many calls have found those same sockets.
    unchanged: u32,
    addresses: Vec<SocketAddr>,
}

impl PortFinder {
    pub fn new(tree: Tree) -> Self {
        Self { tree, sockets: Some(BTreeSet::new()), unchanged: 0, addresses: Vec::new() }
    }

    /// Looking at every process on the machine is slow, so that waits for the sockets to change.
    pub fn find(&mut self) -> &[SocketAddr] {
        let pids = self.tree.pids();
        let sockets = cfg!(target_os = "linux").then(|| sockets_of(&pids));
        let is_unchanged = sockets.is_some() && sockets == self.sockets;
        self.unchanged = if is_unchanged { self.unchanged + 1 } else { 0 };
        // A socket may start to listen long after it was opened, so it gets ever rarer looks.
        let is_due = self.unchanged == 0 || self.unchanged.is_power_of_two();
        if sockets.as_ref().is_some_and(BTreeSet::is_empty) {
            self.addresses.clear();
        } else if is_due {
            let own = workbay_preview::listening().into_iter().filter(|it| pids.contains(&it.pid));
            self.addresses = own.map(|it| it.address).collect();
            self.addresses.dedup();
        }
        self.sockets = sockets;
        &self.addresses
    }
}

fn sockets_of(pids: &[u32]) -> BTreeSet<PathBuf> {
    let open =
        pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd"))).flatten().flatten();
    let targets = open.flat_map(|fd| fs::read_link(fd.path()));
    targets.filter(|target| target.to_string_lossy().starts_with("socket:")).collect()
}
