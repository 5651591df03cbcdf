//! Asks a login shell for its environment.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group, setsid};
use tokio::process::Command;

use super::{inherited, rc_files};
use crate::{Environment, own_program::own_program, script_shell};

/// The first argument that makes the program [`write_environment`].
pub const ARGUMENT: &str = "__environment";

const DEADLINE: Duration = Duration::from_secs(30);
const PROGRAM: &str = "WORKBAY_PROBE_PROGRAM";
const ANSWER: &str = "WORKBAY_PROBE_ANSWER";
/// What rc files look at before they start tmux, screen or Zellij.
const MULTIPLEXERS: [&str; 3] = ["TMUX", "STY", "ZELLIJ"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    Interactive,
    /// Not at first, as some rc files leave PATH alone there.
    InsideMultiplexer,
    NotInteractive,
}

/// The answer goes to a file, since rc files print banners and leave daemons holding pipes.
pub fn write_environment() -> io::Result<()> {
    let file = std::env::var_os(ANSWER).ok_or(io::ErrorKind::NotFound)?;
    fs::write(file, serde_json::to_vec(&inherited::environment())?)
}

pub(super) fn shell(inherited: &Environment) -> Result<PathBuf, String> {
    match inherited.get("SHELL").map(Path::new).filter(|shell| shell.is_file()) {
        Some(shell) => Ok(shell.to_owned()),
        None => script_shell(inherited).map_err(|error| error.message),
    }
}

pub(super) async fn capture(
    inherited: &Environment,
    manner: Manner,
) -> Result<Environment, String> {
    let shell = shell(inherited)?;
    let mut env =
        ask(&shell, inherited, manner).await.map_err(|e| format!("{}: {e}", shell.display()))?;
    env.retain(|name, _| !MULTIPLEXERS.contains(&name.as_str()));
    Ok(env)
}

async fn ask(shell: &Path, inherited: &Environment, manner: Manner) -> io::Result<Environment> {
    let (answer, is_interactive) =
        (tempfile::NamedTempFile::new()?, manner != Manner::NotInteractive);
    let mut script = format!("exec \"${PROGRAM}\" {ARGUMENT}");
    let mut command = Command::new(shell);
    if shell.ends_with("tcsh") || shell.ends_with("csh") {
        // They refuse `-l` beside other flags; a dash before the name means the same.
        command.arg0("-csh");
    } else {
        command.arg("-l");
    }
    if is_interactive && shell.ends_with("bash") && rc_files::login_skips_bashrc() {
        script.insert_str(0, ". ~/.bashrc; ");
    }
    command.args(is_interactive.then_some("-i")).args(["-c", &script]);
    command.env_clear().envs(inherited).env(PROGRAM, own_program()?).env(ANSWER, answer.path());
    // Many rc files look for this before they start tmux or ask a question.
    command.env("VSCODE_RESOLVING_ENVIRONMENT", "1");
    if manner != Manner::Interactive {
        command.envs(MULTIPLEXERS.map(|name| (name, "/dev/null,0,0")));
    }
    command.current_dir(std::env::home_dir().filter(|home| home.is_dir()).unwrap_or("/".into()));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: `setsid` is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };

    let mut shell = command.spawn()?;
    let _group = Group(shell.id().and_then(|id| Pid::from_raw(id as i32)));
    tokio::time::timeout(DEADLINE, shell.wait()).await.map_err(|_| {
        io::Error::other(format!("it took more than {} seconds to start", DEADLINE.as_secs()))
    })??;
    serde_json::from_slice(&fs::read(answer.path())?)
        .map_err(|_| io::Error::other("it exited before running a command"))
}

/// Kills the shell if it is given up on, and its rc files' background jobs in any case. An agent
/// that the environment points to, such as ssh-agent, has left the group.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        _ = self.0.map(|leader| kill_process_group(leader, Signal::KILL));
    }
}
