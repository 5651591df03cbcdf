//! SIGINT, then SIGKILL, until nothing of the script is left.

use std::{
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Signal, kill_process_group};
use workbay_protocol::SparedProcess;

use super::Keeper;
use crate::unix::family::Member;

const POLL: Duration = Duration::from_millis(25);
/// For a process that belongs to another user or is stuck in the kernel.
const GIVE_UP_AFTER: Duration = Duration::from_secs(5);

impl Keeper {
    /// Returns what is still running. When the last child goes, the reaper exits before this does.
    pub(super) fn stop(&self, grace: Duration) -> Vec<SparedProcess> {
        let deadline = Instant::now() + grace;
        let mut condemned = Vec::new();
        let mut sort_out = || self.job.territory.sort_out(self.tree.members(), &mut condemned);
        let (members, _) = sort_out();
        // Asked first, as a handler may ignore further signals while it cleans up.
        let deaf = members.iter().filter(|it| it.ignores_interrupts());
        let mut deaf: Vec<_> = deaf.map(|it| it.identity.clone()).collect();
        let group_signalled = self.signal_group(Signal::INT);
        for member in
            members.iter().filter(|it| !(group_signalled && it.group() == Some(self.leader)))
        {
            member.signal(Signal::INT);
        }
        loop {
            thread::sleep(POLL);
            let has_exited = *self.leader_reaped();
            let (owned, daemons) = sort_out();
            // A process whose first thread has ended looks gone, and holds its ports until it is reaped.
            let is_over = owned.is_empty()
                && has_exited
                && (!daemons.is_empty() || !cfg!(target_os = "linux"));
            if is_over || Instant::now() > deadline + GIVE_UP_AFTER {
                return owned.into_iter().chain(daemons).map(Member::spared).collect();
            }
            if Instant::now() >= deadline {
                self.signal_group(Signal::KILL);
                owned.iter().for_each(|member| member.signal(Signal::KILL));
            } else if has_exited {
                // Nobody is left to tell the script's `&` jobs.
                let deaf = std::mem::take(&mut deaf);
                owned
                    .iter()
                    .filter(|it| deaf.contains(&it.identity))
                    .for_each(|it| it.signal(Signal::TERM));
            }
        }
    }

    /// Once its leader has been reaped, the group's id may come to mean another group.
    fn signal_group(&self, signal: Signal) -> bool {
        let is_reaped = self.leader_reaped();
        !*is_reaped && kill_process_group(self.leader, signal).is_ok()
    }
}
