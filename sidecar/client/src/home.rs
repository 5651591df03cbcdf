use std::{
    fs::DirBuilder,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};
use workbay_protocol::{Error, ErrorKind, IoContext, Result};

/// macOS allows 104 bytes and Linux 108.
const MAX_SOCKET_PATH: usize = 100;

/// The folder that one sidecar owns.
#[derive(Clone, Debug)]
pub struct Home {
    pub dir: PathBuf,
    /// Where workspaces go by default.
    pub workspaces: PathBuf,
    /// Whether `WORKBAY_HOME` named it.
    pub(crate) is_chosen: bool,
}

fn create_private(dir: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir).context("create", dir)
}

impl Home {
    /// Not an XDG folder: editors that come as a snap or Flatpak set those variables for
    /// themselves, and would then not share a sidecar with the shell.
    pub fn locate() -> Result<Self> {
        let chosen = std::env::var_os("WORKBAY_HOME").filter(|dir| !dir.is_empty());
        let user = || {
            let hint = "Set HOME or WORKBAY_HOME.";
            std::env::home_dir().ok_or(Error::new(ErrorKind::Io, "There is no home folder.", hint))
        };
        let dir: PathBuf =
            chosen.as_ref().map_or_else(|| Ok(user()?.join(".workbay")), |dir| Ok(dir.into()))?;
        create_private(&dir.join("logs"))?;
        let dir = dunce::canonicalize(&dir).context("open", &dir)?;
        let workspaces =
            if chosen.is_some() { dir.join("workspaces") } else { user()?.join("workbay") };
        Ok(Self { dir, workspaces, is_chosen: chosen.is_some() })
    }

    /// Its holder is the sidecar.
    pub fn lock(&self) -> PathBuf {
        self.dir.join("sidecar.lock")
    }

    pub fn logs(&self) -> PathBuf {
        self.dir.join("logs")
    }

    /// In a folder that only this user can enter.
    pub fn socket(&self) -> Result<PathBuf> {
        let user = rustix::process::getuid().as_raw();
        let mut socket = self.dir.join("run/sidecar.sock");
        if socket.as_os_str().len() > MAX_SOCKET_PATH {
            let hash = format!("{:x}", Sha256::digest(self.dir.as_os_str().as_encoded_bytes()));
            // Not TMPDIR, which differs from one client to the next.
            socket = format!("/tmp/workbay-{user}/{}.sock", &hash[..24]).into();
        }
        let folder = socket.parent().unwrap_or(&socket);
        create_private(folder)?;
        let metadata = folder.symlink_metadata().context("read", folder)?;
        if metadata.uid() != user || metadata.mode() & 0o077 != 0 {
            let message = format!("{} is not private to you.", folder.display());
            return Err(Error::new(ErrorKind::Sidecar, message, "Remove it, then try again."));
        }
        Ok(socket)
    }
}
