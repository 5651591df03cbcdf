//! SIGINT, then SIGKILL, until nothing of the script is left.

use std::{
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Signal, kill_process_group};
use workbay_protocol::SparedProcess;

use super::Keeper;
use crate::tree::{self, Member};

const POLL: Duration = Duration::from_millis(25);
/// For a process that belongs to another user or is stuck in the kernel.
const GIVE_UP_AFTER: Duration = Duration::from_secs(5);

impl Keeper {
    /// Returns what is still running. When the last child goes, the reaper exits before this does.
    pub(super) fn stop(&self, grace: Duration) -> Vec<SparedProcess> {
        let deadline = Instant::now() + grace;
        // Once its leader has been reaped, the group's id may come to mean another group.
        let group_signalled = !*self.leader_reaped() && self.signal_group(Signal::INT);
        for member in self.members().0 {
            let in_group = member.group() == Some(self.leader);
            if !(in_group && group_signalled) {
                member.signal(Signal::INT);
            }
        }
        loop {
            thread::sleep(POLL);
            let (owned, daemons) = self.members();
            let now = Instant::now();
            if owned.is_empty() && *self.leader_reaped() || now > deadline + GIVE_UP_AFTER {
                let left = owned.into_iter().chain(daemons);
                return left.map(|m| SparedProcess { pid: m.pid, name: m.name }).collect();
            }
            if now >= deadline {
                if !*self.leader_reaped() {
                    self.signal_group(Signal::KILL);
                }
                owned.iter().for_each(|member| member.signal(Signal::KILL));
            }
        }
    }

    fn signal_group(&self, signal: Signal) -> bool {
        kill_process_group(self.leader, signal).is_ok()
    }

    /// The processes to stop, and the shared daemons (Gradle's, say) that others may be using.
    fn members(&self) -> (Vec<Member>, Vec<Member>) {
        let stayed = |member: &Member| {
            let inside = |cwd: &std::path::PathBuf| {
                cwd.starts_with(&self.job.folder) || cwd.starts_with(&self.job.cwd)
            };
            member.in_session || member.cwd.as_ref().is_none_or(|cwd| inside(cwd) || !cwd.exists())
        };
        let (mut owned, mut daemons): (Vec<_>, Vec<_>) =
            tree::members(std::process::id()).into_iter().partition(stayed);
        if !daemons.is_empty() {
            let held = workbay_preview::held_by(&Vec::from_iter(daemons.iter().map(|m| m.pid)));
            let holds_a_port = |member: &mut Member| {
                held.iter().any(|(port, pid)| *pid == member.pid && self.job.ports.contains(port))
            };
            owned.extend(daemons.extract_if(.., holds_a_port));
        }
        (owned, daemons)
    }
}
