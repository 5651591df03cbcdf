use clap::Args;
use workbay_protocol::{
    RunStatus, ScriptKey, Workspace,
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
    /// Wait for setup to end
    #[arg(long)]
    wait: bool,
}

impl New {
    pub async fn run(self, cli: Cli) -> Outcome {
        let start = StartPoint { from: self.from, branch: self.branch };
        if cli.out.interactive {
            cli.offer_trust(Some(start.clone())).await?;
        }
        let (place, size) = (cli.place(), cli.out.size());
        let workspace = cli.call(methods::Create { place, title: self.name, start, size }).await?;
        cli.follow_setup(workspace, self.wait).await
    }
}

impl Cli {
    /// Prints a workspace that has just been created or restored.
    pub(super) async fn follow_setup(mut self, mut workspace: Workspace, wait: bool) -> Outcome {
        self.place.workspace = Some(workspace.id.clone());
        let setup = workspace.setup.clone().filter(|setup| setup.status != RunStatus::Held);
        let mut succeeded = true;
        if let Some(setup) = setup.filter(|_| wait || self.out.interactive) {
            succeeded = if self.out.interactive {
                self.watch(&setup).await?
            } else {
                let ended = self
                    .call(methods::Wait { place: self.place(), script: ScriptKey::Setup })
                    .await?;
                self.explain_failure(&ended);
                ended.succeeded()
            };
            workspace = self.call(methods::Get { place: self.place() }).await?;
        }
        self.out.print(&workspace, render::workspace);
        Ok(succeeded)
    }
}
