//! What differs between Unix and Windows, apart from running scripts. Each has the same modules,
//! with the same functions.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use tokio::io::{AsyncRead, AsyncWrite};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Between the folders of `PATH`.
pub const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

/// A connection between a client and the sidecar.
pub type Stream = Box<dyn Duplex>;

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// Tells a file from a later one at the same path, and stays when it is renamed.
pub fn identity(metadata: &std::fs::Metadata) -> String {
    let born = metadata.created().ok().and_then(|it| it.duration_since(std::time::UNIX_EPOCH).ok());
    format!("{}-{}", files::number(metadata), born.unwrap_or_default().as_nanos())
}
