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
    ops::Range,
    os::{fd::AsFd, unix::net::UnixStream},
    path::PathBuf,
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

use crate::{Environment, tree};

/// The first argument that makes the program a keeper.
pub const ARGUMENT: &str = "__keep";

/// The next sidecar does not answer until the last one's scripts are gone.
const GRACE_WITHOUT_SIDECAR: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub shell: PathBuf,
    pub command: String,
    pub cwd: PathBuf,
    pub env: Environment,
    pub terminal: bool,
    pub stop_timeout: Duration,
    /// A daemon that has left this folder and holds none of `ports` is not stopped.
    pub folder: PathBuf,
    pub ports: Range<u16>,
    /// Every keeper holds a shared lock on this file, so that a new sidecar can wait for them all.
    pub lock: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Report {
    Started { pid: u32 },
    NotStarted { message: String },
    Exited { code: Option<i32>, signal: Option<i32>, leftovers: bool },
    Spared(Vec<SparedProcess>),
}

struct Keeper {
    job: Job,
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

pub fn main() -> io::Result<()> {
    let sidecar = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line)?;
    let lock = std::fs::File::open(&job.lock)?;
    lock.lock_shared()?;

    let leader = spawn::script(&job).inspect_err(|error| {
        report(&sidecar, &Report::NotStarted { message: error.to_string() });
    });
    let Ok(leader) = leader else { return Ok(()) };
    report(&sidecar, &Report::Started { pid: leader.as_raw_pid() as u32 });

    let keeper = Arc::new(Keeper { job, leader, leader_reaped: Mutex::new(false), sidecar });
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
    while has_unadopted_members() {
        thread::sleep(Duration::from_secs(1));
    }
    Ok(())
}

/// Only Linux hands orphans to the keeper; elsewhere they have to be looked for.
fn has_unadopted_members() -> bool {
    !cfg!(target_os = "linux") && !tree::members(std::process::id()).is_empty()
}

impl Keeper {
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
                    let leftovers = has_living_children() || has_unadopted_members();
                    report(&self.sidecar, &Report::Exited { code, signal, leftovers });
                    *reaped = true;
                }
                Ok(_) | Err(Errno::INTR) => {}
                Err(_) => return,
            }
        }
    }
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
