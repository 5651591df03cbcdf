//! Claude Code's hooks, so that the worktrees that it makes are workspaces.

use std::{path::PathBuf, time::Duration};

use clap::Subcommand;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;
use workbay_protocol::{
    Error, ErrorKind, Place, Result, Run, ScriptKey, Workspace, WorkspaceKind, WorkspaceState,
    methods,
};

use crate::cli::{Cli, output, program, render};

/// Claude Code gives a hook ten minutes.
const PATIENCE_WITH_SETUP: Duration = Duration::from_secs(9 * 60);

#[derive(Subcommand)]
pub enum Hook {
    /// For WorktreeCreate: make the workspace, wait for its setup, and print its folder
    WorktreeCreate,
    /// For WorktreeRemove: archive the workspace
    WorktreeRemove,
    /// Print the entry for Claude Code's settings.json
    Config,
}

#[derive(Deserialize)]
struct Creation {
    cwd: PathBuf,
    #[serde(alias = "worktree_name")]
    name: String,
}

#[derive(Deserialize)]
struct Removal {
    worktree_path: PathBuf,
}

fn read_event<T: DeserializeOwned>() -> Result<T> {
    serde_json::from_reader(std::io::stdin().lock()).map_err(|error| {
        let message = format!("Standard input is not the event of a Claude Code hook: {error}.");
        Error::new(ErrorKind::Usage, message, "`workbay hook config` prints how to set it up.")
    })
}

impl Hook {
    pub async fn run(self, mut cli: Cli) -> Result<()> {
        cli.caller.agent = true;
        match self {
            Self::WorktreeCreate => create(&cli, read_event()?).await,
            Self::WorktreeRemove => remove(&cli, read_event()?).await,
            Self::Config => {
                let program = program()?.display().to_string().replace('\'', r"'\''");
                let hook = |name| json!([{ "hooks": [{ "type": "command", "command": format!("'{program}' hook {name}") }] }]);
                let hooks = json!({ "WorktreeCreate": hook("worktree-create"), "WorktreeRemove": hook("worktree-remove") });
                cli.out.print(&json!({ "hooks": hooks }), |it| format!("{it:#}"));
                Ok(())
            }
        }
    }
}

/// A name that is used again leads to the same workspace, as it does with Claude Code's own.
async fn create(cli: &Cli, Creation { cwd, name }: Creation) -> Result<()> {
    let place = |workspace| Place { dir: cwd.clone(), workspace };
    // As Claude Code names its own, which tells them from the user's.
    let branch = Some(format!("worktree-{name}"));
    let by_id = |it: &Workspace| place(Some(it.id.clone()));
    let all =
        cli.call(methods::List { place: place(None), archived: true, changes: false }).await?;
    let workspace =
        match all.into_iter().find(|it| it.branch == branch && it.kind != WorkspaceKind::Root) {
            Some(it) if it.state == WorkspaceState::Active => it,
            Some(it) => cli.call(methods::Restore { place: by_id(&it), size: None }).await?,
            None => {
                let (place, title) = (place(None), Some(name));
                let start = methods::StartPoint { branch, ..Default::default() };
                cli.call(methods::Create {
                    place,
                    title,
                    start,
                    size: None,
                    prepared: None,
                    ticket: None,
                    host: None,
                })
                .await?
            }
        };
    if workspace.setup.as_ref().is_some_and(Run::is_live) {
        let ended = cli.call(methods::Wait { place: by_id(&workspace), script: ScriptKey::Setup });
        _ = tokio::time::timeout(PATIENCE_WITH_SETUP, ended).await;
    }
    // A setup that has failed leaves a workspace in which the agent can find out why.
    let now = cli.call(methods::Get { place: by_id(&workspace), changes: false }).await?;
    now.setup.iter().filter(|it| it.exit.is_some()).for_each(|it| cli.explain_failure(it));
    cli.out.note(render::workspace(&now));
    output::write(&format!("{}\n", now.path.display()));
    Ok(())
}

async fn remove(cli: &Cli, Removal { worktree_path }: Removal) -> Result<()> {
    let place = Place { dir: worktree_path, workspace: None };
    let workspace = cli.call(methods::Get { place: place.clone(), changes: false }).await?;
    if dunce::canonicalize(&place.dir).ok().as_ref() != Some(&workspace.path) {
        let message = format!("{} is only a folder of {}.", place.dir.display(), workspace.name);
        return Err(Error::new(ErrorKind::NotFound, message, "Name the top of a worktree."));
    }
    cli.out.note(render::archived(&cli.call(methods::Archive { place }).await?));
    Ok(())
}
