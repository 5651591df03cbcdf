//! Finds the processes that belong to a keeper.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use rustix::process;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

pub(crate) struct Member {
    pub pid: u32,
    pub name: String,
    pub in_session: bool,
    pub cwd: Option<PathBuf>,
}

impl Member {
    fn id(&self) -> Option<process::Pid> {
        process::Pid::from_raw(self.pid as i32)
    }

    pub fn group(&self) -> Option<process::Pid> {
        process::getpgid(Some(self.id()?)).ok()
    }

    pub fn signal(&self, signal: process::Signal) {
        // It may have exited since the scan.
        _ = self.id().map(|pid| process::kill_process(pid, signal));
    }
}

/// The living processes in the keeper's session or descended from one that is, without the keeper.
pub(crate) fn members(keeper: u32) -> Vec<Member> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let bare = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, bare);

    let keeper = Pid::from_u32(keeper);
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    let mut session = HashSet::from([keeper]);
    for (pid, process) in system.processes() {
        children.entry(process.parent().unwrap_or(*pid)).or_default().push(*pid);
        if process.session_id() == Some(keeper) {
            session.insert(*pid);
        }
    }
    let mut found = session.clone();
    let mut unvisited = Vec::from_iter(session.iter().copied());
    while let Some(parent) = unvisited.pop() {
        let below = children.remove(&parent).unwrap_or_default();
        unvisited.extend(below.into_iter().filter(|child| found.insert(*child)));
    }
    found.remove(&keeper);

    let pids = Vec::from_iter(found);
    let with_cwd = bare.with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, with_cwd);
    let living = pids.iter().filter_map(|pid| system.process(*pid));
    living
        .filter(|process| !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead))
        .map(|process| Member {
            pid: process.pid().as_u32(),
            name: process.name().to_string_lossy().into_owned(),
            in_session: session.contains(&process.pid()),
            cwd: process.cwd().map(PathBuf::from),
        })
        .collect()
}
