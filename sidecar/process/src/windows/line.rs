//! The sidecar's end of a script's ConPTY or pipe. Both block, so each has a thread.

use std::{
    io::{self, Read, Write},
    process::{Command, Stdio},
    sync::{Arc, Mutex},
    time::Duration,
};

use portable_pty::{Child, CommandBuilder, MasterPty, native_pty_system};
use tokio::{sync::oneshot, task::JoinSet};

use crate::{
    Console, Environment, Job, KEEPER_ARGUMENT, output::pty_size, own_program::own_program,
};

/// ConPTY starts nothing until this has been answered, viewer or not.
const WHERE_IS_THE_CURSOR: &[u8] = b"\x1b[6n";

pub(super) type Keeper = Box<dyn Child + Send + Sync>;

pub(super) struct Line {
    master: Arc<Mutex<Option<Box<dyn MasterPty + Send>>>>,
    read_to_end: Option<oneshot::Receiver<()>>,
    _pumps: JoinSet<()>,
}

impl Line {
    /// Starts a keeper on it.
    pub fn open(job: &Job, env: &Environment, console: Arc<Console>) -> io::Result<(Self, Keeper)> {
        let (master, mut pumps) = (Arc::new(Mutex::new(None)), JoinSet::new());
        if !job.terminal {
            let (reader, writer) = io::pipe()?;
            let mut command = Command::new(own_program()?);
            command.arg(KEEPER_ARGUMENT).current_dir(&job.cwd).env_clear().envs(env);
            let keeper =
                command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
            let read_to_end = read_on_a_thread(reader, move |bytes| console.write_lines(bytes));
            return Ok((Self { master, read_to_end, _pumps: pumps }, Box::new(keeper)));
        }

        let pair =
            native_pty_system().openpty(pty_size(console.size())).map_err(io::Error::other)?;
        let mut command = CommandBuilder::new(own_program()?);
        command.arg(KEEPER_ARGUMENT);
        command.cwd(&job.cwd);
        command.env_clear();
        env.iter().for_each(|(name, value)| command.env(name, value));
        let reader = pair.master.try_clone_reader().map_err(io::Error::other)?;
        let writer = pair.master.take_writer().map_err(io::Error::other)?;
        pumps.spawn(pump_input(Arc::clone(&console), writer));
        let (shown, mut is_answered) = (Arc::clone(&console), false);
        let read_to_end = read_on_a_thread(reader, move |bytes| {
            let mut windows = bytes.windows(WHERE_IS_THE_CURSOR.len()).take_while(|_| !is_answered);
            let Some(at) = windows.position(|it| it == WHERE_IS_THE_CURSOR) else {
                return shown.write(bytes);
            };
            is_answered = true;
            shown.type_keys(shown.cursor_report().as_bytes());
            shown.write(&[&bytes[..at], &bytes[at + WHERE_IS_THE_CURSOR.len()..]].concat());
        });
        let keeper = pair.slave.spawn_command(command).map_err(io::Error::other)?;
        let master = Arc::new(Mutex::new(Some(pair.master)));
        let resized = Arc::clone(&master);
        pumps.spawn(console.follow_size(move |size| {
            _ = resized.lock().map(|master| master.as_ref().map(|it| it.resize(size)));
        }));
        Ok((Self { master, read_to_end, _pumps: pumps }, keeper))
    }

    /// ConPTY ends its output only when it is closed, which blocks, and ends whatever is on it.
    pub async fn close(&mut self) {
        let master = self.master.lock().ok().and_then(|mut master| master.take());
        tokio::task::spawn_blocking(move || drop(master));
        if let Some(ended) = &mut self.read_to_end {
            _ = tokio::time::timeout(Duration::from_secs(2), ended).await;
        }
        self.read_to_end = None;
    }
}

fn read_on_a_thread(
    mut reader: impl Read + Send + 'static,
    mut take: impl FnMut(&[u8]) + Send + 'static,
) -> Option<oneshot::Receiver<()>> {
    let (end, ended) = oneshot::channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 16 * 1024];
        while let Ok(count @ 1..) = reader.read(&mut buffer) {
            take(&buffer[..count]);
        }
        _ = end.send(());
    });
    Some(ended)
}

async fn pump_input(console: Arc<Console>, mut writer: Box<dyn Write + Send>) {
    loop {
        let keys = console.typed().await;
        let write = tokio::task::spawn_blocking(move || writer.write_all(&keys).map(|()| writer));
        let Ok(Ok(back)) = write.await else { return };
        writer = back;
    }
}
