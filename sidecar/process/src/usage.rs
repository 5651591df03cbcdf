//! Looks at processes, when somebody asks.

use std::{
    collections::HashMap,
    path::Path,
    time::{Duration, Instant},
};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::{Identity, Tree};

const CPU_SAMPLE: Duration = Duration::from_millis(250);

pub struct Usage {
    pub processes: u32,
    pub memory_bytes: u64,
    /// Of one core.
    pub cpu_percent: u32,
}

/// Without `pids`, every process.
pub(crate) fn look_at<T>(
    pids: Option<&[u32]>,
    details: ProcessRefreshKind,
    read: impl FnMut(&sysinfo::Process) -> T,
) -> Vec<T> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let pids: Option<Vec<_>> = pids.map(|pids| pids.iter().copied().map(Pid::from_u32).collect());
    let which = pids.as_deref().map_or(ProcessesToUpdate::All, ProcessesToUpdate::Some);
    system.refresh_processes_specifics(which, true, details.without_tasks());
    system.processes().values().map(read).collect()
}

/// Blocks for a quarter of a second.
pub fn measure(trees: &[Tree]) -> Vec<Usage> {
    let members: Vec<_> = trees.iter().map(Tree::pids).collect();
    let sample = || -> HashMap<_, _> {
        let details = ProcessRefreshKind::nothing().with_cpu().with_memory();
        let read =
            |it: &sysinfo::Process| (it.pid().as_u32(), (it.accumulated_cpu_time(), it.memory()));
        look_at(Some(&members.concat()), details, read).into_iter().collect()
    };
    let (began, before) = (Instant::now(), sample());
    std::thread::sleep(if before.is_empty() { Duration::ZERO } else { CPU_SAMPLE });
    let (elapsed, after) = (began.elapsed().as_millis().max(1) as u64, sample());
    let usage = |pids: &Vec<u32>| {
        let both: Vec<_> =
            pids.iter().filter_map(|pid| before.get(pid).zip(after.get(pid))).collect();
        let busy: u64 = both.iter().map(|(then, now)| now.0.saturating_sub(then.0)).sum();
        Usage {
            processes: both.len() as u32,
            memory_bytes: both.iter().map(|(_, now)| now.1).sum(),
            cpu_percent: (busy * 100 / elapsed) as u32,
        }
    };
    members.iter().map(usage).collect()
}

pub fn identify(tree: &Tree) -> Vec<Identity> {
    look_at(Some(&tree.pids()), ProcessRefreshKind::nothing(), Identity::of)
}

/// The processes whose current folder or program is in `folder`.
pub fn inside(folder: &Path) -> Vec<Identity> {
    let details =
        ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always).with_exe(UpdateKind::Always);
    let found = look_at(None, details, |it| {
        [it.cwd(), it.exe()]
            .into_iter()
            .flatten()
            .any(|path| path.starts_with(folder))
            .then(|| Identity::of(it))
    });
    found.into_iter().flatten().collect()
}
