use std::{
    path::{Path, PathBuf},
    process::Command,
};

use workbay_protocol::{Error, ErrorKind, Result};

use crate::Environment;

/// Holds the script, as Git Bash and PowerShell each split a command line in their own way.
pub(super) const SCRIPT: &str = "WORKBAY_SCRIPT";

/// Git Bash, else PowerShell. Never the `bash` on PATH, which may be WSL's launcher.
pub fn script_shell(env: &Environment) -> Result<PathBuf> {
    let on_path = |name| which::which_in(name, env.get("PATH"), "/").ok();
    let under = |variable, rest| env.get(variable).map(|folder| Path::new(folder).join(rest));
    let git = on_path("git").unwrap_or_default();
    let usual = [under("PROGRAMFILES", "Git"), under("LOCALAPPDATA", r"Programs\Git")];
    // Scoop puts only a shim on PATH.
    let behind_a_shim = std::iter::once_with(|| {
        let printed = Command::new(&git).arg("--exec-path").output().ok()?.stdout;
        Path::new(String::from_utf8_lossy(&printed).trim()).ancestors().nth(3).map(Path::to_owned)
    });
    let beside_git = git.ancestors().skip(2).take(2).map(Path::to_owned);
    let tops = beside_git.chain(usual.into_iter().chain(behind_a_shim).flatten());
    let built_in = under("SYSTEMROOT", r"System32\WindowsPowerShell\v1.0\powershell.exe");
    let mut shells =
        tops.map(|top| top.join(r"bin\bash.exe")).chain(on_path("pwsh")).chain(built_in);
    shells.find(|shell| shell.is_file()).ok_or_else(|| {
        let message = "Scripts run in Git Bash or PowerShell, and neither is installed.";
        Error::new(ErrorKind::NotFound, message, "Install Git for Windows.")
    })
}

fn is_bash(shell: &Path) -> bool {
    shell.ends_with("bash.exe")
}

pub(super) fn arguments(shell: &Path) -> Vec<String> {
    if is_bash(shell) {
        return vec!["-c".to_owned(), format!("eval \"${SCRIPT}\"")];
    }
    // A failed cmdlet or a missing command sets only `$?`, which Invoke-Expression resets.
    let script = format!(
        "Invoke-Expression ($env:{SCRIPT} + [char]10 + 'if ($?) {{ exit 0 }}'); \
         if ($LASTEXITCODE) {{ exit $LASTEXITCODE }}; exit 1"
    );
    ["-NoLogo", "-NoProfile", "-ExecutionPolicy", "Bypass", "-Command", &script]
        .map(str::to_owned)
        .into()
}

/// The command for `shell` that runs a program, with these very arguments.
pub fn program_command(shell: &Path, words: &[String]) -> String {
    let (call, quote) = if is_bash(shell) { ("exec", r"'\''") } else { ("&", "''") };
    words
        .iter()
        .fold(call.to_owned(), |line, word| format!("{line} '{}'", word.replace('\'', quote)))
}
