//! Drops from an archive what can be made again: caches, and files that the commit has byte for
//! byte. An archive is whole at every moment of this, so it can be cancelled or killed.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use serde::{Deserialize, Serialize};
use workbay_git::{Objects, Session};
use workbay_protocol::{IoContext, Result};

use crate::{
    Engine, blocking,
    files::{self, Durability},
    model::Context,
    store::Saved,
};

/// docs/workspaces.md lists these for users.
const CACHES: [&str; 16] = [
    ".angular",
    ".gradle",
    ".mypy_cache",
    ".next",
    ".nuxt",
    ".parcel-cache",
    ".pnpm-store",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit",
    ".tox",
    ".turbo",
    ".venv",
    ".vite",
    "__pycache__",
    "node_modules",
];

/// It must also be ignored before it may be dropped.
pub(crate) fn is_cache(folder: &Path) -> bool {
    CACHES.iter().any(|name| folder.ends_with(name)) || folder.join("CACHEDIR.TAG").is_file()
}

#[derive(Clone, Default)]
pub(crate) struct Thinning(Arc<AtomicBool>);

impl Thinning {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Serialize, Deserialize)]
struct Dropped {
    path: PathBuf,
    blob: String,
    mode: u32,
}

impl Saved {
    fn dropped_list(&self) -> PathBuf {
        self.store.join("dropped.json")
    }

    fn trash(&self) -> PathBuf {
        self.store.join("trash")
    }

    pub(crate) fn needs_thinning(&self) -> bool {
        !self.had_no_folder && (!self.dropped_list().exists() || self.trash().exists())
    }

    /// Writes the dropped files again.
    pub(super) fn fill_in(&self, common_dir: &Path) -> Result<()> {
        let dropped: Vec<Dropped> = files::read_json(&self.dropped_list())?.unwrap_or_default();
        let fill = |(index, part): (usize, &[Dropped])| -> Result<()> {
            let objects = Objects::open(common_dir)?;
            // By way of another name: half a file would pass for the user's edit.
            let partial = self.store.join(format!("partial-{index}"));
            for file in part {
                let path = self.files().join(&file.path);
                if !files::exists(&path) {
                    fs::write(&partial, objects.read(&file.blob)?).context("write", &path)?;
                    files::set_mode(&partial, file.mode).context("write", &path)?;
                    files::move_if_there(&partial, &path)?;
                }
            }
            Ok(())
        };
        let parts: Vec<_> = dropped.chunks(dropped.len() / 8 + 1).enumerate().collect();
        crate::in_parallel(&parts, |part| fill(*part)).into_iter().collect()
    }
}

impl Engine {
    pub(crate) fn thin_in_background(&self, context: &Context, saved: &Saved) {
        let (engine, context, saved) = (self.clone(), context.clone(), saved.clone());
        let thinning = Thinning::default();
        self.update(|model| model.thinning.insert(context.id().to_owned(), thinning.clone()));
        tokio::spawn(async move {
            let git = engine.git_at(&context.repository, &context.repository.common_dir).await;
            if let Err(error) =
                git.and_then(|git| blocking(|| thin(&git, &context, &saved, &thinning)))
            {
                tracing::warn!(%error, "an archive keeps more than it needs to");
            }
            if !thinning.is_cancelled() {
                let bytes = blocking(|| {
                    files::size_on_disk(&saved.store)
                        + files::size_on_disk(&context.saved_git_dir())
                });
                _ = engine.edit(context.id(), |workspace| workspace.archive_bytes = Some(bytes));
            }
            engine.update(|model| model.thinning.remove(context.id()));
        });
    }

    pub(super) async fn until_thinned(&self, id: &str) {
        self.until(|model| (!model.thinning.contains_key(id)).then_some(())).await;
    }

    pub(super) async fn cancel_thinning(&self, id: &str) {
        self.model().thinning.get(id).inspect(|thinning| thinning.cancel());
        self.until_thinned(id).await;
    }
}

fn thin(git: &Session, context: &Context, saved: &Saved, thinning: &Thinning) -> Result<()> {
    if saved.needs_thinning() && !saved.dropped_list().exists() {
        trash_caches(git, context, saved)?;
        drop_committed_files(context, saved, thinning)?;
    }
    if thinning.is_cancelled() { Ok(()) } else { files::remove_tree(&saved.trash()) }
}

fn trash_caches(git: &Session, context: &Context, saved: &Saved) -> Result<()> {
    let root = saved.files();
    let mut caches = Vec::new();
    let mut walk = walkdir::WalkDir::new(&root).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let Some(folder) = entry.ok().filter(|entry| entry.file_type().is_dir()) else { continue };
        // What a submodule or a nested repository ignores and tracks is its own business.
        let is_repository = files::exists(&folder.path().join(".git"));
        if !is_repository && is_cache(folder.path()) {
            caches.extend(folder.path().strip_prefix(&root).map(Path::to_owned));
        } else if !is_repository {
            continue;
        }
        walk.skip_current_dir();
    }
    if caches.is_empty() {
        return Ok(());
    }
    for cache in git.ignored_among(&root, &context.saved_git_dir(), &caches)? {
        files::move_if_there(&root.join(cache), &saved.trash().join(crate::new_id()))?;
    }
    Ok(())
}

fn drop_committed_files(context: &Context, saved: &Saved, thinning: &Thinning) -> Result<()> {
    let (objects, root) = (Objects::open(&context.repository.common_dir)?, saved.files());
    let committed = saved.head.as_deref().map(|head| objects.files(head)).transpose()?;
    // A shell or an agent that was in the folder has moved along with it, and may still write.
    let stamp = |path: &Path| {
        let metadata = root.join(path).symlink_metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), files::mode(&metadata)))
    };
    let (mut dropped, mut stamps) = (Vec::new(), Vec::new());
    for file in committed.into_iter().flatten().filter(|file| file.path.to_str().is_some()) {
        if thinning.is_cancelled() {
            return Ok(());
        }
        if let Some(before) = stamp(&file.path)
            && !files::is_obstructed(&root, &file.path)
            && objects.matches(&file.blob, &root.join(&file.path))
        {
            dropped.push(Dropped { path: file.path, blob: file.blob, mode: before.2 });
            stamps.push(before);
        }
    }
    files::write_json(&saved.dropped_list(), &dropped, Durability::Synced)?;
    for (file, before) in dropped.iter().zip(stamps) {
        if stamp(&file.path) == Some(before) {
            _ = fs::remove_file(root.join(&file.path));
        }
    }
    Ok(())
}
