//! Brings the root's ignored files, such as `.env`, into a workspace.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use workbay_git::Repository;
use workbay_protocol::{Error, ErrorKind, IoContext, Result};
use workbay_settings::{DEFAULT_INCLUDE_GLOBS, Folder, INCLUDE_FILE, Source};

use crate::files;

const MAX_NAMED: usize = 10;

/// The root's ignored files and folders. Finding them is the slow half, and needs no workspace.
pub(crate) struct Candidates<'a> {
    root: &'a Path,
    /// Each with whether it is a folder.
    ignored: Vec<(PathBuf, bool)>,
}

impl<'a> Candidates<'a> {
    pub fn find(root: &'a Path) -> Result<Self> {
        let is_checkout = root.join(".git").exists();
        let ignored = if is_checkout { Repository::open(root)?.ignored()? } else { Vec::new() };
        Ok(Self { root, ignored })
    }

    /// Copies those in `.worktreeinclude`, else `globs`, else `.env*` outside ignored folders.
    /// Returns what it copied, with a folder in place of its many files.
    pub fn copy_to(&self, workspace: &Path, globs: Option<&str>) -> Result<Vec<PathBuf>> {
        let include_file =
            [workspace, self.root].iter().find_map(|dir| Folder(dir).file(INCLUDE_FILE));
        let listed = match include_file {
            Some(file) => Some(file.text()?),
            None => globs.map(str::to_owned),
        };
        let patterns = Patterns::parse(listed.as_deref().unwrap_or(DEFAULT_INCLUDE_GLOBS))?;

        let mut copied = Vec::new();
        let is_wanted =
            |(path, is_folder): &&(PathBuf, bool)| *is_folder || patterns.include(path, false);
        for (ignored, _) in self.ignored.iter().filter(is_wanted) {
            let before = copied.len();
            let walk = walkdir::WalkDir::new(self.root.join(ignored)).follow_root_links(false);
            let enters = |folder: &walkdir::DirEntry| {
                let relative = folder.path().strip_prefix(self.root).unwrap_or(folder.path());
                // A virtualenv and another checkout both record where they are.
                let is_tied = ["pyvenv.cfg", ".git"].iter().any(|n| folder.path().join(n).exists());
                listed.is_some() && patterns.reach_into(relative) && !is_tied
            };
            for entry in walk.into_iter().filter_entry(|e| !e.file_type().is_dir() || enters(e)) {
                let entry = entry.context("read", &self.root.join(ignored))?;
                let relative = entry.path().strip_prefix(self.root).unwrap_or(entry.path());
                let to = workspace.join(relative);
                if patterns.include(relative, false)
                    && !files::exists(&to)
                    && !files::is_obstructed(workspace, relative)
                    && files::copy_entry(entry.path(), &to)?
                {
                    copied.push(relative.to_owned());
                }
            }
            if copied.len() - before > MAX_NAMED {
                copied.splice(before.., [ignored.join("")]);
            }
        }
        copied.sort();
        Ok(copied)
    }
}

struct Patterns {
    matcher: Gitignore,
    /// Each pattern's leading folders, up to its first wildcard.
    prefixes: Vec<PathBuf>,
}

impl Patterns {
    fn parse(text: &str) -> Result<Self> {
        let invalid = |error: ignore::Error| {
            let message = format!("A pattern of files to copy is not valid: {error}.");
            Error::new(
                ErrorKind::Settings,
                message,
                "Fix it in .worktreeinclude or `file_include_globs`.",
            )
        };
        let (mut builder, mut prefixes) = (GitignoreBuilder::new(""), Vec::new());
        for line in text.lines().map(str::trim_start) {
            builder.add_line(None, line).map_err(invalid)?;
            if !line.starts_with(['#', '!']) {
                let parts = line.trim_end().trim_start_matches('/').split('/');
                prefixes.push(parts.take_while(|part| !part.contains(['*', '?', '['])).collect());
            }
        }
        Ok(Self { matcher: builder.build().map_err(invalid)?, prefixes })
    }

    fn include(&self, path: &Path, is_dir: bool) -> bool {
        self.matcher.matched_path_or_any_parents(path, is_dir).is_ignore()
    }

    /// `.env` is not a reason to search `node_modules`: a pattern has to name an ignored folder.
    fn reach_into(&self, folder: &Path) -> bool {
        let names_it = |prefix: &PathBuf| {
            let is_named = !prefix.as_os_str().is_empty();
            is_named && (prefix.starts_with(folder) || folder.starts_with(prefix))
        };
        self.include(folder, true) || self.prefixes.iter().any(names_it)
    }
}
