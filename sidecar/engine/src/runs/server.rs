//! Where the proxy may send a run's requests.

use std::net::SocketAddr;

use workbay_process::Tree;

use super::{Owner, containers::names_an_engine};
use crate::blocking;

pub(crate) struct Server {
    address: SocketAddr,
    /// The run's processes, if nobody has looked at its ports lately.
    in_doubt: Option<Tree>,
}

impl Server {
    pub(super) fn of(owner: &Owner) -> Option<Self> {
        let in_doubt = owner.tree.clone().filter(|_| owner.are_ports_settled);
        in_doubt.iter().for_each(|_| owner.look_again.notify_one());
        Some(Self { address: owner.server?, in_doubt })
    }

    /// `None` if the run has let go of its port and another program has taken it.
    pub fn address(self) -> Option<SocketAddr> {
        let Some(tree) = self.in_doubt else { return Some(self.address) };
        let (pids, seen) = blocking(|| (tree.pids(), workbay_preview::listening()));
        let mut holders = seen.iter().filter(|it| it.address == self.address).peekable();
        let is_own = holders.peek().is_none()
            || holders.any(|it| pids.contains(&it.pid) || names_an_engine(&it.name));
        is_own.then_some(self.address)
    }
}
