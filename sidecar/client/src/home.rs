use std::path::PathBuf;

use workbay_protocol::{Error, ErrorKind, IoContext, Result};
use workbay_system::{Stream, files, socket};

/// The folder that one sidecar owns.
#[derive(Clone, Debug)]
pub struct Home {
    pub dir: PathBuf,
    /// Where workspaces go by default.
    pub workspaces: PathBuf,
    /// Whether `WORKBAY_HOME` named it.
    pub(crate) is_chosen: bool,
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
        files::create_private_dir(&dir.join("logs")).context("create", &dir)?;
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

    /// `None` if no sidecar listens.
    pub(crate) async fn connect(&self) -> Result<Option<Stream>> {
        socket::connect(&self.dir).await.context("reach the sidecar of", &self.dir)
    }
}
