use clap::Args;
use workbay_protocol::{Error, ErrorKind, Result, methods};

use crate::cli::{Cli, Outcome, completion, render, text::Text};

#[derive(Args)]
pub struct Archive {
    /// The workspace [default: the one that holds the current folder]
    #[arg(add = completion::archivable_workspaces())]
    name: Option<String>,
    /// Every workspace whose commits are merged, and that has no other changes
    #[arg(long, conflicts_with = "name")]
    merged: bool,
}

impl Archive {
    pub async fn run(self, mut cli: Cli) -> Result<()> {
        if self.merged {
            let result = cli.call(methods::ArchiveMerged { place: cli.place() }).await?;
            result.notes.iter().for_each(|note| cli.out.note(note));
            cli.out.print(&result.workspaces, |all| match all.is_empty() {
                true => Text::from("Nothing was archived."),
                false => all.iter().map(render::archived).collect(),
            });
            return Ok(());
        }
        cli.select(self.name)?;
        // Only a person is asked about a script that is held, and only a survey tells of one.
        let before =
            cli.call(methods::Get { place: cli.place(), changes: cli.out.interactive }).await?;
        let is_inside = std::env::current_dir().is_ok_and(|dir| dir.starts_with(&before.path));
        if cli.out.interactive && before.archive_script_held {
            cli.out.note("The archive script is skipped unless you approve it.");
            // Settings that cannot be reviewed are no reason not to archive.
            cli.offer_trust(None).await.unwrap_or_else(|error| cli.out.note(&error.message));
        }
        let workspace = cli.call(methods::Archive { place: cli.place() }).await?;
        if is_inside {
            cli.out.note("This shell's folder has moved into the archive; `cd` out of it.");
        }
        cli.out.print(&workspace, render::archived);
        Ok(())
    }
}

#[derive(Args)]
pub struct Restore {
    /// The archived workspace
    #[arg(add = completion::archived_workspaces())]
    name: String,
    /// Wait for setup to end
    #[arg(long)]
    wait: bool,
}

impl Restore {
    pub async fn run(self, mut cli: Cli) -> Outcome {
        cli.select(Some(self.name))?;
        let workspace =
            cli.call(methods::Restore { place: cli.place(), size: cli.out.size() }).await?;
        cli.follow_setup(workspace, self.wait).await
    }
}

#[derive(Args)]
pub struct Delete {
    /// The archived workspace
    #[arg(add = completion::archived_workspaces())]
    name: String,
    /// Delete it without asking
    #[arg(short, long)]
    yes: bool,
}

impl Delete {
    pub async fn run(self, mut cli: Cli) -> Outcome {
        let name = self.name;
        cli.select(Some(name.clone()))?;
        if !self.yes {
            let loss = cli.call(methods::PreviewDelete { place: cli.place() }).await?;
            if !cli.out.interactive {
                let message =
                    format!("{name} was not deleted, as there is nobody to ask. {}", loss.text);
                return Err(Error::new(ErrorKind::Conflict, message, "Add `--yes` to delete it."));
            }
            if !cli.out.confirm(&format!("{}\nDelete {name}?", loss.text)) {
                return Ok(false);
            }
        }
        cli.out.print(&cli.call(methods::Delete { place: cli.place() }).await?, |_| {
            format!("Deleted {name}.")
        });
        Ok(true)
    }
}
