use std::{io, os::windows::io::AsRawHandle, time::Duration};

use tokio::signal::windows::{CtrlClose, ctrl_close};
use windows_sys::Win32::System::Console::{
    ENABLE_VIRTUAL_TERMINAL_INPUT, GetConsoleMode, SetConsoleMode,
};

pub struct Terminated(CtrlClose);
/// A console tells of its size only among its keys, which are read as text.
pub struct Resized(Option<(u16, u16)>);

impl Terminated {
    pub fn listen() -> io::Result<Self> {
        ctrl_close().map(Self)
    }

    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}

impl Resized {
    pub fn listen() -> io::Result<Self> {
        Ok(Self(crossterm::terminal::size().ok()))
    }

    pub async fn next(&mut self) {
        while crossterm::terminal::size().ok() == self.0 {
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
        self.0 = crossterm::terminal::size().ok();
    }
}

/// Has the console speak in escape sequences, arrow keys included, or stop that.
pub fn pass_keys(is_on: bool) {
    crossterm::ansi_support::supports_ansi();
    let (input, mut mode) = (io::stdin().as_raw_handle(), 0);
    // SAFETY: a handle that is no console only makes them fail.
    unsafe {
        if GetConsoleMode(input, &mut mode) != 0 {
            let wanted = if is_on { ENABLE_VIRTUAL_TERMINAL_INPUT } else { 0 };
            SetConsoleMode(input, mode & !ENABLE_VIRTUAL_TERMINAL_INPUT | wanted);
        }
    }
}

/// Ctrl-C ends the process again by itself, once nothing listens for it.
pub fn end_on_interrupt() {}
