use std::{
    io,
    path::{Path, PathBuf},
};

use workbay_protocol::{Error, ErrorKind, Result};

use crate::{Environment, own_program::own_program};

/// The user's shell if it is zsh or bash, which scripts are written for; else the system's.
pub fn script_shell(env: &Environment) -> Result<PathBuf> {
    let system = if cfg!(target_os = "macos") { "zsh" } else { "bash" };
    let users = env.get("SHELL").map(Path::new);
    let users = users.filter(|shell| shell.ends_with("zsh") || shell.ends_with("bash"));
    let candidates = [Path::new(system).to_owned(), Path::new("/bin").join(system)];
    let mut candidates = users.map(Path::to_owned).into_iter().chain(candidates);
    candidates.find_map(|shell| which::which_in(shell, env.get("PATH"), "/").ok()).ok_or_else(
        || {
            let message = format!("Scripts run in {system}, which is not installed.");
            Error::new(ErrorKind::NotFound, message, format!("Install {system}."))
        },
    )
}

/// The command for `shell` that becomes this program, as the helper that `argument` names.
pub fn helper_command(_shell: &Path, argument: &str) -> io::Result<String> {
    Ok(format!("exec '{}' {argument}", own_program()?.to_string_lossy().replace('\'', r"'\''")))
}
