//! Ignored files that a new worktree would miss.

use workbay_protocol::{Suggestion, SuggestionKind};
use workbay_settings::{DEFAULT_INCLUDE_GLOBS, INCLUDE_FILE, Resolved};

use crate::{project::Project, setup, suggestion};

const MAX_FILES: usize = 30;
const NAMES: [&str; 8] = [
    ".dev.vars",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".vault-token",
    "database.yml",
    "local.properties",
    "local_settings.py",
];
const ENDINGS: [&str; 12] = [
    ".crt",
    ".env",
    ".key",
    ".p12",
    ".pem",
    ".tfvars",
    "local.json",
    "local.toml",
    "local.yaml",
    "local.yml",
    "override.yaml",
    "override.yml",
];
const PARTS: [&str; 4] = ["credential", "secret", "serviceaccount", "service-account"];

pub(crate) fn is_node_modules(suggestion: &Suggestion) -> bool {
    suggestion.kind == SuggestionKind::Copy && suggestion.value.ends_with("node_modules/")
}

pub(crate) fn suggest(project: &Project<'_>, resolved: &Resolved) -> Vec<Suggestion> {
    // That file takes the place of the setting, and is not Workbay's to write.
    if project.has("", INCLUDE_FILE)
        || !crate::copy_list(resolved).is_none_or(crate::can_be_added_to)
    {
        return Vec::new();
    }
    let copy = |name: &str, pattern: String, reason: &str| {
        suggestion(SuggestionKind::Copy, name, pattern, reason.to_owned())
    };
    let (mut env_files, mut files) = (Vec::new(), Vec::new());
    for path in project.ignored.iter().filter(|path| !path.ends_with('/') && !path.contains('\n')) {
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        if name.starts_with(".env") {
            env_files.push(path.as_str());
        } else if is_configuration(&name) && !workbay_settings::file_names().any(|own| own == path)
        {
            files.push(path);
        }
    }
    files.sort_by_key(|path| (path.matches('/').count(), *path));
    env_files.sort_by_key(|path| (path.len(), *path));
    env_files.truncate(3);

    let mut suggestions = Vec::new();
    if !env_files.is_empty() {
        let pattern = DEFAULT_INCLUDE_GLOBS.to_owned();
        suggestions.push(copy(DEFAULT_INCLUDE_GLOBS, pattern, &env_files.join(", ")));
    }
    let files = files.into_iter().take(MAX_FILES);
    suggestions.extend(files.map(|path| copy(path, pattern(path), "ignored by git")));
    let keeps_them =
        resolved.settings.setup.as_ref().is_none_or(|s| setup::is_incremental(&s.command));
    for path in project.ignored.iter().filter(|_| keeps_them) {
        // pnpm links from its store, which is faster than a copy, and records where it has done so.
        if let Some(folder) = path.strip_suffix("node_modules/")
            && project.has(folder, "package.json")
            && project.node_manager(folder) != "pnpm"
        {
            let reason = "the install then only fetches what differs";
            let modules = copy(path.trim_end_matches('/'), pattern(path), reason);
            suggestions.push(Suggestion { recommended: false, ..modules });
        }
    }
    // Whoever wrote a list, or a setup script that counts on none, has chosen already.
    suggestions.iter_mut().for_each(|it| it.recommended &= resolved.include_globs.is_none());
    let listed = resolved.include_globs.as_deref().unwrap_or_default();
    suggestions.retain(|suggestion| !listed.lines().any(|line| line.trim() == suggestion.value));
    suggestions
}

/// Whether an ignored file or folder of that name is worth telling a [`Project`] of.
pub fn may_be_needed(name: &str) -> bool {
    name == "node_modules" || name.starts_with(".env") || is_configuration(&name.to_lowercase())
}

fn is_configuration(name: &str) -> bool {
    let is_output =
        [".log", ".pyc", ".map", ".js", ".class", ".o"].iter().any(|e| name.ends_with(e));
    NAMES.contains(&name)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || !is_output && PARTS.iter().any(|part| name.contains(part))
}

/// The gitignore pattern for that path and no other.
fn pattern(path: &str) -> String {
    let escape = |c: char| "\\*?[]{} ".contains(c).then_some('\\').into_iter().chain([c]);
    std::iter::once('/').chain(path.chars().flat_map(escape)).collect()
}
