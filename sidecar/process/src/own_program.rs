use std::{io, path::PathBuf};

/// This program's file. On Linux the path keeps working after an upgrade has removed the file.
pub(crate) fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok(format!("/proc/{}/exe", std::process::id()).into())
    } else {
        std::env::current_exe()
    }
}
