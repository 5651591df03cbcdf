//! The sidecar's life apart from the client that starts it.

use std::{
    io,
    os::windows::{io::AsRawHandle, process::CommandExt},
    process::{Child, Command},
};

use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW},
};

/// A child gets every handle that can be inherited, and whoever reads ours waits for it to close.
fn keep_standard_handles() {
    for handle in
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
    {
        // SAFETY: a handle that is not open only makes it fail.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// With a hidden console, or each git would open a window. Outside the client's job, if that allows it.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    keep_standard_handles();
    let free = command.creation_flags(CREATE_NO_WINDOW | CREATE_BREAKAWAY_FROM_JOB).spawn();
    free.or_else(|_| command.creation_flags(CREATE_NO_WINDOW).spawn())
}

/// From here on, whatever the sidecar starts ends with it.
pub fn detach() {
    keep_standard_handles();
    if let Ok(job) = super::JobObject::new(None)
        && job.join().is_ok()
    {
        std::mem::forget(job);
    }
}

/// They are in our job. The next sidecar recovers what they were a step of.
pub fn end_own_programs() {
    std::process::exit(0);
}

/// Windows does so by itself.
pub fn give_back_memory() {}
