//! The user's key: in the system's keychain, or in a private file where there is none.

use std::{fs, io::Write, path::Path};

use age::{pq::Identity, secrecy::ExposeSecret};
use sha2::{Digest, Sha256};
use workbay_protocol::{Error, ErrorKind, IoContext, Result};

const SERVICE: &str = "Workbay";
const FILE: &str = "secrets.key";

pub struct Key(pub(crate) Identity);

fn in_keychain(home: &Path) -> keyring::Result<keyring::Entry> {
    keyring::Entry::new(SERVICE, &home.to_string_lossy())
}

impl Key {
    /// `is_in_use` says that something has been encrypted to it, so that a new one would not do.
    pub fn of(home: &Path, is_in_use: bool) -> Result<Self> {
        let file = home.join(FILE);
        let found = match file.exists() {
            true => Ok(fs::read_to_string(&file).context("read", &file)?),
            false => in_keychain(home).and_then(|entry| entry.get_password()),
        };
        let unusable = |cause: String| {
            let hint = format!("Unlock the keychain, or put {} back.", file.display());
            Error::new(
                ErrorKind::Io,
                format!("The key to your secrets cannot be had: {cause}."),
                hint,
            )
        };
        match found {
            Ok(text) => text
                .trim()
                .parse()
                .map(Self)
                .map_err(|cause| unusable(format!("it is damaged ({cause})"))),
            Err(cause) if is_in_use => {
                Err(unusable(format!("there is no {FILE}, and no keychain gives it ({cause})")))
            }
            Err(_) => Self::create(home),
        }
    }

    fn create(home: &Path) -> Result<Self> {
        let identity = Identity::generate();
        let text = identity.to_string();
        if in_keychain(home).and_then(|entry| entry.set_password(text.expose_secret())).is_err() {
            write_privately(&home.join(FILE), text.expose_secret().as_bytes())?;
        }
        Ok(Self(identity))
    }

    /// Takes it out of the keychain, if it is there.
    pub fn forget(home: &Path) {
        _ = in_keychain(home).and_then(|entry| entry.delete_credential());
    }

    /// Tells contents apart, and is of no use for guessing them without the key.
    pub fn fingerprint(&self, bytes: &[u8]) -> String {
        let keyed = Sha256::new_with_prefix(Sha256::digest(bytes))
            .chain_update(self.0.to_string().expose_secret());
        format!("{:x}", keyed.finalize())
    }

    /// What others encrypt to.
    pub fn public(&self) -> String {
        self.0.to_public().to_string()
    }
}

/// With mode 0600, and never half written.
pub fn write_privately(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        std::io::Result::Ok(file.persist(path).map(drop)?)
    };
    write().context("write", path)
}
