use clap::Args;
use workbay_protocol::{
    Error, ErrorKind, Result, Review, RunStatus,
    methods::{self, StartPoint},
};

use crate::cli::{Cli, Outcome};

#[derive(Args)]
pub struct Trust {
    /// Trust it without asking
    #[arg(short, long, conflicts_with = "revoke")]
    yes: bool,
    /// Stop trusting it
    #[arg(long)]
    revoke: bool,
}

fn describe(review: &Review) -> String {
    let name = format!("{} ({})", review.repository, review.root.display());
    if review.items.is_empty() {
        return format!("{name} asks to run nothing so far.\n");
    }
    format!("{name} asks to run this on your computer:\n\n{}\n", review.text)
}

fn question(review: &Review) -> String {
    format!("Trust {}, now and when these change?", review.repository)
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
        let mut review = cli.call(methods::GetReview { place: cli.place(), start: None }).await?;
        if !cli.out.json {
            cli.out.print(&review, describe);
        }
        let setup = cli.call(methods::Get { place: cli.place() }).await.ok().and_then(|w| w.setup);
        let is_open = !review.trusted || setup.is_some_and(|run| run.status == RunStatus::Held);
        if is_open && (self.yes || cli.out.interactive && cli.out.confirm(&question(&review))) {
            review = cli.call(methods::Grant { place, start: None, digest: review.digest }).await?;
        } else if is_open && !cli.out.json && !cli.out.interactive {
            let message = "Nothing was approved, as there is nobody to ask.";
            return Err(Error::new(ErrorKind::Untrusted, message, "Add `--yes` to approve it."));
        }
        cli.out.print(&review, |review| {
            format!("{} is {}trusted.", review.repository, if review.trusted { "" } else { "not " })
        });
        Ok(review.trusted || cli.out.json)
    }
}

impl Cli {
    /// Asks only when trusting would turn something on.
    pub(super) async fn offer_trust(&self, start: Option<StartPoint>) -> Result<()> {
        let review =
            self.call(methods::GetReview { place: self.place(), start: start.clone() }).await?;
        if review.trusted || review.items.is_empty() {
            return Ok(());
        }
        self.out.print(&review, describe);
        if self.out.confirm(&question(&review)) {
            self.call(methods::Grant { place: self.place(), start, digest: review.digest }).await?;
        }
        Ok(())
    }
}
