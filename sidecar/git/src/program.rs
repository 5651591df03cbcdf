//! Starts the git program, with the user's environment and within the repository's trust.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    io::{Read, Seek, Write},
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Instant,
};

use workbay_protocol::{Error, ErrorKind, IoContext, Result};

use crate::guard;

/// The user's git, and how far it may go in one repository.
#[derive(Clone)]
pub struct Git {
    program: PathBuf,
    env: Arc<BTreeMap<String, String>>,
    pub(crate) trusted: bool,
}

/// Git in one folder. What must be held off there can depend on the folder, through `includeIf`.
pub struct Session {
    pub(crate) git: Git,
    pub(crate) dir: PathBuf,
    pub(crate) config: Vec<(String, String)>,
}

pub(crate) struct Output {
    pub success: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Git {
    pub fn find(env: Arc<BTreeMap<String, String>>, trusted: bool) -> Result<Self> {
        let program = which::which_in("git", env.get("PATH"), "/").map_err(|_| {
            let path = env.get("PATH").map_or("", String::as_str);
            let message = format!("git is not on the PATH of your login shell ({path}).");
            let hint =
                "Install git 2.31 or later, or add its folder to PATH in your shell's profile.";
            Error::new(ErrorKind::GitMissing, message, hint)
        })?;
        Ok(Self { program, env, trusted })
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn at(&self, dir: &Path) -> Result<Session> {
        let config = vec![("checkout.workers".to_owned(), "0".to_owned())];
        let mut session = Session { git: self.clone(), dir: dir.to_owned(), config };
        if !self.trusted {
            let overrides = guard::overrides(&session.list_config()?);
            session.config.extend(overrides);
        }
        Ok(session)
    }
}

impl Session {
    fn command(&self) -> Command {
        let mut command = Command::new(&self.git.program);
        command.current_dir(&self.dir).env_clear().envs(self.git.env.iter());
        command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0");
        if !self.git.trusted {
            command.envs(guard::ENVIRONMENT);
        }
        // Not `-c`, which splits at the first `=`, and a filter's name may hold one.
        let inherited = self.git.env.get("GIT_CONFIG_COUNT").and_then(|n| n.parse().ok());
        let first: usize = inherited.unwrap_or(0);
        for (index, (key, value)) in (first..).zip(&self.config) {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        command.env("GIT_CONFIG_COUNT", (first + self.config.len()).to_string());
        command
    }

    pub(crate) fn output<A: AsRef<OsStr>>(&self, args: &[A], input: &[u8]) -> Result<Output> {
        let started = Instant::now();
        let run = || -> std::io::Result<Output> {
            // Files, not pipes: a hook's background child would hold a pipe open.
            let (mut stdin, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
            stdin.write_all(input)?;
            stdin.rewind()?;
            let output =
                self.command().args(args).stdin(stdin).stderr(stderr.try_clone()?).output()?;
            let mut complaint = Vec::new();
            stderr.rewind()?;
            stderr.take(1 << 20).read_to_end(&mut complaint)?;
            let stderr = last_lines(&String::from_utf8_lossy(&complaint));
            Ok(Output { success: output.status.success(), stdout: output.stdout, stderr })
        };
        let output = run().context("run git in", &self.dir)?;
        let args: Vec<_> = args.iter().map(AsRef::as_ref).take(8).collect();
        tracing::debug!(?args, dir = ?self.dir, elapsed = ?started.elapsed(), output.success, "git");
        Ok(output)
    }

    pub(crate) fn bytes<A: AsRef<OsStr>>(&self, args: &[A], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(args, input)?;
        if output.success { Ok(output.stdout) } else { Err(failure(args, &output)) }
    }

    pub(crate) fn pipe(&self, args: &[&str], input: &str) -> Result<String> {
        let stdout = self.bytes(args, input.as_bytes())?;
        Ok(String::from_utf8_lossy(&stdout).trim_end_matches('\n').to_owned())
    }

    pub(crate) fn run(&self, args: &[&str]) -> Result<String> {
        self.pipe(args, "")
    }

    /// For commands that answer "no" by failing.
    pub(crate) fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.output(args, b"")?;
        Ok(output.success.then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned()))
    }
}

fn failure<A: AsRef<OsStr>>(args: &[A], output: &Output) -> Error {
    let verb = args.iter().map(|arg| arg.as_ref().to_string_lossy()).find(|a| !a.starts_with('-'));
    let message = format!("git {} failed: {}", verb.unwrap_or_default(), output.stderr);
    Error::new(ErrorKind::Git, message, "Fix what git reports, then try again.")
}

fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text.trim().lines().collect();
    lines[lines.len().saturating_sub(10)..].join("\n")
}
