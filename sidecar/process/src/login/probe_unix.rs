//! Asks a login shell for its environment.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group, setsid};
use tokio::{io::AsyncReadExt, process::Command};

use super::{ANSWER, ARGUMENT, Manner, rc_files};
use crate::{Environment, own_program::own_program, script_shell, unix::family::Founders};

const DEADLINE: Duration = Duration::from_secs(30);
const PROGRAM: &str = "WORKBAY_PROBE_PROGRAM";

/// What rc files look at before they start tmux, screen or Zellij.
const MULTIPLEXERS: [&str; 3] = ["TMUX", "STY", "ZELLIJ"];

const FOR_WANT_OF_A_TERMINAL: [&str; 4] =
    ["job control", "terminal process group", "access to tty", "logout"];
const MAX_SAID_BYTES: usize = 600;

pub(super) fn shell(inherited: &Environment) -> Result<PathBuf, String> {
    match inherited.get("SHELL").map(Path::new).filter(|shell| shell.is_file()) {
        Some(shell) => Ok(shell.to_owned()),
        None => script_shell(inherited).map_err(|error| error.message),
    }
}

/// Also returns the last of what the shell wrote to its standard error.
pub(super) async fn capture(
    inherited: &Environment,
    manner: Manner,
) -> (Result<Environment, String>, String) {
    let mut said = Vec::new();
    let env = async {
        let shell = shell(inherited)?;
        let answer = ask(&shell, inherited, manner, &mut said).await;
        let mut env = answer.map_err(|error| format!("{}: {error}", shell.display()))?;
        env.retain(|name, _| !MULTIPLEXERS.contains(&name.as_str()) && name != "TERM");
        Ok(env)
    };
    let (env, said) = (env.await, String::from_utf8_lossy(&said));
    let is_news = |line: &&str| {
        !line.is_empty() && !FOR_WANT_OF_A_TERMINAL.iter().any(|it| line.contains(it))
    };
    (env, said.lines().filter(is_news).collect::<Vec<_>>().join(" / "))
}

async fn ask(
    shell: &Path,
    inherited: &Environment,
    manner: Manner,
    said: &mut Vec<u8>,
) -> io::Result<Environment> {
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
    // An editor that was started from the desktop has no `TERM`.
    command
        .env_clear()
        .env("TERM", "xterm-256color")
        .envs(inherited)
        .env(PROGRAM, own_program()?)
        .env(ANSWER, answer.path());
    // Many rc files look for this before they start tmux or ask a question.
    command.env("VSCODE_RESOLVING_ENVIRONMENT", "1");
    if manner != Manner::Interactive {
        command.envs(MULTIPLEXERS.map(|name| (name, "/dev/null,0,0")));
    }
    command.current_dir(std::env::home_dir().filter(|home| home.is_dir()).unwrap_or("/".into()));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    // SAFETY: `setsid` is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };

    let mut shell = command.spawn()?;
    let _session = shell.id().map(Session);
    let mut errors = shell.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let listen = async {
        while errors.read_buf(said).await.is_ok_and(|count| count > 0) {
            said.drain(..said.len().saturating_sub(MAX_SAID_BYTES));
        }
        std::future::pending().await
    };
    let status = tokio::select! {
        biased;
        () = tokio::time::sleep(DEADLINE) => {
            return Err(io::Error::other(format!("it took more than {} seconds to start", DEADLINE.as_secs())));
        }
        never = listen => never,
        status = shell.wait() => status?,
    };
    serde_json::from_slice(&fs::read(answer.path())?)
        .map_err(|_| io::Error::other(format!("it ended with {status} before running a command")))
}

/// Kills the shell if it is given up on, and its rc files' background jobs in any case. An agent
/// that the environment points to, such as ssh-agent, has left the session.
struct Session(u32);

impl Drop for Session {
    fn drop(&mut self) {
        _ = Pid::from_raw(self.0 as i32).map(|leader| kill_process_group(leader, Signal::KILL));
        let jobs = Founders { session: Some(self.0), ..Founders::default() }
            .family()
            .into_iter()
            .filter(|member| member.in_session);
        jobs.for_each(|job| job.signal(Signal::KILL));
    }
}
