use std::path::{Path, PathBuf};

use workbay_protocol::{Error, ErrorKind, Result};

use crate::Environment;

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

/// The command for `shell` that becomes a program, with these very arguments.
pub fn program_command(_shell: &Path, words: &[String]) -> String {
    words
        .iter()
        .fold("exec".to_owned(), |line, word| format!("{line} '{}'", word.replace('\'', r"'\''")))
}
