//! Each workspace leases a block of ports for as long as it exists, archived or not.

use std::{collections::HashSet, ops::Range};

use workbay_protocol::{Error, ErrorKind, Result};
use workbay_settings::PORTS_PER_WORKSPACE;

use crate::{names, store::Stored};

/// Above the ports that browsers block, and below every system's ephemeral range.
const RANGE: Range<u16> = 20_000..32_000;
/// Syncthing, Vite, Minecraft, RabbitMQ, CockroachDB, Redis Sentinel, MongoDB, RethinkDB: they may
/// be off when the lease is made.
const WELL_KNOWN: [u16; 8] = [22_000, 24_678, 25_565, 25_672, 26_257, 26_379, 27_017, 28_015];

pub(crate) fn block(first: u16) -> Range<u16> {
    first..first + PORTS_PER_WORKSPACE
}

/// The search starts at a place picked by `seed`, so that two users of a machine rarely collide.
pub(crate) fn lease(stored: &Stored, seed: &str) -> Result<u16> {
    let leased = stored.workspaces.values().filter_map(|workspace| workspace.port).collect();
    choose(&leased, seed, workbay_preview::is_free).ok_or_else(|| {
        let message =
            format!("No block of ten ports is free in {}-{}.", RANGE.start, RANGE.end - 1);
        Error::new(ErrorKind::Taken, message, "Delete archived workspaces, which keep their ports.")
    })
}

fn choose(leased: &HashSet<u16>, seed: &str, is_free: impl Fn(u16) -> bool) -> Option<u16> {
    let blocks = RANGE.step_by(PORTS_PER_WORKSPACE.into());
    let count = blocks.len();
    let is_usable = |port| !WELL_KNOWN.contains(&port) && is_free(port);
    let mut blocks = blocks.cycle().skip(names::number_from(seed) % count).take(count);
    blocks.find(|first| !leased.contains(first) && block(*first).all(is_usable))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_disjoint_and_avoid_a_port_in_use_until_none_is_left() {
        let mut leased = HashSet::new();
        while let Some(first) = choose(&leased, &leased.len().to_string(), |port| port != 20_015) {
            assert!(RANGE.contains(&first) && first % 10 == 0 && leased.insert(first));
        }
        assert!(!leased.contains(&20_010));
        assert_eq!(leased.len(), 1200 - 1 - WELL_KNOWN.len());
    }
}
