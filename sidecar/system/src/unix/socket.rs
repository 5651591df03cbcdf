//! A Unix socket in a folder that only this user can enter.

use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use rustix::process::getuid;
use sha2::{Digest, Sha256};
use tokio::net::{UnixListener, UnixStream};

use crate::Stream;

/// macOS allows 104 bytes and Linux 108.
const MAX_PATH: usize = 100;

pub fn path(home: &Path) -> io::Result<PathBuf> {
    let (user, mut socket) = (getuid().as_raw(), home.join("run/sidecar.sock"));
    if socket.as_os_str().len() > MAX_PATH {
        let hash = format!("{:x}", Sha256::digest(home.as_os_str().as_encoded_bytes()));
        // Not TMPDIR, which differs from one client to the next.
        socket = format!("/tmp/workbay-{user}/{}.sock", &hash[..24]).into();
    }
    let folder = socket.parent().unwrap_or(&socket);
    super::files::create_private_dir(folder)?;
    let metadata = folder.symlink_metadata()?;
    if metadata.uid() != user || metadata.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!("{} is not private to you", folder.display())));
    }
    Ok(socket)
}

/// `None` if no sidecar listens.
pub async fn connect(home: &Path) -> io::Result<Option<Stream>> {
    Ok(connect_at(&path(home)?).await.ok())
}

pub async fn connect_at(socket: &Path) -> io::Result<Stream> {
    Ok(Box::new(UnixStream::connect(socket).await?))
}

pub struct Listener(UnixListener, PathBuf);

impl Listener {
    /// Only the holder of the home's lock may call it, as it removes a stale socket.
    pub fn bind(home: &Path) -> io::Result<Self> {
        let socket = path(home)?;
        _ = fs::remove_file(&socket);
        Ok(Self(UnixListener::bind(&socket)?, socket))
    }

    /// Also returns the client's process id.
    pub async fn accept(&mut self) -> io::Result<(Stream, u32)> {
        let (stream, _) = self.0.accept().await?;
        let peer = stream.peer_cred()?;
        if peer.uid() != getuid().as_raw() {
            return Err(io::Error::other("it is another user's"));
        }
        Ok((Box::new(stream), peer.pid().unwrap_or_default() as u32))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.1);
    }
}
