//! Reads a project's own files, and proposes settings for it. Runs nothing.

mod check;
mod copy;
mod project;
mod run;
mod setup;
#[cfg(test)]
mod tests;
mod write;

pub use project::Project;
pub use setup::is_lockfile;
use workbay_protocol::{Suggestion, SuggestionKind};
use workbay_settings::Resolved;
pub use write::with_suggestions;

/// What the settings in effect lack.
pub fn suggest(project: &Project<'_>, resolved: &Resolved) -> Vec<Suggestion> {
    let mut all = setup::suggest(project);
    all.extend(copy::suggest(project, resolved));
    all.extend(run::suggest(project, resolved));
    all.extend(check::suggest(project));

    let settings = &resolved.settings;
    all.retain_mut(|suggestion| {
        let script = match suggestion.kind {
            SuggestionKind::Setup => &settings.setup,
            SuggestionKind::Archive => &settings.archive,
            SuggestionKind::Check => &settings.check,
            SuggestionKind::Copy | SuggestionKind::Run => return true,
        };
        let Some(script) = script else { return true };
        suggestion.recommended = false;
        suggestion.reason += &format!("; goes after the script from {}", script.origin.source);
        let forms = [suggestion.value.clone(), setup::incremental(&suggestion.value)];
        !script.origin.is_override() && !forms.iter().any(|form| script.command.contains(form))
    });
    all
}

fn suggestion(kind: SuggestionKind, name: &str, value: String, reason: String) -> Suggestion {
    Suggestion { id: format!("{}:{name}", kind.name()), kind, value, reason, recommended: true }
}
