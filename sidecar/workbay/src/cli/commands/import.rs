use clap::Subcommand;
use workbay_protocol::{Imported, Result, Workspace, methods};

use crate::cli::{
    Cli,
    text::{Text, headed_table},
};

#[derive(Subcommand)]
pub enum Import {
    /// Adopt Conductor's worktrees where they are, and trust their repositories
    Conductor,
}

impl Import {
    pub async fn run(self, cli: Cli) -> Result<()> {
        let imported = cli.call(methods::ImportConductor { place: cli.place() }).await?;
        cli.out.print(&imported, describe);
        Ok(())
    }
}

fn describe(Imported { workspaces, notes }: &Imported) -> Text {
    let row = |workspace: &Workspace| {
        let name = format!("{}/{}", workspace.repository, workspace.name);
        [name, workspace.port.unwrap_or_default().to_string(), workspace.path.display().to_string()]
            .map(Text::from)
            .to_vec()
    };
    let table = match workspaces.is_empty() {
        true => "Found nothing that has not been imported already.\n".into(),
        false => headed_table(&["IMPORTED", "PORT", "PATH"], workspaces.iter().map(row)),
    };
    table + notes.join("\n")
}
