//! The sidecar's side of a keeper: starts it, and hears how its script ended.

use std::{
    io,
    os::{fd::OwnedFd, unix::net::UnixStream as StdUnixStream},
    process::Stdio,
    sync::Arc,
};

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    net::{
        UnixStream,
        unix::{OwnedReadHalf, OwnedWriteHalf},
    },
    process::{Child, Command},
    task::JoinSet,
};
use workbay_protocol::SparedProcess;

use super::{Tree, keeper::Report, line::Line, out_of_memory, survivors};
use crate::{Console, Ending, Job, KEEPER_ARGUMENT, Territory, own_program::own_program};

/// A running script. Dropping it stops the script.
pub struct Process {
    pid: u32,
    keeper: Child,
    tree: Tree,
    territory: Territory,
    reports: Lines<BufReader<OwnedReadHalf>>,
    keep_going: Option<OwnedWriteHalf>,
    /// The keeper's last word.
    spared: Option<Vec<SparedProcess>>,
    memory: out_of_memory::Watch,
    line: Arc<Line>,
    _pumps: JoinSet<()>,
}

impl Process {
    pub async fn spawn(job: &Job, console: Arc<Console>) -> io::Result<Self> {
        let (line, _pumps, theirs) = Line::open(console, job.terminal)?;
        let (control, keepers_control) = StdUnixStream::pair()?;
        let keeper = Command::new(own_program()?)
            .arg0("workbay")
            .arg(KEEPER_ARGUMENT)
            .stdin(OwnedFd::from(keepers_control))
            .stdout(theirs)
            .stderr(Stdio::null())
            .spawn()?;
        let memory = out_of_memory::Watch::begin();

        control.set_nonblocking(true)?;
        let (reports, mut keep_going) = UnixStream::from_std(control)?.into_split();
        keep_going.write_all((serde_json::to_string(job)? + "\n").as_bytes()).await?;
        let mut reports = BufReader::new(reports).lines();
        let pid = match next_report(&mut reports).await {
            Some(Report::Started { pid }) => pid,
            Some(Report::NotStarted { message }) => return Err(io::Error::other(message)),
            _ => return Err(io::Error::other("its keeper process exited")),
        };
        let (territory, keep_going) = (job.territory.clone(), Some(keep_going));
        let tree =
            Tree { keeper: keeper.id().unwrap_or_default(), territory: territory.name.clone() };
        Ok(Self {
            pid,
            keeper,
            tree,
            territory,
            reports,
            keep_going,
            spared: None,
            memory,
            line,
            _pumps,
        })
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn tree(&self) -> Tree {
        self.tree.clone()
    }

    /// Begins stopping the script and everything that it started.
    pub fn stop(&mut self) {
        _ = self.keep_going.take().map(|socket| socket.try_write(b"\n"));
    }

    /// Waits for the script itself to exit, and takes in what it printed. Safe to cancel.
    pub async fn exited(&mut self) -> Ending {
        self.hear().await.unwrap_or(Ending { signal: Some(libc::SIGKILL), ..Ending::default() })
    }

    /// Waits for the last descendant too, and returns the ones that a stop left. Safe to cancel.
    pub async fn gone(&mut self) -> Vec<SparedProcess> {
        while self.spared.is_none() {
            self.hear().await;
        }
        _ = self.keeper.wait().await;
        self.spared.clone().unwrap_or_default()
    }

    async fn hear(&mut self) -> Option<Ending> {
        let report = next_report(&mut self.reports).await;
        self.line.drain();
        self.spared = Some(match report {
            Some(Report::Exited(ending)) => return Some(ending),
            Some(Report::Spared(spared)) => spared,
            // The keeper was killed. It has not been reaped, so its id is not yet another's.
            _ => tokio::task::block_in_place(|| {
                survivors::stop(&self.territory, |_| self.tree.by_mark())
            }),
        });
        None
    }

    /// For a script that had a process killed.
    pub fn ran_out_of_memory(&self, ending: &Ending) -> bool {
        self.memory.explains(ending)
    }
}

async fn next_report(reports: &mut Lines<BufReader<OwnedReadHalf>>) -> Option<Report> {
    serde_json::from_str(&reports.next_line().await.ok()??).ok()
}
