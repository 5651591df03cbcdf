//! The sidecar's side of a keeper: starts it, carries its terminal, and hears how it ended.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::{
        fd::{BorrowedFd, OwnedFd},
        unix::net::UnixStream as StdUnixStream,
    },
    process::Stdio,
    sync::Arc,
};

use portable_pty::{MasterPty, PtySize, native_pty_system};
use rustix::fs::{Mode, OFlags};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Interest, Lines, unix::AsyncFd},
    net::{
        UnixStream,
        unix::{OwnedReadHalf, OwnedWriteHalf},
    },
    process::{Child, Command},
    task::JoinSet,
};
use workbay_protocol::{SparedProcess, TerminalSize};

use crate::{
    Console, Job, PortFinder,
    keeper::{self, Report},
    own_program::own_program,
    tree,
};

/// More than a terminal or a pipe buffers, and a bound in case a leftover process floods it.
const MAX_DRAIN_BYTES: usize = 1 << 20;

/// A running script. Dropping it stops the script.
pub struct Process {
    pid: u32,
    keeper: Child,
    keeper_pid: u32,
    reports: Lines<BufReader<OwnedReadHalf>>,
    keep_going: Option<OwnedWriteHalf>,
    line: Arc<Line>,
    _pumps: JoinSet<()>,
}

#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub code: Option<i32>,
    pub signal: Option<i32>,
    /// Some of the script's descendants are still running.
    pub leftovers: bool,
}

/// The sidecar's end of the script's terminal or pipe.
struct Line {
    fd: AsyncFd<File>,
    console: Arc<Console>,
    /// Keeps chunks in order between the pump and a drain.
    reading: std::sync::Mutex<()>,
    is_terminal: bool,
}

impl Process {
    pub async fn spawn(job: &Job, console: Arc<Console>) -> io::Result<Self> {
        let (master, ours, theirs) = open_line(job.terminal.then(|| console.size()))?;
        rustix::io::ioctl_fionbio(&ours, true)?;
        let (control, keepers_control) = StdUnixStream::pair()?;
        let keeper = Command::new(own_program()?)
            .arg0("workbay")
            .arg(keeper::ARGUMENT)
            .stdin(OwnedFd::from(keepers_control))
            .stdout(theirs)
            .stderr(Stdio::null())
            .spawn()?;

        control.set_nonblocking(true)?;
        let (reports, mut keep_going) = UnixStream::from_std(control)?.into_split();
        keep_going.write_all((serde_json::to_string(job)? + "\n").as_bytes()).await?;
        let mut reports = BufReader::new(reports).lines();
        let pid = match next_report(&mut reports).await {
            Some(Report::Started { pid }) => pid,
            Some(Report::NotStarted { message }) => return Err(io::Error::other(message)),
            _ => return Err(io::Error::other("its keeper process exited")),
        };

        // SAFETY: the file owns its descriptor, and is never swapped for another.
        let fd = unsafe { AsyncFd::register(File::from(ours)) }?;
        let line = Arc::new(Line { fd, console, reading: ().into(), is_terminal: job.terminal });
        let mut pumps = JoinSet::new();
        pumps.spawn(Arc::clone(&line).pump_output());
        if let Some(master) = master {
            pumps.spawn(Arc::clone(&line).pump_input());
            pumps.spawn(follow_size(master, line.console.sizes()));
        }
        let (keeper_pid, keep_going) = (keeper.id().unwrap_or_default(), Some(keep_going));
        Ok(Self { pid, keeper, keeper_pid, reports, keep_going, line, _pumps: pumps })
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Begins stopping the script and everything that it started.
    pub fn stop(&mut self) {
        _ = self.keep_going.take().map(|socket| socket.try_write(b"\n"));
    }

    /// Waits for the script itself to exit, and takes in what it printed. Safe to cancel.
    pub async fn exited(&mut self) -> Ending {
        let ending = match next_report(&mut self.reports).await {
            Some(Report::Exited { code, signal, leftovers }) => Ending { code, signal, leftovers },
            // The keeper was killed, or gave up on the script.
            _ => {
                self.kill_session();
                Ending { code: None, signal: Some(libc::SIGKILL), leftovers: false }
            }
        };
        self.line.drain();
        ending
    }

    /// Waits for the last descendant too, and returns the ones that a stop left. Safe to cancel.
    pub async fn gone(&mut self) -> Vec<SparedProcess> {
        let report = next_report(&mut self.reports).await;
        self.line.drain();
        match report {
            Some(Report::Spared(spared)) => spared,
            _ => {
                _ = self.keeper.wait().await;
                Vec::new()
            }
        }
    }

    /// The keeper has not been reaped, so its id cannot yet be another process's.
    fn kill_session(&self) {
        for member in tree::members(self.keeper_pid) {
            member.signal(rustix::process::Signal::KILL);
        }
    }

    pub fn port_finder(&self) -> PortFinder {
        PortFinder::new(self.keeper_pid)
    }
}

async fn next_report(reports: &mut Lines<BufReader<OwnedReadHalf>>) -> Option<Report> {
    serde_json::from_str(&reports.next_line().await.ok()??).ok()
}

type Master = Box<dyn MasterPty + Send>;

fn pty_size(size: TerminalSize) -> PtySize {
    PtySize { rows: size.rows, cols: size.cols, ..PtySize::default() }
}

/// A terminal of the given size, or else a pipe: the master, our end, and the script's end.
fn open_line(size: Option<TerminalSize>) -> io::Result<(Option<Master>, OwnedFd, OwnedFd)> {
    let Some(size) = size else {
        let (reader, writer) = io::pipe()?;
        return Ok((None, reader.into(), writer.into()));
    };
    let pair = native_pty_system().openpty(pty_size(size)).map_err(io::Error::other)?;
    let ends = pair.master.as_raw_fd().zip(pair.master.tty_name());
    let (master_fd, name) = ends.ok_or_else(|| io::Error::other("the terminal has no device"))?;
    // SAFETY: `pair` keeps the descriptor open for as long as it is borrowed.
    let ours = unsafe { BorrowedFd::borrow_raw(master_fd) }.try_clone_to_owned()?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok((Some(pair.master), ours, rustix::fs::open(name, flags, Mode::empty())?))
}

async fn follow_size(master: Master, mut sizes: tokio::sync::watch::Receiver<TerminalSize>) {
    loop {
        _ = master.resize(pty_size(*sizes.borrow_and_update()));
        if sizes.changed().await.is_err() {
            return;
        }
    }
}

impl Line {
    fn read_chunk(&self) -> io::Result<usize> {
        let _in_order = self.reading.lock();
        let mut buffer = [0; 16 * 1024];
        let count = self.fd.get_ref().read(&mut buffer)?;
        if self.is_terminal {
            self.console.write(&buffer[..count]);
        } else {
            self.console.write_lines(&buffer[..count]);
        }
        Ok(count)
    }

    /// A terminal ends with an error, and a pipe with an empty read.
    async fn pump_output(self: Arc<Self>) {
        while let Ok(1..) = self.fd.async_io(Interest::READABLE, |_| self.read_chunk()).await {
            tokio::task::coop::consume_budget().await;
        }
    }

    fn drain(&self) {
        let mut total = 0;
        while total < MAX_DRAIN_BYTES
            && let Ok(count @ 1..) = self.read_chunk()
        {
            total += count;
        }
    }

    async fn pump_input(self: Arc<Self>) {
        loop {
            let keys = self.console.typed().await;
            let mut rest = keys.as_slice();
            while !rest.is_empty() {
                match self.fd.async_io(Interest::WRITABLE, |mut file| file.write(rest)).await {
                    Ok(count) => rest = &rest[count..],
                    Err(_) => return,
                }
            }
        }
    }
}
