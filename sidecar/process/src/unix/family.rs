//! Finds the processes that belong to a script.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::PathBuf,
};

use rustix::process;
use sysinfo::{ProcessRefreshKind, ProcessStatus, UpdateKind};
use workbay_protocol::SparedProcess;

use crate::{Identity, Territory, usage::look_at};

/// Holds `<territory>/<keeper's id>`.
pub(super) const MARK: &str = "WORKBAY_RUN";

/// The processes of a script that is running.
#[derive(Clone)]
pub struct Tree {
    pub(super) keeper: u32,
    pub(super) territory: String,
}

pub(crate) struct Member {
    pub identity: Identity,
    pub in_session: bool,
    cwd: Option<PathBuf>,
    parent: Option<u32>,
    session: Option<u32>,
    mark: Option<String>,
}

/// A family is these, and all that descends from one of them.
#[derive(Default)]
pub(crate) struct Founders<'a> {
    /// Its leader must not have been reaped, or the id may be a stranger's by now.
    pub session: Option<u32>,
    /// The start of their mark.
    pub mark: Option<&'a str>,
    pub known: &'a [Identity],
}

impl Member {
    fn id(&self) -> Option<process::Pid> {
        process::Pid::from_raw(self.identity.pid as i32)
    }

    pub fn group(&self) -> Option<process::Pid> {
        process::getpgid(Some(self.id()?)).ok()
    }

    pub fn signal(&self, signal: process::Signal) {
        // It may have exited since the scan.
        _ = self.id().map(|pid| process::kill_process(pid, signal));
    }

    /// As a shell starts its `&` jobs. Only Linux tells.
    pub fn ignores_interrupts(&self) -> bool {
        let status =
            fs::read_to_string(format!("/proc/{}/status", self.identity.pid)).unwrap_or_default();
        let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
        ignored.is_some_and(|mask| mask & 1 << (libc::SIGINT - 1) != 0)
    }

    pub fn spared(self) -> SparedProcess {
        SparedProcess { pid: self.identity.pid, name: self.identity.name }
    }
}

/// A zombie is gone.
fn living(pids: Option<&[u32]>, with_marks: bool) -> Vec<Member> {
    let details = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
    let details = if with_marks { details.with_environ(UpdateKind::Always) } else { details };
    let found = look_at(pids, details, |it| {
        let mut variables = it.environ().iter().filter_map(|it| it.to_str()?.split_once('='));
        (!matches!(it.status(), ProcessStatus::Zombie | ProcessStatus::Dead)).then(|| Member {
            identity: Identity::of(it),
            in_session: false,
            cwd: it.cwd().map(PathBuf::from),
            parent: it.parent().map(|pid| pid.as_u32()),
            session: it.session_id().map(|pid| pid.as_u32()),
            mark: variables.find(|(name, _)| *name == MARK).map(|(_, mark)| mark.to_owned()),
        })
    });
    found.into_iter().flatten().collect()
}

impl Founders<'_> {
    /// Looks at every process on the machine. Leaves out the session's leader, and the caller's own family.
    pub fn family(&self) -> Vec<Member> {
        let mut all = living(None, self.mark.is_some());
        all.retain(|it| {
            it.identity.pid != std::process::id() && Some(it.identity.pid) != self.session
        });
        let is_marked = |it: &Member| {
            it.mark
                .as_deref()
                .zip(self.mark)
                .is_some_and(|(own, mark)| format!("{own}/").starts_with(mark))
        };
        // A marked process that is still in its keeper's session vouches for that id.
        let keeper_of = |it: &Member| it.mark.as_ref()?.rsplit('/').next()?.parse().ok();
        let vouched = all.iter().filter(|it| is_marked(it) && it.session == keeper_of(it));
        let sessions: HashSet<_> =
            vouched.filter_map(|it| it.session).chain(self.session).collect();

        let (mut found, mut children) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for mut member in all {
            member.in_session = member.session.is_some_and(|it| sessions.contains(&it));
            match member.in_session || is_marked(&member) || self.known.contains(&member.identity) {
                true => found.push(member),
                false => children.entry(member.parent).or_default().push(member),
            }
        }
        found.extend(
            self.session.and_then(|leader| children.remove(&Some(leader))).unwrap_or_default(),
        );
        let mut visited = 0;
        while let Some(parent) = found.get(visited) {
            found.extend(children.remove(&Some(parent.identity.pid)).unwrap_or_default());
            visited += 1;
        }
        found
    }
}

impl Tree {
    pub(super) fn mark(&self) -> String {
        format!("{}/{}", self.territory, self.keeper)
    }

    pub fn pids(&self) -> Vec<u32> {
        descendants(self.keeper)
            .unwrap_or_else(|| self.by_mark().iter().map(|it| it.identity.pid).collect())
    }

    pub(super) fn members(&self) -> Vec<Member> {
        let Some(pids) = descendants(self.keeper) else { return self.by_mark() };
        let in_session = |it: Member| Member { in_session: it.session == Some(self.keeper), ..it };
        living(Some(&pids), false).into_iter().map(in_session).collect()
    }

    /// Where orphans are not handed to the keeper, or it is dead.
    pub(super) fn by_mark(&self) -> Vec<Member> {
        Founders {
            session: Some(self.keeper),
            mark: Some(&format!("{}/", self.mark())),
            known: &[],
        }
        .family()
    }
}

/// `None` where `/proc` does not list children.
fn descendants(keeper: u32) -> Option<Vec<u32>> {
    let children = |pid: u32| {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten();
        let lists: Vec<_> =
            threads.flat_map(|it| fs::read_to_string(it.path().join("children"))).collect();
        let pids =
            lists.iter().flat_map(|list| list.split_whitespace()).flat_map(str::parse::<u32>);
        (!lists.is_empty()).then(|| pids.collect::<Vec<_>>())
    };
    let (mut found, mut visited) = (children(keeper)?, 0);
    while let Some(pid) = found.get(visited) {
        found.extend(children(*pid).unwrap_or_default());
        visited += 1;
    }
    Some(found)
}

impl Territory {
    /// The processes to stop, and the shared daemons (Gradle's, say) that others may be using.
    /// `condemned` is kept between calls, for those that are to go although their port is free by now.
    pub(super) fn sort_out(
        &self,
        members: Vec<Member>,
        condemned: &mut Vec<Identity>,
    ) -> (Vec<Member>, Vec<Member>) {
        let stayed = |member: &Member| {
            member.in_session
                || member
                    .cwd
                    .as_ref()
                    .is_none_or(|cwd| cwd.starts_with(&self.folder) || !cwd.exists())
        };
        let (mut owned, mut daemons): (Vec<_>, Vec<_>) = members.into_iter().partition(stayed);
        if !daemons.is_empty() {
            let mut held = workbay_preview::listening();
            held.retain(|it| self.ports.contains(&it.address.port()));
            let all = || owned.iter().chain(&daemons);
            let holders = all().filter(|it| {
                condemned.contains(&it.identity)
                    || held.iter().any(|held| held.pid == it.identity.pid)
            });
            let mut linked: Vec<_> = holders.map(|it| (it.identity.pid, it.parent)).collect();
            // A holder's supervisor would start it again, so its whole line goes.
            while let Some((pid, parent)) = linked.pop() {
                let is_kin = |it: &mut Member| {
                    [Some(pid), parent].contains(&Some(it.identity.pid)) || it.parent == Some(pid)
                };
                for member in daemons.extract_if(.., is_kin) {
                    linked.push((member.identity.pid, member.parent));
                    condemned.push(member.identity.clone());
                    owned.push(member);
                }
            }
        }
        (owned, daemons)
    }
}
