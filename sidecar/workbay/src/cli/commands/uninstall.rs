use clap::Args;
use workbay_protocol::{Error, ErrorKind, methods};

use crate::cli::{Cli, Outcome};

#[derive(Args)]
pub struct Uninstall {
    /// Remove it all without asking
    #[arg(short, long)]
    yes: bool,
}

impl Uninstall {
    pub async fn run(self, cli: Cli) -> Outcome {
        let mut inventory = cli.call(methods::TakeInventory { archive_first: self.yes }).await?;
        if !self.yes && !cli.out.interactive {
            let message =
                format!("Nothing was removed, as there is nobody to ask. {}", inventory.text);
            return Err(Error::new(ErrorKind::Conflict, message, "Add `--yes` to remove it."));
        }
        loop {
            cli.out.note(format!("{}\n", inventory.text));
            if !self.yes && !cli.out.confirm(&inventory.question) {
                return Ok(false);
            }
            if inventory.active.is_empty() {
                break;
            }
            inventory = cli.call(methods::TakeInventory { archive_first: true }).await?;
        }
        cli.call(methods::Uninstall { agreed: inventory.text.clone() }).await?;
        let mut events = cli.connection().await?.1.lock().await;
        while events.recv().await.is_some() {}
        cli.out.print(
            &inventory,
            |_| "Removed. Uninstall the extension too, and this program if it is still there.",
        );
        Ok(true)
    }
}
