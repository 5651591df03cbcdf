//! The sidecar's life apart from the client that starts it.

use std::{
    fs::File,
    io,
    process::{Child, Command},
};

use rustix::process::{Signal, getpid, getsid, kill_current_process_group, setsid};

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// Call it before opening anything. The client may be waiting for an inherited file to close.
pub fn detach() {
    portable_pty::unix::close_random_fds();
    _ = setsid();
}

pub fn close_output() {
    _ = File::create("/dev/null").map(rustix::stdio::dup2_stdout);
}

/// Our session's group holds only us, who handle the signal, and our gits.
pub fn end_own_programs() {
    if getsid(None) == Ok(getpid()) {
        _ = kill_current_process_group(Signal::TERM);
    }
}
