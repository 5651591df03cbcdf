//! The sidecar's life apart from the client that starts it.

use std::{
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
    // Each of glibc's arenas keeps what its threads once needed, and threads come and go with calls.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets a limit.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Our session's group holds only us, who handle the signal, and our gits.
pub fn end_own_programs() {
    if getsid(None) == Ok(getpid()) {
        _ = kill_current_process_group(Signal::TERM);
    }
}

/// glibc keeps what has been freed, unless it is at the very end of the heap.
pub fn give_back_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
