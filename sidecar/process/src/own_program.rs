//! This program's own file, which an upgrade may remove while it runs.

use std::{
    fs::{self, File},
    io::{self, Seek},
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

struct Held {
    path: PathBuf,
    file: File,
    copy: PathBuf,
}

static HELD: OnceLock<Mutex<Held>> = OnceLock::new();

/// Keeps the file open, so that it can be written to `copy` once it is gone.
pub fn hold_own_program(copy: PathBuf) -> io::Result<()> {
    let path = std::env::current_exe()?;
    _ = fs::remove_file(&copy);
    _ = HELD.set(Mutex::new(Held { file: File::open(&path)?, path, copy }));
    Ok(())
}

/// A path that others can start this program by.
pub fn lasting_program() -> io::Result<PathBuf> {
    let Some(held) = HELD.get() else { return std::env::current_exe() };
    let Held { path, file, copy } = &mut *held.lock().unwrap_or_else(PoisonError::into_inner);
    if !path.exists() {
        let mut written = File::create(&copy)?;
        file.rewind().and_then(|()| io::copy(file, &mut written))?;
        written.set_permissions(file.metadata()?.permissions())?;
        written.set_modified(file.metadata()?.modified()?)?;
        path.clone_from(copy);
    }
    Ok(path.clone())
}

/// On Linux it is this very program, also after an upgrade has put another in its place.
pub(crate) fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok(format!("/proc/{}/exe", std::process::id()).into())
    } else {
        lasting_program()
    }
}

/// The command for `shell` that becomes this program, as the helper that `argument` names.
pub fn helper_command(shell: &Path, argument: &str) -> io::Result<String> {
    Ok(crate::program_command(shell, &[own_program()?.display().to_string(), argument.to_owned()]))
}
