//! Reads a project's own files, and proposes settings for it. Runs nothing.

mod check;
mod copy;
mod project;
mod run;
mod setup;
#[cfg(test)]
mod tests;
mod write;

pub use copy::may_be_needed;
pub use project::Project;
pub use setup::is_lockfile;
use workbay_protocol::{Entry, EntryState, ScriptKey, Suggestion, SuggestionKind};
use workbay_settings::{Resolved, USER_FILE};
pub use write::with_suggestions;

/// What the settings in effect lack.
pub fn suggest(project: &Project<'_>, resolved: &Resolved) -> Vec<Suggestion> {
    let mut all = setup::suggest(project);
    all.extend(copy::suggest(project, resolved));
    all.extend(run::suggest(project, resolved));
    all.extend(check::suggest(project));

    all.retain_mut(|suggestion| {
        let key = match suggestion.kind {
            SuggestionKind::Copy | SuggestionKind::Run => return true,
            kind => ScriptKey::from(kind.name().to_owned()),
        };
        let Some(entry) = resolved.entry(&key) else { return true };
        suggestion.recommended = false;
        let relation = if entry.origin.source == USER_FILE { "replaces" } else { "goes after" };
        suggestion.reason += &format!("; {relation} the script from {}", entry.origin.source);
        let forms = [suggestion.value.clone(), setup::incremental(&suggestion.value)];
        can_be_added_to(entry) && !forms.iter().any(|form| entry.value.contains(form))
    });
    all
}

/// The shared file has no say over a personal value or a switch, and must not get a copy of one.
fn can_be_added_to(entry: &Entry) -> bool {
    entry.state == EntryState::InEffect
        && (entry.origin.source == USER_FILE || !Resolved::is_personal(&entry.origin))
}

/// The list of files to copy, if one is set.
fn copy_list(resolved: &Resolved) -> Option<&Entry> {
    resolved.settings.entries.iter().find(|entry| entry.title == "file_include_globs")
}

fn suggestion(kind: SuggestionKind, name: &str, value: String, reason: String) -> Suggestion {
    Suggestion { id: format!("{}:{name}", kind.name()), kind, value, reason, recommended: true }
}
