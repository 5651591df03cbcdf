use clap::Args;
use workbay_protocol::{ErrorKind, Result, RunStatus, ScriptKey, methods};

use crate::cli::{Cli, Outcome, render};

#[derive(Args)]
pub struct Run {
    /// The script [default: the default one]
    id: Option<String>,
    /// Wait until it listens on a port, exits, or reaches its `ready_timeout`
    #[arg(long)]
    wait: bool,
}

impl Run {
    pub async fn run(self, cli: Cli, restart: bool) -> Outcome {
        cli.start(
            methods::Start { restart, ..cli.call_to_start(self.id.as_deref().map(ScriptKey::run)) },
            self.wait,
        )
        .await
    }
}

#[derive(Args)]
pub struct Stop {
    /// A run script, `setup` or `check` [default: the one that is running, else the default one]
    id: Option<String>,
    /// Stop every run script of the workspace, and its check
    #[arg(long, conflicts_with = "id")]
    all: bool,
}

impl Stop {
    pub async fn run(self, cli: Cli) -> Result<()> {
        let (script, all) = (self.id.map(ScriptKey::from), self.all);
        let stopped = cli.call(methods::Stop { place: cli.place(), script, all }).await?;
        cli.out.print(&stopped, |runs| match runs.is_empty() {
            true => "Nothing to stop.".to_owned(),
            false => runs.iter().map(|run| render::run(run) + "\n").collect(),
        });
        Ok(())
    }
}

impl Cli {
    pub(super) fn call_to_start(&self, script: Option<ScriptKey>) -> methods::Start {
        methods::Start {
            place: self.place(),
            script,
            restart: false,
            only_toolchains: None,
            size: self.out.size(),
        }
    }

    pub(super) async fn start(&self, call: methods::Start, wait: bool) -> Outcome {
        if self.out.interactive && call.script == Some(ScriptKey::Setup) {
            self.offer_trust(None).await?;
        }
        let starting = async {
            let started = self.call(call.clone()).await;
            if !(self.out.interactive
                && call.script != Some(ScriptKey::Setup)
                && started.as_ref().is_err_and(|error| error.kind == ErrorKind::Untrusted))
            {
                return started;
            }
            self.offer_trust(None).await?;
            self.call(call).await
        };
        let mut run = self
            .telling_if_slow("Waiting for the last run to stop, or for your login shell.", starting)
            .await?;
        // A terminal would stay with a server past the point that `--wait` asks for.
        if self.out.interactive && !(wait && run.script.is_run()) {
            return self.watch(&run).await;
        }
        if wait {
            run = self.call(methods::Wait { place: self.place(), script: run.script }).await?;
            if run.status == RunStatus::Running {
                let logs = methods::Logs {
                    place: self.place(),
                    script: Some(run.script.clone()),
                    lines: Some(20),
                };
                self.out.note(self.call(logs).await?.text.trim_end());
            }
            self.explain_failure(&run);
        }
        self.out.print(&run, render::run);
        Ok(!wait || run.status == RunStatus::Ready || run.succeeded())
    }

    /// For a run that was waited for and not shown.
    pub(super) fn explain_failure(&self, run: &workbay_protocol::Run) {
        match &run.exit {
            Some(exit) if !run.succeeded() && !exit.log_tail.is_empty() => {
                self.out.note(exit.log_tail.trim_end());
            }
            None if run.status == RunStatus::Running => {
                self.out.note(&format!(
                    "{} did not listen on a port within its `ready_timeout`.",
                    run.id
                ));
            }
            _ => {}
        }
    }
}
