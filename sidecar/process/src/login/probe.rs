//! Asks an interactive login shell for its environment.

use std::{fs, io, path::Path, process::Stdio, time::Duration};

use rustix::process::{Pid, Signal, kill_process_group, setsid};
use tokio::process::Command;

use super::inherited;
use crate::{Environment, own_program::own_program, script_shell};

/// The first argument that makes the program [`write_environment`].
pub const ARGUMENT: &str = "__environment";

const DEADLINE: Duration = Duration::from_secs(10);
const PROGRAM: &str = "WORKBAY_PROBE_PROGRAM";
const ANSWER: &str = "WORKBAY_PROBE_ANSWER";

/// The answer goes to a file, since rc files print banners and leave daemons holding pipes.
pub fn write_environment() -> io::Result<()> {
    let file = std::env::var_os(ANSWER).ok_or(io::ErrorKind::NotFound)?;
    fs::write(file, serde_json::to_vec(&inherited::environment())?)
}

pub(super) async fn capture(inherited: &Environment) -> Result<Environment, String> {
    let shell = match inherited.get("SHELL").map(Path::new).filter(|shell| shell.is_file()) {
        Some(shell) => shell.to_owned(),
        None => script_shell(inherited).map_err(|error| error.message)?,
    };
    ask(&shell, inherited).await.map_err(|error| format!("{}: {error}", shell.display()))
}

async fn ask(shell: &Path, inherited: &Environment) -> io::Result<Environment> {
    let answer = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(shell);
    if shell.ends_with("tcsh") || shell.ends_with("csh") {
        // They refuse `-l` beside other flags; a dash before the name means the same.
        command.arg0("-csh");
    } else {
        command.arg("-l");
    }
    command.args(["-i", "-c", &format!("exec \"${PROGRAM}\" {ARGUMENT}")]);
    command.env_clear().envs(inherited).env(PROGRAM, own_program()?).env(ANSWER, answer.path());
    // Many rc files look for this before they start tmux or ask a question.
    command.env("VSCODE_RESOLVING_ENVIRONMENT", "1");
    command.current_dir(std::env::home_dir().filter(|home| home.is_dir()).unwrap_or("/".into()));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: `setsid` is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };

    let mut shell = Probe(command.spawn()?);
    tokio::time::timeout(DEADLINE, shell.0.wait()).await.map_err(|_| {
        io::Error::other(format!("it took more than {} seconds to start", DEADLINE.as_secs()))
    })??;
    serde_json::from_slice(&fs::read(answer.path())?)
        .map_err(|_| io::Error::other("it exited before running a command"))
}

/// A shell that is given up on, at the deadline or when the sidecar exits, is killed with its group.
struct Probe(tokio::process::Child);

impl Drop for Probe {
    fn drop(&mut self) {
        if let Some(pid) = self.0.id().and_then(|id| Pid::from_raw(id as i32)) {
            _ = kill_process_group(pid, Signal::KILL);
        }
    }
}
