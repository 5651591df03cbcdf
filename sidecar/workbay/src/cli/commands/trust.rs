use clap::Args;
use workbay_protocol::{
    Error, ErrorKind, Result,
    methods::{self, StartPoint},
};

use crate::cli::{Cli, Outcome, render};

#[derive(Args)]
pub struct Trust {
    /// Approve it without asking
    #[arg(short, long, conflicts_with = "revoke")]
    yes: bool,
    /// Stop trusting it
    #[arg(long)]
    revoke: bool,
    /// Drop the overrides that an agent has asked for
    #[arg(long, conflicts_with_all = ["yes", "revoke"])]
    reject: bool,
}

impl Trust {
    pub async fn run(self, cli: Cli) -> Outcome {
        let place = cli.place();
        if self.revoke {
            cli.call(methods::Revoke { place }).await?;
            let result = serde_json::json!({ "trusted": false });
            cli.out.print(&result, |_| "The repository is not trusted now.".to_owned());
            return Ok(true);
        }
        if self.reject {
            cli.call(methods::Reject { place }).await?;
            cli.out.print(&serde_json::json!({ "proposed": [] }), |_| {
                "No override waits for review now.".to_owned()
            });
            return Ok(true);
        }
        let mut review = cli.call(methods::GetReview { place: cli.place(), start: None }).await?;
        if !cli.out.json {
            cli.out.print(&review, render::review);
        }
        let is_open = review.pending;
        if is_open && (self.yes || cli.out.interactive && cli.out.confirm(&review.question)) {
            review = cli.call(methods::Grant { place, start: None, digest: review.digest }).await?;
        } else if is_open && !cli.out.json && !cli.out.interactive {
            let message = "Nothing was approved, as there is nobody to ask.";
            return Err(Error::new(ErrorKind::Untrusted, message, "Add `--yes` to approve it."));
        }
        cli.out.print(&review, |review| {
            let state = match (review.trusted, review.pending) {
                (false, _) => "not trusted",
                (true, true) => "trusted, and this is still held",
                (true, false) => "trusted, and nothing is held here",
            };
            format!("{} is {state}.", review.repository)
        });
        Ok(!review.pending || cli.out.json)
    }
}

impl Cli {
    /// Asks only when trusting would turn something on.
    pub(super) async fn offer_trust(&self, start: Option<StartPoint>) -> Result<()> {
        let review =
            self.call(methods::GetReview { place: self.place(), start: start.clone() }).await?;
        if !review.pending
            || review.text.is_empty() && start.as_ref().is_none_or(|it| it.pr.is_none())
        {
            return Ok(());
        }
        self.out.print(&review, render::review);
        if self.out.confirm(&review.question) {
            self.call(methods::Grant { place: self.place(), start, digest: review.digest }).await?;
        }
        Ok(())
    }
}
