//! Stops what is left when keepers have been killed.

use std::time::{Duration, Instant};

use rustix::process::Signal;
use workbay_protocol::SparedProcess;

use super::family::{Founders, Member};
use crate::{Identity, Territory};

const GRACE: Duration = Duration::from_secs(2);
const GIVE_UP_AFTER: Duration = Duration::from_secs(7);

/// Those that carry the territory's mark or are `known`, and their descendants. Blocks.
pub fn stop_survivors(territory: &Territory, known: &[Identity]) {
    let mark = format!("{}/", territory.name);
    stop(territory, |seen| {
        Founders { session: None, mark: Some(&mark), known: &[known, seen].concat() }.family()
    });
}

/// `find` is given those that it has found before, whose parents may be gone by now.
pub(super) fn stop(
    territory: &Territory,
    find: impl Fn(&[Identity]) -> Vec<Member>,
) -> Vec<SparedProcess> {
    let (began, mut seen, mut condemned) = (Instant::now(), Vec::new(), Vec::new());
    loop {
        let (owned, daemons) = territory.sort_out(find(&seen), &mut condemned);
        if owned.is_empty() || began.elapsed() > GIVE_UP_AFTER {
            return owned.into_iter().chain(daemons).map(Member::spared).collect();
        }
        for member in owned {
            if began.elapsed() > GRACE {
                member.signal(Signal::KILL);
            } else if !seen.contains(&member.identity) {
                member.signal(Signal::INT);
                seen.push(member.identity);
            }
        }
        std::thread::sleep(Duration::from_millis(25));
    }
}
