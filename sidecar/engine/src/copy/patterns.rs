//! Which of the root's ignored files a workspace gets.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use workbay_protocol::{Error, ErrorKind, Result};
use workbay_settings::{DEFAULT_INCLUDE_GLOBS, Folder, INCLUDE_FILE, Source};

pub(super) struct Patterns {
    matcher: Gitignore,
    /// Each pattern's leading folders, up to its first wildcard. The default has none.
    prefixes: Option<Vec<PathBuf>>,
}

impl Patterns {
    /// Those in the first `.worktreeinclude` of `checkouts`, else `globs`, else the default.
    pub fn of(checkouts: [&Path; 2], globs: Option<&str>) -> Result<Self> {
        let listed = match checkouts.iter().find_map(|dir| Folder(dir).file(INCLUDE_FILE)) {
            Some(file) => Some(file.text()?),
            None => globs.map(str::to_owned),
        };
        let invalid = |error: ignore::Error| {
            let message = format!("A pattern of files to copy is not valid: {error}.");
            Error::new(
                ErrorKind::Settings,
                message,
                "Fix it in .worktreeinclude or `file_include_globs`.",
            )
        };
        let (mut builder, mut prefixes) = (GitignoreBuilder::new(""), Vec::new());
        for line in listed.as_deref().unwrap_or(DEFAULT_INCLUDE_GLOBS).lines().map(str::trim_start)
        {
            builder.add_line(None, line).map_err(invalid)?;
            if !line.starts_with(['#', '!']) {
                let parts = line.trim_end().trim_start_matches('/').split('/');
                prefixes.push(parts.take_while(|part| !part.contains(['*', '?', '['])).collect());
            }
        }
        Ok(Self { matcher: builder.build().map_err(invalid)?, prefixes: listed.map(|_| prefixes) })
    }

    pub fn include(&self, path: &Path, is_folder: bool) -> bool {
        self.matcher.matched_path_or_any_parents(path, is_folder).is_ignore()
    }

    /// `.env` is not a reason to search `node_modules`: a pattern has to name an ignored folder.
    pub fn reach_into(&self, folder: &Path) -> bool {
        let names_it = |prefix: &PathBuf| {
            let is_named = !prefix.as_os_str().is_empty();
            is_named && (prefix.starts_with(folder) || folder.starts_with(prefix))
        };
        self.prefixes
            .as_ref()
            .is_some_and(|all| self.include(folder, true) || all.iter().any(names_it))
    }
}
