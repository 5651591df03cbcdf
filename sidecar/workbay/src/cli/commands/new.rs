use std::time::Duration;

use clap::Args;
use workbay_protocol::{
    Run, RunStatus, ScriptKey, Workspace,
    methods::{self, StartPoint},
};

use crate::cli::{Cli, Outcome, render};

#[derive(Args)]
pub struct New {
    /// Its title, from which its name is made [default: a generated name]
    name: Option<String>,
    /// Start from this branch, tag or commit [default: the default branch]
    #[arg(long, value_name = "REF")]
    from: Option<String>,
    /// An existing or a new branch [default: a new one named after the workspace]
    #[arg(long)]
    branch: Option<String>,
    /// Check out this pull request or merge request
    #[arg(long, value_name = "N", conflicts_with = "from")]
    pr: Option<u32>,
    /// Make it on this host [default: this machine]
    #[arg(long, value_name = "HOST")]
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
        let workspace = cli
            .showing_progress(cli.call(methods::Create {
                place,
                title: self.name,
                start,
                size,
                prepared: None,
                host: self.on,
            }))
            .await?;
        cli.follow_setup(workspace, self.wait).await
    }
}

impl Cli {
    /// On a terminal, keeps one line up to date while a create or restore is slow.
    pub(super) async fn showing_progress<T>(&self, work: impl Future<Output = T>) -> T {
        if !self.out.interactive {
            return work.await;
        }
        let show = async {
            loop {
                tokio::time::sleep(Duration::from_millis(400)).await;
                let all = self
                    .call(methods::List { place: self.place(), archived: true, changes: false })
                    .await;
                let busy = all.unwrap_or_default().into_iter().find(|it| it.activity.is_some());
                let line = busy.map(|it| it.progress.unwrap_or_else(|| "checking out".to_owned()));
                self.out.progress(&format!("{}…", line.as_deref().unwrap_or("fetching")));
            }
        };
        let result = tokio::select! { result = work => result, never = show => never };
        self.out.progress("");
        result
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
