use clap::Args;
use workbay_protocol::{ErrorKind, PortHolder, Result, RunStatus, ScriptKey, methods};

use crate::cli::{Cli, Outcome, completion, render};

#[derive(Args)]
pub struct Run {
    /// The script [default: the default one]
    #[arg(add = completion::run_scripts())]
    id: Option<String>,
    /// Wait until it is ready, exits, or reaches its `ready_timeout`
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
    #[arg(add = completion::all_scripts())]
    id: Option<String>,
    /// Stop every run script of the workspace, and its check
    #[arg(long, conflicts_with = "id")]
    all: bool,
}

impl Stop {
    pub async fn run(self, cli: Cli) -> Result<()> {
        let (script, all) = (self.id.map(ScriptKey::from), self.all);
        let stopped = cli.call(methods::Stop { place: cli.place(), script, all }).await?;
        cli.out.print(&stopped, |runs| render::stopped(runs));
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
        let mut run = starting.await?;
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
                    pattern: None,
                    since: None,
                };
                self.out.note(self.call(logs).await?.text.trim_end());
            }
            self.explain_failure(&run);
            run.warning.iter().for_each(|warning| self.out.note(warning));
        }
        self.out.print(&run, render::run);
        self.offer_to_free_port(&run);
        Ok(!wait || run.status == RunStatus::Ready || run.succeeded())
    }

    /// Only where one of Workbay's own runs has it.
    pub(crate) fn offer_to_free_port(&self, run: &workbay_protocol::Run) {
        let holder = run.exit.as_ref().and_then(|exit| exit.port_holder.as_ref());
        if let Some(PortHolder { workspace: Some(workspace), script: Some(script), .. }) = holder {
            let id = if script.is_run() && ScriptKey::from(script.id().to_owned()).is_run() {
                script.id().to_owned()
            } else {
                script.clone().into()
            };
            self.out.note(format!("To free the port: workbay -w {workspace} stop {id}"));
        }
    }

    /// For a run that was waited for and not shown.
    pub(super) fn explain_failure(&self, run: &workbay_protocol::Run) {
        match &run.exit {
            Some(exit) if !run.succeeded() && !exit.log_tail.is_empty() => {
                self.out.note(exit.log_tail.trim_end());
            }
            None if run.status == RunStatus::Running => {
                self.out.note(format!(
                    "{} was not ready within its `ready_timeout`, and goes on running.",
                    run.id
                ));
            }
            _ => {}
        }
    }
}
