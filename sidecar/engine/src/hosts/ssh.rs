//! The user's own `ssh`, with their config and their known hosts.

use std::{path::Path, process::Stdio, sync::Arc, time::Duration};

use tokio::process::Command;
use workbay_process::Environment;
use workbay_protocol::{Error, ErrorKind, HostGreeting, IoContext, PROTOCOL, Result};

/// No agent, no X11, no terminal and no question. A dead link is given up after half a minute.
const OPTIONS: [&str; 8] = [
    "-a",
    "-x",
    "-T",
    "-oBatchMode=yes",
    "-oRemoteCommand=none",
    "-oConnectTimeout=10",
    "-oServerAliveInterval=10",
    "-oServerAliveCountMax=3",
];
const PATIENCE: Duration = Duration::from_secs(60);
const PATIENCE_WITH_UPLOAD: Duration = Duration::from_secs(600);
pub const HOST_ARGUMENT: &str = "__host";
const PATH: &str = r#"PATH="$HOME/.workbay/bin:$PATH:$HOME/.cargo/bin:$HOME/.local/bin""#;
const UPLOAD: &str = r#"umask 077 && mkdir -p "$HOME/.workbay/bin" && cd "$HOME/.workbay/bin" && cat > new.$$ && chmod 700 new.$$ && ./new.$$ --version && mv new.$$ workbay || { rm -f new.$$; exit 1; }"#;

pub(super) struct Ssh {
    pub name: String,
    pub destination: String,
    pub env: Arc<Environment>,
}

impl Ssh {
    /// `script` is for `sh`, whatever the user's shell is there, and has no `'`.
    fn command(&self, options: &[String], script: &str) -> Command {
        let mut command = Command::new("ssh");
        command.env_clear().envs(self.env.iter()).current_dir("/").kill_on_drop(true);
        command.args(OPTIONS).args(options).args([
            "--",
            &self.destination,
            &format!("sh -c '{script}'"),
        ]);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// It lasts until its standard input is closed.
    pub fn forwarding(&self, forwards: &[String]) -> Command {
        let options: Vec<_> = forwards.iter().map(|it| format!("-L{it}")).collect();
        let mut command = self.command(&options, "echo workbay-ready; exec cat >/dev/null");
        command.stdin(Stdio::piped());
        command
    }

    pub fn git(&self, path: &Path) -> workbay_git::Far {
        let separator = if self.destination.starts_with("ssh://") { "" } else { ":" };
        let url = format!("{}{separator}{}", self.destination, path.display());
        workbay_git::Far { url, ssh: format!("ssh {}", OPTIONS.join(" ")) }
    }

    pub fn failure(&self, said: &str) -> Error {
        let lines: Vec<_> = said.lines().map(str::trim).filter(|it| !it.is_empty()).collect();
        let cause = lines[lines.len().saturating_sub(2)..].join(" ");
        let cause = if cause.is_empty() {
            "the connection has closed"
        } else {
            cause.trim_end_matches('.')
        };
        let hint = format!("Check that `ssh {}` works without asking anything.", self.destination);
        Error::new(
            ErrorKind::Disconnected,
            format!("{} cannot be reached: {cause}.", self.name),
            hint,
        )
    }

    async fn output(&self, mut command: Command, limit: Duration) -> Result<std::process::Output> {
        let output = tokio::time::timeout(limit, command.output()).await;
        let output = output.map_err(|_| self.failure("it does not answer"))?;
        let output =
            output.map_err(|error| self.failure(&format!("ssh cannot be run: {error}")))?;
        match output.status.code() {
            Some(255) | None => Err(self.failure(&String::from_utf8_lossy(&output.stderr))),
            _ => Ok(output),
        }
    }

    /// Starts the host's sidecar. First puts `program` there, if that is asked for or needed.
    pub async fn greet(&self, program: &Path, mut installs: bool) -> Result<HostGreeting> {
        let mut is_fresh = false;
        loop {
            let start = if installs {
                String::new()
            } else {
                format!("{PATH}; exec workbay {HOST_ARGUMENT}")
            };
            let script = format!("echo; echo platform $(uname -sm); {start}");
            let output = self.output(self.command(&[], &script), PATIENCE).await?;
            let (printed, said) =
                (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
            let greeting =
                printed.lines().find_map(|it| serde_json::from_str::<HostGreeting>(it).ok());
            let platform =
                printed.lines().find_map(|it| it.strip_prefix("platform ")).unwrap_or("unknown");
            match greeting {
                Some(greeting) if greeting.protocol == PROTOCOL => return Ok(greeting),
                _ if is_fresh => return Err(self.failure(&said)),
                Some(greeting) if greeting.protocol > PROTOCOL => {
                    let message = format!("{} has a newer Workbay.", self.name);
                    return Err(Error::new(ErrorKind::Sidecar, message, "Upgrade this one."));
                }
                _ if is_this_platform(platform) => {
                    self.upload(program).await?;
                    is_fresh = true;
                }
                _ if installs => {}
                _ => return Err(self.install_by_hand(&format!("it is {platform}"))),
            }
            installs = false;
        }
    }

    async fn upload(&self, program: &Path) -> Result<()> {
        let mut command = self.command(&["-C".to_owned()], UPLOAD);
        command.stdin(std::fs::File::open(program).context("read", program)?);
        let output = self.output(command, PATIENCE_WITH_UPLOAD).await?;
        let said = String::from_utf8_lossy(&output.stderr);
        if output.status.success() { Ok(()) } else { Err(self.install_by_hand(said.trim())) }
    }

    fn install_by_hand(&self, cause: &str) -> Error {
        let message = format!("This machine's Workbay cannot be put on {}: {cause}.", self.name);
        let hint = format!(
            "Install version {} there, as ~/.workbay/bin/workbay or on its PATH: from a release's archive, or with `cargo install --locked --path sidecar/workbay`.",
            env!("CARGO_PKG_VERSION")
        );
        Error::new(ErrorKind::NotFound, message, hint)
    }
}

/// `uname` is what `uname -sm` prints.
fn is_this_platform(uname: &str) -> bool {
    let theirs = uname.to_lowercase().replace("darwin", "macos").replace("arm64", "aarch64");
    theirs == format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)
}
