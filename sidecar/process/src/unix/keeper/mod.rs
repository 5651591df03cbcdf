//! The small process that stands between the sidecar and each script.
//!
//! It leads the script's session, so background jobs are not hung up when the script exits. On
//! Linux it adopts orphans, so no descendant gets out of sight. Its standard input is a socket to
//! the sidecar: a [`Job`] comes in, [`Report`]s go out, and one more line or the end of input means
//! Stop, so a sidecar that is killed leaves nothing running either. Its standard output is the
//! script's.

mod spawn;
mod stop;

use std::{
    io::{self, BufRead, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::Duration,
};

use rustix::{
    io::Errno,
    process::{Pid, WaitOptions, wait},
};
use serde::{Deserialize, Serialize};
use workbay_protocol::SparedProcess;

use super::Tree;
use crate::{Ending, Job};

/// The next sidecar does not answer until the last one's scripts are gone.
const GRACE_WITHOUT_SIDECAR: Duration = Duration::from_secs(10);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Report {
    Started {
        pid: u32,
    },
    NotStarted {
        message: String,
    },
    Exited(Ending),
    /// The last one, unless the keeper is killed.
    Spared(Vec<SparedProcess>),
}

struct Keeper {
    job: Job,
    tree: Tree,
    /// The script's shell, which leads its process group.
    leader: Pid,
    /// Held while the leader's exit is being reported, and true from then on.
    leader_reaped: Mutex<bool>,
    sidecar: UnixStream,
}

fn report(mut sidecar: &UnixStream, report: &Report) {
    let line = serde_json::to_string(report).unwrap_or_default() + "\n";
    // With the sidecar gone, there is still a tree to stop.
    _ = sidecar.write_all(line.as_bytes());
}

pub fn keep() -> io::Result<()> {
    let sidecar = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line)?;
    let lock = std::fs::File::open(&job.lock)?;
    lock.lock_shared()?;

    let tree = Tree { keeper: std::process::id(), territory: job.territory.name.clone() };
    let leader = spawn::script(&job, &tree).inspect_err(|error| {
        report(&sidecar, &Report::NotStarted { message: error.to_string() });
    });
    let Ok(leader) = leader else { return Ok(()) };
    report(&sidecar, &Report::Started { pid: leader.as_raw_pid() as u32 });

    let keeper = Arc::new(Keeper { job, tree, leader, leader_reaped: Mutex::new(false), sidecar });
    let stopper = Arc::clone(&keeper);
    thread::spawn(move || {
        let was_asked = io::stdin().read_line(&mut line).is_ok_and(|count| count > 0);
        let limit = if was_asked { Duration::MAX } else { GRACE_WITHOUT_SIDECAR };
        report(
            &stopper.sidecar,
            &Report::Spared(stopper.stop(stopper.job.stop_timeout.min(limit))),
        );
        std::process::exit(0);
    });
    keeper.reap();
    while keeper.has_unadopted_members() {
        thread::sleep(Duration::from_secs(1));
    }
    report(&keeper.sidecar, &Report::Spared(Vec::new()));
    Ok(())
}

impl Keeper {
    /// Only Linux hands orphans to the keeper; elsewhere they have to be looked for.
    fn has_unadopted_members(&self) -> bool {
        !cfg!(target_os = "linux") && !self.tree.pids().is_empty()
    }

    fn leader_reaped(&self) -> std::sync::MutexGuard<'_, bool> {
        self.leader_reaped.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns when there is no child left.
    fn reap(&self) {
        loop {
            match wait(WaitOptions::empty()) {
                Ok(Some((pid, status))) if pid == self.leader => {
                    let mut reaped = self.leader_reaped();
                    let (code, signal) = (status.exit_status(), status.terminating_signal());
                    let leftovers = has_living_children() || self.has_unadopted_members();
                    report(
                        &self.sidecar,
                        &Report::Exited(Ending {
                            code,
                            signal,
                            leftovers,
                            peak_bytes: peak_bytes(),
                        }),
                    );
                    *reaped = true;
                }
                Ok(_) | Err(Errno::INTR) => {}
                Err(_) => return,
            }
        }
    }
}

/// Of the children that have been reaped, and theirs. Linux counts in kilobytes.
fn peak_bytes() -> u64 {
    // SAFETY: all zeros is a valid `rusage`, which the call fills in.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    usage.ru_maxrss as u64 * if cfg!(target_os = "linux") { 1024 } else { 1 }
}

fn has_living_children() -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}
