//! What the user reads before trusting a repository.

use std::collections::HashSet;

use sha2::{Digest, Sha256};
use workbay_git::OwnProgram;
use workbay_protocol::{Place, Result, Review, ReviewItem, methods::StartPoint};
use workbay_settings::{Folder, Resolved, Source};
use workbay_toolchain::Needs;

use crate::{
    Engine, blocking,
    create::resolve_start,
    model::Context,
    settings::{Commit, RootFiles},
    store::RepositoryRecord,
};

impl Engine {
    pub(super) async fn build_review(
        &self,
        place: &Place,
        start: Option<&StartPoint>,
    ) -> Result<(RepositoryRecord, Review)> {
        let (repository, dir) = self.locate_repository(place)?;
        let git = self.git_at(&repository, &dir).await?;
        let items = blocking(|| {
            let start = start
                .map(|start| resolve_start(&git.branches()?, &repository, start))
                .transpose()?;
            let commit =
                start.as_ref().map(|start| Commit::open(&repository, &start.commit)).transpose()?;
            let folder = Folder(&dir);
            let checkout = commit.as_ref().map_or(&folder as &dyn Source, |commit| commit);
            let resolved = RootFiles::new(&repository).resolve(checkout);
            // What a broken file asks for cannot be shown.
            resolved.refuse_if_broken()?;
            Ok(items(&resolved, checkout, git.own_programs(&repository.common_dir)?))
        })?;
        let text = items.iter().map(lay_out).collect::<Vec<_>>().join("\n");
        let review = Review {
            repository: repository.name.clone(),
            root: repository.root.clone(),
            trusted: repository.is_trusted(),
            digest: format!("{:x}", Sha256::digest(&text)),
            items,
            text,
        };
        Ok((repository, review))
    }
}

/// Whether the user has seen all that the workspace asks for. Another branch may ask for more.
pub(super) fn covers(review: &Review, context: &Context) -> bool {
    let shown: HashSet<_> = review.items.iter().map(|item| (&item.title, &item.text)).collect();
    let is_shown = |item: &ReviewItem| shown.contains(&(&item.title, &item.text));
    items(&context.facts.settings, &Folder(&context.workspace.path), Vec::new())
        .iter()
        .all(is_shown)
}

fn items(resolved: &Resolved, checkout: &dyn Source, programs: Vec<OwnProgram>) -> Vec<ReviewItem> {
    let settings = &resolved.settings;
    let named = [
        ("Setup script, run in each new workspace", &settings.setup),
        ("Archive script, run when a workspace is archived", &settings.archive),
        ("Check script", &settings.check),
    ];
    let named = named.into_iter().filter_map(|(title, s)| Some((title.to_owned(), s.as_ref()?)));
    let runs = settings.run.iter().map(|run| {
        let place = run.cwd.as_ref().map(|cwd| format!(", in {cwd}")).unwrap_or_default();
        let when = if run.default && resolved.auto_run { ", started after setup" } else { "" };
        (format!("Run script {}{place}{when}", run.id), &run.script)
    });
    let scripts = named.chain(runs).map(|(title, s)| (title, s.command.clone(), &s.origin));
    let variables =
        settings.variables.iter().chain(settings.run.iter().flat_map(|run| &run.variables));
    let variables =
        variables.filter(|variable| !Resolved::is_users_own(&variable.origin)).map(|variable| {
            let value = variable.value.clone().unwrap_or_else(|| "(removed)".to_owned());
            (format!("Variable {}", variable.name), value, &variable.origin)
        });
    let variable_files = resolved
        .variable_files
        .iter()
        .map(|files| ("Variables from files".to_owned(), files.names.join("\n"), &files.origin));
    let from_files = scripts
        .chain(variables)
        .chain(variable_files)
        .filter(|(_, _, origin)| !origin.is_override());
    let from_files = from_files.map(|(title, text, origin)| ReviewItem {
        title,
        text,
        source: origin.to_string(),
    });
    let programs = programs.into_iter().map(|program| {
        let (kind, source) =
            if program.is_hook { ("hook", "hooks") } else { ("setting", "config") };
        let (title, source) = (format!("Git {kind} {}", program.name), format!("git {source}"));
        ReviewItem { title, text: program.text, source }
    });
    from_files.chain(toolchain_items(Needs::of(checkout))).chain(programs).collect()
}

fn toolchain_items(Needs { tools, mise_files, .. }: Needs) -> Vec<ReviewItem> {
    let others = tools.iter().filter(|need| !mise_files.contains_key(&need.file));
    let others = others.map(|need| ReviewItem {
        title: "Toolchain, installed if you lack it".to_owned(),
        text: need.describe(),
        source: need.file.clone(),
    });
    let others: Vec<_> = others.collect();
    let title = || "Configuration of mise".to_owned();
    let own =
        mise_files.into_iter().map(|(source, text)| ReviewItem { title: title(), text, source });
    own.chain(others).collect()
}

/// The bar keeps a script's lines from passing for headings, also where spaces are collapsed.
fn lay_out(item: &ReviewItem) -> String {
    let lines = item.text.trim_matches('\n').split('\n');
    let body: String = lines.map(|line| format!("│ {}\n", visible(line))).collect();
    format!("{} ({})\n{body}", visible(&item.title), item.source)
}

/// An escape sequence or a change of writing direction could hide part of a command.
fn visible(text: &str) -> String {
    let hides = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
    };
    text.chars().map(|c| if hides(c) { c.escape_unicode().to_string() } else { c.into() }).collect()
}
