use std::{
    ffi::OsStr,
    io,
    os::windows::io::AsRawHandle,
    process::{Child, Command},
};

use windows_sys::Win32::System::{
    Console::SetConsoleCtrlHandler,
    Threading::{IDLE_PRIORITY_CLASS, SetPriorityClass},
};

use super::JobObject;

/// A program, and what it starts.
pub struct Group(pub Child, JobObject);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let (job, child) = (JobObject::new(None)?, command.spawn()?);
        // SAFETY: `child` keeps it open. It fails if the program has ended already.
        _ = unsafe { job.add(child.as_raw_handle()) };
        Ok(Self(child, job))
    }

    pub fn lower_priority(&self) {
        // SAFETY: the child keeps its handle open.
        unsafe { SetPriorityClass(self.0.as_raw_handle(), IDLE_PRIORITY_CLASS) };
    }

    pub fn end(mut self) -> io::Result<()> {
        self.1.terminate();
        self.0.wait().map(drop)
    }
}

/// For a program that is to be looked for on `path`. Windows itself would not find `npm.cmd`.
pub fn command(program: &OsStr, path: Option<&String>) -> Command {
    let found = which::which_in(program, path, std::env::current_dir().unwrap_or_default());
    Command::new(found.unwrap_or_else(|_| program.into()))
}

/// Runs it and exits as it does, leaving Ctrl-C to it. Returns only on failure.
pub fn become_program(command: &mut Command) -> io::Error {
    extern "system" fn leave_it(_: u32) -> i32 {
        1
    }
    // SAFETY: the handler does nothing. The first call undoes an inherited "ignore Ctrl-C".
    unsafe {
        SetConsoleCtrlHandler(None, 0);
        SetConsoleCtrlHandler(Some(leave_it), 1);
    }
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}
