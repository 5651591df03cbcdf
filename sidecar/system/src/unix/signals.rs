use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Terminated(Signal);
pub struct Resized(Signal);

impl Terminated {
    pub fn listen() -> io::Result<Self> {
        signal(SignalKind::terminate()).map(Self)
    }

    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}

impl Resized {
    pub fn listen() -> io::Result<Self> {
        signal(SignalKind::window_change()).map(Self)
    }

    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}

/// Has the terminal send keys as they are typed, or by the line again.
pub fn pass_keys(_: bool) {}

/// Has Ctrl-C end the process again, after it has been listened for.
pub fn end_on_interrupt() {
    // SAFETY: the default action needs no handler.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
}
