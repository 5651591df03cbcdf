use clap::Args;
use workbay_protocol::{Error, ErrorKind, ScriptKey, methods};

use crate::cli::{Cli, Outcome, render};

#[derive(Args)]
pub struct Up {
    /// Trust the checkout without showing what it runs
    #[arg(long)]
    trust: bool,
}

impl Up {
    pub async fn run(self, cli: Cli) -> Outcome {
        if let Some(wanted) = std::env::var("WORKBAY_TARGET").ok().filter(|it| !it.is_empty()) {
            let env = cli.call(methods::Environment { place: cli.place(), to_run: false }).await?;
            if env.get("WORKBAY_TARGET") != Some(&wanted) {
                let message = format!(
                    "The sidecar that is running was not started with WORKBAY_TARGET={wanted}."
                );
                return Err(Error::new(
                    ErrorKind::Conflict,
                    message,
                    "Run `workbay sidecar stop`, then try again.",
                ));
            }
        }
        let review = cli.call(methods::GetReview { place: cli.place(), start: None }).await?;
        if review.pending && self.trust {
            cli.call(methods::Grant { place: cli.place(), start: None, digest: review.digest })
                .await?;
        } else if review.pending {
            let message = format!("What {} asks to run has not been approved.", review.repository);
            return Err(Error::new(
                ErrorKind::Untrusted,
                message,
                "Review it with `workbay trust`, or add `--trust`.",
            ));
        }
        let setup = match cli.call(cli.call_to_start(Some(ScriptKey::Setup))).await {
            Err(error) if error.kind == ErrorKind::NotFound => None,
            started => {
                Some(cli.call(methods::Wait { place: cli.place(), script: started?.script }).await?)
            }
        };
        if let Some(failed) = setup.filter(|it| !it.succeeded()) {
            cli.explain_failure(&failed);
            cli.out.print(&failed, render::run);
            return Ok(false);
        }
        cli.start(cli.call_to_start(None), true).await
    }
}
