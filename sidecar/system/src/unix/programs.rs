use std::{
    ffi::OsStr,
    io,
    os::unix::process::CommandExt,
    process::{Child, Command},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group};

/// A program, and what it starts.
pub struct Group(pub Child);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        // SAFETY: the call is async-signal-safe.
        unsafe {
            command.pre_exec(|| {
                Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?)
            });
        }
        command.process_group(0).spawn().map(Self)
    }

    pub fn lower_priority(&self) {
        _ = rustix::process::setpriority_pgrp(Some(Pid::from_child(&self.0)), 19);
    }

    pub fn end(mut self) -> io::Result<()> {
        // The first lets git remove its lock files.
        for signal in [Signal::TERM, Signal::KILL] {
            _ = kill_process_group(Pid::from_child(&self.0), signal);
            std::thread::sleep(Duration::from_millis(50));
        }
        self.0.wait().map(drop)
    }
}

/// For a program that is to be looked for on `path`, which it is also given.
pub fn command(program: &OsStr, _path: Option<&String>) -> Command {
    Command::new(program)
}

/// Returns only on failure.
pub fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}
