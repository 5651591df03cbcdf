//! The sidecar's life apart from the client that starts it.

use std::{
    io,
    os::windows::{io::AsRawHandle, process::CommandExt},
    process::{Child, Command},
    ptr::null_mut,
};

use windows_sys::Win32::{
    Foundation::{CloseHandle, HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::{
        Console::{STD_OUTPUT_HANDLE, SetStdHandle},
        Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW},
    },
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

pub fn close_output() {
    let output = io::stdout().as_raw_handle();
    // SAFETY: the standard library looks the handle up for each write, and takes null for none.
    unsafe {
        SetStdHandle(STD_OUTPUT_HANDLE, null_mut());
        CloseHandle(output);
    }
}

/// They are in our job. The next sidecar recovers what they were a step of.
pub fn end_own_programs() {
    std::process::exit(0);
}
