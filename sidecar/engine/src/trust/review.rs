//! What the user reads before trusting a repository, or approving what is held in a workspace.

use std::collections::HashSet;

use workbay_git::{OwnProgram, Session};
use workbay_protocol::{Caller, Place, Result, Review, ReviewItem, RunStatus, methods::StartPoint};
use workbay_settings::{Folder, Resolved, Source};
use workbay_toolchain::Needs;

use super::{
    asked::{self, Asked, Scope},
    layout, named, risks,
};
use crate::{
    Engine, blocking,
    create::resolve_start,
    model::Context,
    settings::{Commit, RootFiles},
    store::RepositoryRecord,
};

const AGENT_FILES: [&str; 14] = [
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".gemini",
    ".mcp.json",
    ".opencode",
    "AGENTS.md",
    "CLAUDE.local.md",
    "CLAUDE.md",
    "GEMINI.md",
    "opencode.json",
    "opencode.jsonc",
];
const MAX_FILES_LISTED: usize = 200;

/// A review, and what a yes to it approves.
pub(super) struct Offer {
    pub review: Review,
    pub repository: RepositoryRecord,
    /// Unless it is of a workspace that is yet to be made.
    pub workspace: Option<Context>,
    pub keys: Vec<String>,
}

impl Engine {
    pub(super) async fn offer(
        &self,
        caller: Caller,
        place: &Place,
        start: Option<&StartPoint>,
    ) -> Result<Offer> {
        let (repository, dir) = self.locate_repository(place)?;
        let workspace =
            self.locate(place).ok().filter(|it| start.is_none() && it.workspace.path == dir);
        let trusted = repository.is_trusted();
        let git = self.git(&repository).await?.trusting(false);
        let (mut items, mut keys, mut held) = (Vec::new(), Vec::new(), Vec::new());
        let (mut changes, mut differences) = (Vec::new(), Vec::new());
        let mut hold_change = |item: ReviewItem, before: &str, after: &str| {
            differences.push(layout::versions(&item, before, after));
            changes.push(ReviewItem { text: layout::difference(before, after), ..item });
        };
        blocking(|| {
            let session = git.at(&dir)?;
            // What is yet to be fetched is reviewed in its workspace.
            let start = start.map(|start| {
                if trusted || start.pr.is_some() { StartPoint::default() } else { start.clone() }
            });
            let start = start
                .map(|start| resolve_start(&session.branches()?, &repository, &start))
                .transpose()?;
            let commit =
                start.as_ref().map(|start| Commit::open(&repository, &start.commit)).transpose()?;
            let folder = Folder(&dir);
            let checkout = commit.as_ref().map_or(&folder as &dyn Source, |commit| commit);
            let resolved = RootFiles::new(&repository).resolve(checkout);
            // What a broken file asks for cannot be shown.
            resolved.refuse_if_broken()?;
            for asked in
                asked_by(&resolved, checkout).iter().filter(|it| !(it.is_private && caller.agent))
            {
                items.push(item(asked, checkout));
                keys.push(asked.key());
            }
            items.extend(agent_files(checkout));
            items
                .extend(session.own_programs(&repository.common_dir)?.into_iter().map(git_program));
            let Some(context) = &workspace else { return Ok(()) };
            if context.is_unapproved_fork() {
                held.push(fork(&session, context)?);
                keys.extend(context.workspace.forks.iter().cloned());
            }
            self.read_git_paths(&session, &repository)?;
            let clearance = self.find_clearance(&git, context)?;
            for one in clearance.held.iter().filter(|it| !(it.asked.is_private && caller.agent)) {
                // A first review has shown every value whole.
                if trusted || one.asked.is_file {
                    hold_change(item(&one.asked, checkout), &one.before, &one.asked.text);
                }
                keys.extend(one.keys.iter().cloned());
            }
            Ok(())
        })?;
        if !caller.agent && workspace.is_some() {
            for (key, value) in &repository.proposed {
                let (before, after) = (repository.overrides.get(key), value.as_deref());
                hold_change(
                    proposal(key, after),
                    before.unwrap_or_default(),
                    after.unwrap_or_default(),
                );
            }
        }

        let setup = workspace.as_ref().and_then(|it| self.view(it.id()).ok()?.setup);
        let has_held_setup = setup.is_some_and(|run| run.status == RunStatus::Held);
        let is_fork = workspace.as_ref().is_some_and(Context::is_unapproved_fork);
        let shows_all = !trusted || is_fork || changes.is_empty();
        let rest = layout::of(items.iter().filter(|_| shows_all).chain(&held));
        held.extend(changes);
        let text = layout::of(items.iter().filter(|_| shows_all).chain(&held));
        let subject = workspace
            .as_ref()
            .filter(|_| trusted && (has_held_setup || !held.is_empty()))
            .map(|it| &it.workspace);
        let (question, introduction) =
            layout::framing(&repository, subject, shows_all, text.is_empty());
        let review = Review {
            repository: repository.name.clone(),
            root: repository.root.clone(),
            trusted,
            pending: !trusted
                || has_held_setup
                || !held.is_empty()
                || caller.agent && !repository.proposed.is_empty(),
            digest: crate::files::digest_of(&format!("{text}{keys:?}")),
            question,
            introduction,
            items,
            held,
            text,
            differences,
            rest,
            conclusion: layout::conclusion(trusted),
        };
        Ok(Offer { review, repository, workspace, keys })
    }
}

fn asked_by(resolved: &Resolved, checkout: &dyn Source) -> Vec<Asked> {
    asked::by(resolved, checkout, &Needs::of(checkout))
}

/// Whether the user has seen all that the workspace asks for. Another branch may ask for more.
pub(super) fn covers(shown: &HashSet<String>, context: &Context) -> bool {
    asked_by(&context.facts.settings, &Folder(&context.workspace.path))
        .iter()
        .all(|it| shown.contains(&it.key()))
}

fn plain(title: String, text: String, source: &str) -> ReviewItem {
    ReviewItem { title, text, source: source.to_owned(), warning: None }
}

fn item(asked: &Asked, checkout: &dyn Source) -> ReviewItem {
    let is_command = matches!(asked.scope, Scope::Script(_));
    let files = if is_command { named::in_command(&asked.text, "", checkout) } else { Vec::new() };
    let scripts = files.iter().filter_map(|path| named::script_text(path, checkout));
    let warning =
        risks::in_scripts(is_command.then(|| asked.text.clone()).into_iter().chain(scripts));
    ReviewItem {
        warning,
        ..plain(asked.title.clone(), asked.text.clone(), &asked.origin.to_string())
    }
}

fn agent_files(checkout: &dyn Source) -> Option<ReviewItem> {
    let top = checkout.names();
    let with_contents = |name: &str| match &checkout.names_in(name)[..] {
        [] => name.to_owned(),
        inside => {
            format!("{name}/: {}", inside.iter().take(20).cloned().collect::<Vec<_>>().join(", "))
        }
    };
    let found: Vec<_> = AGENT_FILES
        .into_iter()
        .filter(|name| top.iter().any(|it| it == name))
        .map(with_contents)
        .collect();
    (!found.is_empty()).then(|| {
        plain(
            "Instructions, hooks and servers for coding agents".to_owned(),
            found.join("\n"),
            "files",
        )
    })
}

fn git_program(program: OwnProgram) -> ReviewItem {
    let (kind, source) =
        if program.is_hook { ("hook", "git hooks") } else { ("setting", "git config") };
    plain(format!("Git {kind} {}", program.name), program.text, source)
}

fn fork(git: &Session, context: &Context) -> Result<ReviewItem> {
    let default = git.branches()?.default_tips(context.repository.branch().as_deref()).pop();
    let head = git.commit_of("HEAD")?.unwrap_or_default();
    let files =
        default.map(|default| git.compare(&head, &default)).transpose()?.unwrap_or_default().files;
    let mut listed: Vec<_> = files.iter().take(MAX_FILES_LISTED).cloned().collect();
    listed.extend(
        (files.len() > listed.len()).then(|| format!("and {} more", files.len() - listed.len())),
    );
    let warning = Some(
        "Any of these may be run by a script, which also gets your copied files, such as .env."
            .to_owned(),
    );
    Ok(ReviewItem {
        warning,
        ..plain("Files that the fork changes".to_owned(), listed.join("\n"), &head)
    })
}

fn proposal(key: &str, value: Option<&str>) -> ReviewItem {
    let what = if value.is_some() { "Override" } else { "Removal of the override" };
    let warning = risks::in_scripts(value.map(str::to_owned));
    ReviewItem { warning, ..plain(format!("{what} of {key}"), String::new(), "an agent") }
}
