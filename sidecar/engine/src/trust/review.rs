//! What the user reads before trusting a repository.

use sha2::{Digest, Sha256};
use workbay_git::OwnProgram;
use workbay_protocol::{Place, Result, Review, ReviewItem, Settings, methods::StartPoint};
use workbay_settings::Folder;

use crate::{
    Engine, blocking, create::resolve_start, settings::RootFiles, store::RepositoryRecord,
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
            let files = RootFiles::new(&repository);
            let resolved = match start {
                Some(start) => files
                    .resolve_commit(&resolve_start(&git.branches()?, &repository, start)?.commit)?,
                None => files.resolve(&Folder(&dir)),
            };
            // What a broken file asks for cannot be shown.
            resolved.refuse_if_broken()?;
            Ok(items(&resolved.settings, git.own_programs(&repository.common_dir)?))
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

/// Whether the user has seen all that `settings` ask for. Another branch may ask for more.
pub(super) fn covers(review: &Review, settings: &Settings) -> bool {
    let is_shown = |item: &ReviewItem| {
        review.items.iter().any(|shown| (&shown.title, &shown.text) == (&item.title, &item.text))
    };
    items(settings, Vec::new()).iter().all(is_shown)
}

fn items(settings: &Settings, programs: Vec<OwnProgram>) -> Vec<ReviewItem> {
    let named = [
        ("Setup script, run in each new workspace", &settings.setup),
        ("Archive script, run when a workspace is archived", &settings.archive),
        ("Check script", &settings.check),
    ];
    let named = named.into_iter().filter_map(|(title, s)| Some((title.to_owned(), s.as_ref()?)));
    let runs = settings.run.iter().map(|run| {
        let place = run.cwd.as_ref().map(|cwd| format!(", in {cwd}")).unwrap_or_default();
        (format!("Run script {}{place}", run.id), &run.script)
    });
    let scripts = named.chain(runs).map(|(title, s)| (title, s.command.clone(), &s.origin));
    let variables = settings.variables.iter().map(|variable| {
        let value = variable.value.clone().unwrap_or_else(|| "(removed)".to_owned());
        (format!("Variable {}", variable.name), value, &variable.origin)
    });
    let from_files = scripts.chain(variables).filter(|(_, _, origin)| !origin.is_override());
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
    from_files.chain(programs).collect()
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
