//! File operations that the life cycle is built from. None of them follows a link.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use workbay_protocol::{Error, IoContext, Result};

use workbay_system::files as system;
pub(crate) use workbay_system::files::{can_rename, mode, set_mode};

pub(crate) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub(crate) fn create_private_dir(path: &Path) -> Result<()> {
    system::create_private_dir(path).context("create", path)
}

pub(crate) fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).context("create", parent))
}

/// Tells a folder from a later one at the same path.
pub(crate) fn identity(folder: &Path) -> Option<String> {
    folder.metadata().ok().as_ref().map(workbay_system::identity)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Durability {
    /// On the disk before the write returns.
    Synced,
    /// May be lost in a power cut.
    Relaxed,
}

pub(crate) fn write_json(
    path: &Path,
    value: &impl Serialize,
    durability: Durability,
) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(&serde_json::to_vec_pretty(value)?)?;
        if durability == Durability::Synced {
            file.as_file().sync_all()?;
        }
        Ok(file.persist(path).map(drop)?)
    };
    write().context("write", path)
}

/// For one of the user's own files, which keeps its mode and is never left half written.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let create = |name: &Path| fs::File::create_new(name);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    if let Ok(old) = path.metadata() {
        set_mode(file.path(), mode(&old))?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => serde_json::from_slice(&bytes.context("read", path)?).context("read", path),
    }
}

/// Does nothing once `from` has been moved, so that an interrupted step can be repeated.
pub(crate) fn move_if_there(from: &Path, to: &Path) -> Result<()> {
    if !exists(from) {
        return Ok(());
    }
    create_parent(to)?;
    system::rename(from, to).or_else(|error| {
        let is_busy = error.kind() == io::ErrorKind::ResourceBusy;
        let holders = if is_busy { workbay_process::inside(from) } else { Vec::new() };
        let holders: Vec<_> =
            holders.iter().map(|it| format!("{} (pid {})", it.name, it.pid)).collect();
        Err(error).context("move", from).map_err(|error| match holders.is_empty() {
            true if is_busy => {
                Error { hint: "Close what has it open, then try again.".to_owned(), ..error }
            }
            true => error,
            false => Error {
                hint: format!(
                    "It is in use by {}. Close that, then try again.",
                    holders.join(", ")
                ),
                ..error
            },
        })
    })
}

pub(crate) fn remove_tree(path: &Path) -> Result<()> {
    if !exists(path) || fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    // Go's module cache, for one, makes its folders read-only.
    let folders = walkdir::WalkDir::new(path).into_iter().flatten();
    for folder in folders.filter(|entry| entry.file_type().is_dir()) {
        _ = set_mode(folder.path(), 0o700);
    }
    fs::remove_dir_all(path).context("remove", path)
}

/// Copies a file, by reflink where possible, or a link as a link. Says whether it was either.
pub(crate) fn copy_entry(from: &Path, to: &Path) -> Result<bool> {
    let metadata = from.symlink_metadata().context("read", from)?;
    if !metadata.is_file() && !metadata.is_symlink() {
        return Ok(false);
    }
    create_parent(to)?;
    let copied = if metadata.is_symlink() {
        system::copy_link(from, to)
    } else {
        // Build tools go by a file's time.
        reflink_copy::reflink_or_copy(from, to)
            .and_then(|_| system::set_modified(to, metadata.modified()?))
            .and_then(|()| set_mode(to, mode(&metadata)))
    };
    copied.context("copy", from).map(|()| true)
}

/// Whether writing to `relative` under `root` would go through a link or a file.
pub(crate) fn is_obstructed(root: &Path, relative: &Path) -> bool {
    let mut parents = relative.ancestors().skip(1).filter(|p| !p.as_os_str().is_empty());
    parents.any(|parent| root.join(parent).symlink_metadata().is_ok_and(|m| !m.is_dir()))
}

pub(crate) fn size_on_disk(folder: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).map(|it| system::size_on_disk(&it)).sum()
}

pub(crate) fn digest(path: &Path) -> Option<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut fs::File::open(path).ok()?, &mut hasher).ok()?;
    Some(format!("{:x}", hasher.finalize()))
}

pub(crate) fn digest_of(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

/// Two files with the same bytes, or two links with the same target.
pub(crate) fn are_alike(a: &Path, b: &Path) -> bool {
    match (a.symlink_metadata(), b.symlink_metadata()) {
        (Ok(x), Ok(y)) if x.is_file() && y.is_file() && x.len() == y.len() => {
            digest(a).is_some_and(|first| Some(first) == digest(b))
        }
        _ => matches!((fs::read_link(a), fs::read_link(b)), (Ok(x), Ok(y)) if x == y),
    }
}
