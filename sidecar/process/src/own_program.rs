use std::{io, path::PathBuf};

/// This program's file. On Linux the path keeps working after an upgrade has removed the file.
pub(crate) fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok(format!("/proc/{}/exe", std::process::id()).into())
    } else {
        std::env::current_exe()
    }
}

/// The shell command that becomes this program, as the helper that `argument` names.
pub fn helper_command(argument: &str) -> io::Result<String> {
    Ok(format!("exec '{}' {argument}", own_program()?.to_string_lossy().replace('\'', r"'\''")))
}

/// Whoever started this process may be waiting for the other end of one of them to close.
/// Call it before opening anything.
pub fn close_inherited_files() {
    portable_pty::unix::close_random_fds();
}
