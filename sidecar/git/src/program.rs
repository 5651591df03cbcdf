//! Starts the git program, with the user's environment and within the repository's trust.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs::File,
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use workbay_protocol::{Error, ErrorKind, IoContext, Result};
use workbay_system::programs::Group;

use crate::{Cancellation, guard};

/// The user's git, and how far it may go in one repository.
#[derive(Clone)]
pub struct Git {
    program: PathBuf,
    pub(crate) env: Arc<BTreeMap<String, String>>,
    pub(crate) trusted: bool,
    is_offline: bool,
    lock: Option<PathBuf>,
    cancellation: Cancellation,
}

/// Git in one folder. What must be held off there can depend on the folder, through `includeIf`.
#[derive(Clone)]
pub struct Session {
    pub(crate) git: Git,
    pub(crate) dir: PathBuf,
    pub(crate) config: Vec<(String, String)>,
    /// Variables that say where the repository's parts are, or how to reach them.
    pub(crate) paths: Vec<(&'static str, PathBuf)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    Normal,
    /// Also holds the lock, so that it is waited for after a crash.
    Locked,
    /// On one core, and only when nothing else wants it.
    Background,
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
        Ok(Self {
            program,
            env,
            trusted,
            is_offline: false,
            lock: None,
            cancellation: Default::default(),
        })
    }

    pub fn trusting(self, trusted: bool) -> Self {
        Self { trusted, ..self }
    }

    pub fn is_trusted(&self) -> bool {
        self.trusted
    }

    /// In a partial clone, a file that is missing is then not fetched.
    pub fn offline(self) -> Self {
        Self { is_offline: true, ..self }
    }

    /// Each git holds a shared lock on this empty file, so that whoever comes after a killed caller
    /// can wait for them all.
    pub fn holding(self, lock: PathBuf) -> Self {
        Self { lock: Some(lock), ..self }
    }

    /// It ends a fetch, a checkout or its hook.
    pub fn cancelled_by(self, cancellation: Cancellation) -> Self {
        Self { cancellation, ..self }
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn at(&self, dir: &Path) -> Result<Session> {
        let long_paths = cfg!(windows).then_some(("core.longpaths", "true"));
        let config = long_paths.into_iter().chain([("checkout.workers", "0")]);
        let config = config.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        let mut session =
            Session { git: self.clone(), dir: dir.to_owned(), config, paths: Vec::new() };
        if !self.trusted {
            let overrides = guard::overrides(&session.list_config()?);
            session.config.extend(overrides);
        }
        Ok(session)
    }
}

impl Session {
    pub fn cancellation(&self) -> &Cancellation {
        &self.git.cancellation
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.git.program);
        command.current_dir(&self.dir).env_clear().envs(self.git.env.iter());
        command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0");
        command.envs(self.paths.iter().cloned());
        if !self.git.trusted || self.git.is_offline {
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
        let run = || -> io::Result<Output> {
            // Files, not pipes: a hook's background child would hold a pipe open.
            let stderr = tempfile::tempfile()?;
            let output = self
                .command()
                .args(args)
                .stdin(self.input(input)?)
                .stderr(stderr.try_clone()?)
                .output()?;
            Ok(Output {
                success: output.status.success(),
                stdout: output.stdout,
                stderr: last_lines(stderr)?,
            })
        };
        let output = run().context("run git in", &self.dir)?;
        let args: Vec<_> = args.iter().map(AsRef::as_ref).take(8).collect();
        tracing::debug!(?args, dir = ?self.dir, elapsed = ?started.elapsed(), output.success, "git");
        Ok(output)
    }

    /// Hooks and daemons get no standard input from git, so they do not keep the lock.
    fn input(&self, bytes: &[u8]) -> io::Result<File> {
        if let Some(lock) = self
            .git
            .lock
            .as_ref()
            .filter(|_| bytes.is_empty())
            .and_then(|path| File::open(path).ok())
        {
            _ = lock.try_lock_shared();
            return Ok(lock);
        }
        let mut file = tempfile::tempfile()?;
        file.write_all(bytes)?;
        file.rewind().map(|()| file)
    }

    /// For a command that waits on the network.
    pub(crate) fn output_within(&self, args: &[&str], limit: Duration) -> Result<Output> {
        let began = Instant::now();
        let output = self.output_until(args, Pace::Normal, &|| {
            began.elapsed() >= limit || self.cancellation().has_come()
        })?;
        self.cancellation().check()?;
        let stderr = format!("no answer within {} s", limit.as_secs());
        Ok(output.unwrap_or(Output { success: false, stdout: Vec::new(), stderr }))
    }

    /// For a step of a checkout, which may take long.
    pub(crate) fn cancellable_output(&self, args: &[&str]) -> Result<Output> {
        if !self.cancellation().is_possible() {
            return self.output(args, b"");
        }
        self.output_until(args, Pace::Locked, &|| self.cancellation().has_come())?
            .ok_or_else(Cancellation::error)
    }

    /// Once it is cancelled it is ended, with ssh or whatever else it has started, and gives `None`.
    pub(crate) fn output_until(
        &self,
        args: &[&str],
        pace: Pace,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<Output>> {
        let run = || -> io::Result<Option<Output>> {
            let (mut command, mut stdout, stderr) =
                (self.command(), tempfile::tempfile()?, tempfile::tempfile()?);
            if pace == Pace::Background {
                command.args(["-c", "checkout.workers=1"]);
            }
            command
                .args(args)
                .stdin(if pace == Pace::Locked { self.input(b"")?.into() } else { Stdio::null() })
                .stdout(stdout.try_clone()?)
                .stderr(stderr.try_clone()?);
            let mut group = Group::spawn(&mut command)?;
            if pace == Pace::Background {
                group.lower_priority();
            }
            let began = Instant::now();
            while !is_cancelled() {
                if let Some(status) = group.0.try_wait()? {
                    let mut bytes = Vec::new();
                    stdout.rewind().and_then(|()| stdout.read_to_end(&mut bytes))?;
                    let (success, stderr) = (status.success(), last_lines(stderr)?);
                    return Ok(Some(Output { success, stdout: bytes, stderr }));
                }
                std::thread::sleep(
                    (began.elapsed() / 20)
                        .clamp(Duration::from_micros(500), Duration::from_millis(50)),
                );
            }
            group.end().map(|()| None)
        };
        run().context("run git in", &self.dir)
    }

    pub(crate) fn bytes<A: AsRef<OsStr>>(&self, args: &[A], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(args, input)?;
        if output.success { Ok(output.stdout) } else { Err(self.failure(args, &output)) }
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

    pub(crate) fn failure<A: AsRef<OsStr>>(&self, args: &[A], output: &Output) -> Error {
        let verb =
            args.iter().map(|arg| arg.as_ref().to_string_lossy()).find(|a| !a.starts_with('-'));
        let message = format!("git {} failed: {}", verb.unwrap_or_default(), output.stderr);
        // Git does not always say why a write failed.
        let is_full = output.stderr.contains("No space left on device")
            || fs4::available_space(&self.dir).is_ok_and(|free| free < 1 << 20);
        let hint = match is_full {
            true => Error::DISK_FULL,
            false => "Fix what git reports, then try again.",
        };
        Error::new(ErrorKind::Git, message, hint)
    }
}

fn last_lines(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(1 << 20).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.trim().lines().collect();
    Ok(lines[lines.len().saturating_sub(10)..].join("\n"))
}
