//! Brings the root's ignored files, such as `.env`, into a workspace.

mod known;
mod patterns;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
    time::{Duration, SystemTime},
};

use workbay_git::{Cancellation, Repository};
use workbay_protocol::{IoContext, Result};

pub(crate) use self::known::KnownIgnored;
use self::patterns::Patterns;
use crate::{Engine, archive::is_cache, files, model::Context, wording};

const MAX_NAMED: usize = 10;
/// Progress is reported, and work handed to a thread, in batches of this many files.
const BATCH: usize = 200;
/// Each file is made here and then renamed, so that a kill leaves none half written.
const STAGING: &str = ".workbay-copying";

/// The root's ignored files and folders. Finding them is the slow half, and needs no workspace.
pub(crate) struct Candidates<'a> {
    root: &'a Path,
    /// Each with whether it is a folder.
    ignored: Vec<(PathBuf, bool)>,
    /// When the workspace's files were checked out, if that is not just now.
    pub checked_out: Option<SystemTime>,
    pub cancellation: Cancellation,
}

/// What is to be copied, by its path in either checkout.
#[derive(Default)]
struct Selection {
    /// Parents first.
    folders: Vec<PathBuf>,
    files: Vec<PathBuf>,
    /// With a folder in place of its many files.
    names: Vec<PathBuf>,
    notes: Vec<String>,
}

impl<'a> Candidates<'a> {
    pub fn find(root: &'a Path) -> Result<Self> {
        let is_checkout = root.join(".git").is_dir() || workbay_git::linked_git_dir(root).is_some();
        let ignored = if is_checkout { Repository::open(root)?.ignored()? } else { Vec::new() };
        Ok(Self { root, ignored, checked_out: None, cancellation: Default::default() })
    }

    pub fn without_caches(mut self) -> Self {
        self.ignored.retain(|(path, is_folder)| !is_folder || !is_cache(&self.root.join(path)));
        self
    }

    fn select(&self, workspace: &Path, patterns: &Patterns) -> Selection {
        let mut selection = Selection::default();
        let is_wanted =
            |(path, is_folder): &&(PathBuf, bool)| *is_folder || patterns.include(path, false);
        for (ignored, _) in self.ignored.iter().filter(is_wanted) {
            let before = selection.files.len();
            if !files::is_obstructed(workspace, ignored) {
                self.select_in(ignored, workspace, patterns, &mut selection);
            }
            match &selection.files[before..] {
                many if many.len() > MAX_NAMED => selection.names.push(ignored.join("")),
                few => selection.names.extend_from_slice(few),
            }
        }
        selection.names.sort();
        selection
    }

    fn select_in(
        &self,
        ignored: &Path,
        workspace: &Path,
        patterns: &Patterns,
        selection: &mut Selection,
    ) {
        let mut walk =
            walkdir::WalkDir::new(self.root.join(ignored)).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    selection.notes.push(format!("Not copied: {error}."));
                    continue;
                }
            };
            let (kind, from) = (entry.file_type(), entry.path());
            let path = from.strip_prefix(self.root).unwrap_or(from).to_owned();
            let there = workspace.join(&path).symlink_metadata().ok();
            if !kind.is_dir() {
                // A socket or a FIFO belongs to whatever made it.
                let is_wanted =
                    (kind.is_file() || kind.is_symlink()) && patterns.include(&path, false);
                selection.files.extend((is_wanted && there.is_none()).then_some(path));
            } else if !patterns.reach_into(&path)
                || there.as_ref().is_some_and(|it| !it.is_dir())
                || from.join(".git").exists()
            {
                walk.skip_current_dir();
            } else if from.join("pyvenv.cfg").exists() {
                let why = "a virtualenv would go on running the root's code. Have setup make one";
                selection.notes.push(format!("{} was not copied: {why}.", path.display()));
                walk.skip_current_dir();
            } else if there.is_none() && patterns.include(&path, true) {
                selection.folders.push(path);
            }
        }
    }
}

impl Context {
    fn patterns(&self) -> Result<Patterns> {
        let checkouts = [&*self.workspace.path, self.repository.checkout()];
        Patterns::of(checkouts, self.facts.settings.include_globs.as_deref())
    }
}

impl Engine {
    fn secret_files_of_root(&self, context: &Context) -> Vec<PathBuf> {
        let (model, repository) = (self.model(), &context.repository);
        let root = model
            .stored
            .workspaces_of(&repository.id)
            .filter(|it| it.path == repository.checkout());
        root.flat_map(|it| it.secret_files.keys()).map(PathBuf::from).collect()
    }

    /// Those that the workspace would get if it had none, outside caches.
    pub(crate) fn files_to_copy(&self, context: &Context) -> Result<Vec<PathBuf>> {
        let found = self.known_ignored.candidates(context.repository.checkout())?.without_caches();
        let nowhere = context.workspace.path.join(context.id());
        let mut files = found.select(&nowhere, &context.patterns()?).files;
        let secret = self.secret_files_of_root(context);
        files.retain(|path| path.to_str().is_some() && !secret.contains(path));
        files.sort();
        Ok(files)
    }

    /// Copies over nothing, so it can be repeated. Returns the first line for setup's output. A
    /// file that cannot be read is a note on the workspace; one that cannot be written is an error.
    pub(crate) fn copy_ignored_files(
        &self,
        context: &Context,
        found: Option<Candidates<'_>>,
    ) -> Result<Option<String>> {
        if context.is_unapproved_fork() {
            return Ok(None);
        }
        let (root, workspace) = (context.repository.checkout(), &context.workspace.path);
        // First, so that they are there for setup in place of the root's files of those names. A run
        // says why, if they cannot be had.
        _ = self.secrets_of(context).and_then(|it| self.write_secret_files(context.id(), &it));
        let found = found.map_or_else(|| self.known_ignored.candidates(root), Ok)?;
        let Selection { folders, files: mut paths, mut names, mut notes } =
            found.select(workspace, &context.patterns()?);
        let secret = self.secret_files_of_root(context);
        [&mut paths, &mut names]
            .into_iter()
            .for_each(|all| all.retain(|path| !secret.contains(path)));

        // With the id, which no repository can know, so that nothing committed is in the way.
        let staging = workspace.join(format!("{STAGING}-{}", context.id()));
        if !paths.is_empty() {
            files::create_private_dir(&staging)?;
        }
        for folder in &folders {
            fs::create_dir_all(workspace.join(folder))
                .context("create", &workspace.join(folder))?;
        }
        let (done, batches) =
            (AtomicUsize::new(0), paths.chunks(BATCH).enumerate().collect::<Vec<_>>());
        let unread = crate::in_parallel(&batches, |(index, batch)| {
            found.cancellation.check()?;
            let unread = copy_batch(&found, workspace, &staging.join(index.to_string()), batch);
            let done = done.fetch_add(batch.len(), Ordering::Relaxed) + batch.len();
            self.report_progress(
                context.id(),
                format!("Copying ignored files, {done} of {}", paths.len()),
            );
            unread
        });
        self.update(|model| model.progress.remove(context.id()));
        if staging.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            files::remove_tree(&staging)?;
        }
        let unread = unread.into_iter().collect::<Result<Vec<_>>>()?.concat();
        // Last, as a folder may not be writable.
        for folder in folders.iter().rev() {
            _ = root
                .join(folder)
                .metadata()
                .and_then(|it| fs::set_permissions(workspace.join(folder), it.permissions()));
        }

        notes.truncate(MAX_NAMED);
        notes.extend((!unread.is_empty()).then(|| {
            format!("Not copied, as it cannot be read: {}.", wording::some_of(&unread, MAX_NAMED))
        }));
        self.edit(context.id(), |workspace| workspace.notes.extend(notes))?;
        Ok((!names.is_empty())
            .then(|| format!("Copied from {}: {}", root.display(), wording::some_of(&names, 50))))
    }
}

/// Returns those that could not be read.
fn copy_batch(
    found: &Candidates<'_>,
    workspace: &Path,
    staged: &Path,
    paths: &[PathBuf],
) -> Result<Vec<PathBuf>> {
    let mut unread = Vec::new();
    for path in paths {
        let (from, to) = (found.root.join(path), workspace.join(path));
        _ = fs::remove_file(staged);
        match files::copy_entry(&from, staged) {
            Ok(_) if files::exists(&to) => {}
            Ok(_) => {
                found.checked_out.iter().for_each(|time| make_older_than(staged, *time));
                files::move_if_there(staged, &to)?;
            }
            Err(_) if !from.is_symlink() && fs::File::open(&from).is_err() => {
                unread.push(path.clone())
            }
            Err(error) => return Err(error),
        }
    }
    Ok(unread)
}

/// A build's output that is newer than the sources would pass for up to date.
fn make_older_than(file: &Path, time: SystemTime) {
    let is_newer = |it: fs::Metadata| it.is_file() && it.modified().is_ok_and(|own| own >= time);
    if file.symlink_metadata().is_ok_and(is_newer) {
        _ = workbay_system::files::set_modified(file, time - Duration::from_secs(2));
    }
}
