use std::{io, path::PathBuf};

/// This program's file. On Linux the path keeps working after an upgrade has removed the file.
pub(crate) fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok(format!("/proc/{}/exe", std::process::id()).into())
    } else {
        std::env::current_exe()
    }
}

/// The command for `shell` that becomes this program, as the helper that `argument` names.
pub fn helper_command(shell: &std::path::Path, argument: &str) -> io::Result<String> {
    Ok(crate::program_command(shell, &[own_program()?.display().to_string(), argument.to_owned()]))
}
