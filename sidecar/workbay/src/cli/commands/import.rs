use clap::Subcommand;
use workbay_protocol::{Imported, Result, Workspace, methods};

use crate::cli::{Cli, render};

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

fn describe(Imported { workspaces, notes }: &Imported) -> String {
    let row = |workspace: &Workspace| {
        let name = format!("{}/{}", workspace.repository, workspace.name);
        vec![
            name,
            workspace.port.unwrap_or_default().to_string(),
            workspace.path.display().to_string(),
        ]
    };
    let header = ["IMPORTED", "PORT", "PATH"].map(str::to_owned).to_vec();
    let table = match workspaces.is_empty() {
        true => "Found nothing that has not been imported already.\n".to_owned(),
        false => render::table(std::iter::once(header).chain(workspaces.iter().map(row))),
    };
    table + &notes.join("\n")
}
