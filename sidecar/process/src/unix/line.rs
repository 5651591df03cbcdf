//! The sidecar's end of a script's terminal or pipe.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::fd::{BorrowedFd, OwnedFd},
    sync::{Arc, Mutex},
    time::Duration,
};

use portable_pty::{MasterPty, native_pty_system};
use rustix::{
    fs::{Mode, OFlags},
    termios::{LocalModes, tcgetattr},
};
use tokio::{
    io::{Interest, unix::AsyncFd},
    task::JoinSet,
};

use crate::{Console, output::pty_size};

/// More than a terminal or a pipe buffers, and a bound in case a leftover process floods it.
const MAX_DRAIN_BYTES: usize = 1 << 20;

pub(super) struct Line {
    fd: AsyncFd<File>,
    console: Arc<Console>,
    /// Keeps chunks in order between the pump and a drain.
    reading: Mutex<()>,
    is_terminal: bool,
}

type Master = Box<dyn MasterPty + Send>;

impl Line {
    /// Also returns the tasks that carry it, and the script's end.
    pub fn open(
        console: Arc<Console>,
        is_terminal: bool,
    ) -> io::Result<(Arc<Self>, JoinSet<()>, OwnedFd)> {
        let (master, ours, theirs) = match is_terminal {
            true => open_terminal(&console)?,
            false => io::pipe().map(|(reader, writer)| (None, reader.into(), writer.into()))?,
        };
        rustix::io::ioctl_fionbio(&ours, true)?;
        // SAFETY: the file owns its descriptor, and is never swapped for another.
        let fd = unsafe { AsyncFd::register(File::from(ours)) }?;
        let line = Arc::new(Self { fd, console, reading: ().into(), is_terminal });
        let mut pumps = JoinSet::new();
        pumps.spawn(Arc::clone(&line).pump_output());
        if let Some(master) = master {
            pumps.spawn(Arc::clone(&line).pump_input());
            pumps.spawn(Arc::clone(&line).pump_answers());
            pumps.spawn(line.console.follow_size(move |size| _ = master.resize(size)));
        }
        Ok((line, pumps, theirs))
    }

    fn read_chunk(&self) -> io::Result<usize> {
        let _in_order = self.reading.lock();
        let mut buffer = [0; 32 * 1024];
        let mut count = self.fd.get_ref().read(&mut buffer)?;
        // A terminal gives a page at a time, and the log is written once for them all.
        while count > 0
            && let Ok(more @ 1..) = self.fd.get_ref().read(&mut buffer[count..])
        {
            count += more;
        }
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

    pub fn drain(&self) {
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

    /// A program that wants an answer stops reading by the line. To any other it would be junk.
    async fn pump_answers(self: Arc<Self>) {
        let is_awaited =
            || tcgetattr(&self.fd).is_ok_and(|it| !it.local_modes.contains(LocalModes::ICANON));
        loop {
            let answers = self.console.answers().await;
            for _ in 0..50 {
                if is_awaited() {
                    self.console.type_keys(answers.as_bytes());
                    break;
                }
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        }
    }
}

/// The master, our end, and the script's end.
fn open_terminal(console: &Console) -> io::Result<(Option<Master>, OwnedFd, OwnedFd)> {
    let pair = native_pty_system().openpty(pty_size(console.size())).map_err(io::Error::other)?;
    let ends = pair.master.as_raw_fd().zip(pair.master.tty_name());
    let (master_fd, name) = ends.ok_or_else(|| io::Error::other("the terminal has no device"))?;
    // SAFETY: `pair` keeps the descriptor open for as long as it is borrowed.
    let ours = unsafe { BorrowedFd::borrow_raw(master_fd) }.try_clone_to_owned()?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok((Some(pair.master), ours, rustix::fs::open(name, flags, Mode::empty())?))
}
