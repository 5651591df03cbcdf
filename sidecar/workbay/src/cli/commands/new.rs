use std::time::Instant;

use clap::Args;
use tokio::signal::ctrl_c;
use workbay_protocol::{
    Result, Run, RunStatus, ScriptKey, Workspace,
    methods::{self, StartPoint},
};

use crate::cli::{Cli, Outcome, completion, render};

#[derive(Args)]
pub struct New {
    /// Its title, from which its name is made [default: a generated name]
    name: Option<String>,
    /// Start from this branch, tag or commit [default: the default branch]
    #[arg(long, value_name = "REF")]
    from: Option<String>,
    /// An existing or a new branch [default: a new one named after the workspace]
    #[arg(long, add = completion::branches())]
    branch: Option<String>,
    /// Check out this pull request or merge request
    #[arg(long, value_name = "N", conflicts_with = "from")]
    pr: Option<u32>,
    /// Make it on this host [default: this machine]
    #[arg(long, value_name = "HOST", add = completion::hosts())]
    on: Option<String>,
    /// Wait for setup to end
    #[arg(long)]
    wait: bool,
}

impl New {
    pub async fn run(self, cli: Cli) -> Outcome {
        let start = StartPoint { from: self.from, branch: self.branch, pr: self.pr };
        if cli.out.interactive {
            cli.offer_trust(Some(start.clone())).await?;
        }
        let (place, size) = (cli.place(), cli.out.size());
        let (title, host) = (self.name, self.on);
        let call =
            methods::Create { place, title, start, size, prepared: None, host, ticket: None };
        let workspace = match cli.out.interactive && call.host.is_none() {
            true => cli.create_until_interrupted(call).await?,
            false => cli.call(call).await?,
        };
        cli.follow_setup(workspace, self.wait).await
    }
}

impl Cli {
    async fn create_until_interrupted(&self, call: methods::Create) -> Result<Workspace> {
        let ticket = format!("{} {:?}", std::process::id(), Instant::now());
        let creating = self.call(methods::Create { ticket: Some(ticket.clone()), ..call });
        let mut creating = std::pin::pin!(creating);
        let created = tokio::select! {
            created = &mut creating => created,
            _ = ctrl_c() => {
                self.call(methods::Cancel { ticket }).await?;
                creating.await
            }
        };
        // The handler stays, and a question that follows must not swallow Ctrl-C.
        workbay_system::signals::end_on_interrupt();
        created
    }

    /// Prints a workspace that has just been created or restored.
    pub(super) async fn follow_setup(mut self, mut workspace: Workspace, wait: bool) -> Outcome {
        self.place.workspace = Some(workspace.id.clone());
        if self.out.interactive && workspace.held.is_some() {
            self.offer_trust(None).await?;
            workspace = self.call(methods::Get { place: self.place(), changes: false }).await?;
        }
        let setup = workspace.setup.clone().filter(|setup| setup.status != RunStatus::Held);
        let mut succeeded = true;
        // That of a prebuilt workspace is over already.
        let is_due = |setup: &Run| (wait || self.out.interactive) && !setup.succeeded();
        if let Some(setup) = setup.filter(is_due) {
            succeeded = if self.out.interactive {
                self.watch(&setup).await?
            } else {
                let ended = self
                    .call(methods::Wait { place: self.place(), script: ScriptKey::Setup })
                    .await?;
                self.explain_failure(&ended);
                ended.succeeded()
            };
            workspace = self.call(methods::Get { place: self.place(), changes: false }).await?;
        }
        self.out.print(&workspace, render::workspace);
        Ok(succeeded)
    }
}
