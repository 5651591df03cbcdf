//! What a shell offers on Tab. The script that `completions` prints asks this program each time.

use std::{env, ffi::OsString, path::PathBuf};

use clap::CommandFactory;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate, env::Shells};
use workbay_protocol::{
    IoContext, Result, ScriptKey, Workspace, WorkspaceKind, WorkspaceState, methods,
};

use super::{Arguments, Cli, output};

const VARIABLE: &str = "WORKBAY_COMPLETE";

pub fn shells() -> Vec<&'static str> {
    Shells::builtins().names().collect()
}

pub fn print_script(shell: &str) -> Result<()> {
    let mut script = Vec::new();
    if let Some(shell) = Shells::builtins().completer(shell) {
        shell
            .write_registration(VARIABLE, "workbay", "workbay", "workbay", &mut script)
            .context("write", "the completion script".as_ref())?;
    }
    output::write(&String::from_utf8_lossy(&script));
    Ok(())
}

/// Exits, if it is a shell that asks.
pub fn answer_shell() {
    CompleteEnv::with_factory(Arguments::command).var(VARIABLE).complete();
}

pub fn active_workspaces() -> ArgValueCandidates {
    workspaces(|it| it.state == WorkspaceState::Active)
}

pub fn archivable_workspaces() -> ArgValueCandidates {
    workspaces(|it| it.state == WorkspaceState::Active && it.kind != WorkspaceKind::Root)
}

pub fn archived_workspaces() -> ArgValueCandidates {
    workspaces(|it| it.state == WorkspaceState::Archived)
}

pub fn run_scripts() -> ArgValueCandidates {
    scripts(ScriptKey::is_run)
}

pub fn all_scripts() -> ArgValueCandidates {
    scripts(|_| true)
}

pub fn hosts() -> ArgValueCandidates {
    asking(async |cli| {
        Ok(cli.call(methods::ListHosts {}).await?.into_iter().map(|it| it.name).collect())
    })
}

pub fn agents() -> ArgValueCandidates {
    asking(async |cli| {
        Ok(cli.call(methods::ListAgents {}).await?.into_iter().map(|it| it.name).collect())
    })
}

pub fn branches() -> ArgValueCandidates {
    asking(async |cli| {
        let text = typed(&["--branch"]).and_then(|it| it.into_string().ok()).unwrap_or_default();
        let choices = cli.call(methods::ListChoices { place: cli.place(), text }).await?;
        let existing = choices.into_iter().filter(|it| it.title.is_none());
        Ok(existing.filter_map(|it| it.start.branch).collect())
    })
}

fn workspaces(fits: fn(&Workspace) -> bool) -> ArgValueCandidates {
    asking(async move |mut cli| {
        // It may be the very word that is being typed.
        cli.place.workspace = None;
        let list = methods::List { place: cli.place(), archived: true, changes: false };
        let all = cli.call(list).await?.into_iter().filter(fits);
        Ok(all.flat_map(|it| it.alias.into_iter().chain([it.name])).collect())
    })
}

fn scripts(fits: fn(&ScriptKey) -> bool) -> ArgValueCandidates {
    asking(async move |cli| {
        let workspace = cli.call(methods::Get { place: cli.place(), changes: false }).await?;
        let offered = workspace.scripts.into_iter().filter(|it| fits(&it.script));
        let agents = workspace.agents.into_iter().filter(|it| fits(&it.script));
        Ok(offered.map(|it| it.id).chain(agents.map(|it| it.script.into())).collect())
    })
}

fn asking(
    ask: impl AsyncFn(Cli) -> Result<Vec<String>> + Send + Sync + 'static,
) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        let dir = typed(&["-C"]).map(PathBuf::from);
        let workspace = typed(&["-w", "--workspace"]).and_then(|it| it.into_string().ok());
        let names = Cli::with(dir, workspace, output::Output::new(true), &ask).unwrap_or_default();
        // Bash inserts a word without quotes, and a repository chooses its scripts' names.
        let is_plain = |c: char| c.is_alphanumeric() || "-_.:/@+".contains(c);
        let plain = names.into_iter().filter(|name| name.chars().all(is_plain));
        plain.map(CompletionCandidate::new).collect()
    })
}

/// The value of an option on the line that is being completed.
fn typed(names: &[&str]) -> Option<OsString> {
    env::args_os().skip_while(|word| names.iter().all(|name| word != name)).nth(1)
}
