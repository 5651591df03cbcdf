//! Guards uncommitted work against a setup script. Most are written for a fresh checkout, and some
//! run `git reset --hard` or copy a stock `.env` over the edited one.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use workbay_git::{Objects, Session};
use workbay_protocol::{IoContext, Result};

use crate::{
    Engine,
    archive::is_cache,
    blocking, copy,
    files::{self, Durability},
    model::Context,
    new_id,
};

/// What `git reset --hard` removes from the git directory, beside changing the index.
const GIT_STATE: [&str; 6] =
    ["index", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
const MAX_NOTES: usize = 5;
const TEMPLATE_ENDINGS: [&str; 4] = ["example", "sample", "template", "dist"];

/// Written last, so a copy without one was never relied on.
#[derive(Serialize, Deserialize)]
struct Manifest {
    head: Option<String>,
    was_staged: bool,
    /// Copied files, and folders that are ignored as a whole.
    paths: Vec<PathBuf>,
    /// Committed files that the user had deleted.
    deleted: Vec<PathBuf>,
}

struct SafetyCopy<'a> {
    folder: PathBuf,
    context: &'a Context,
    git: Session,
}

impl Engine {
    async fn safety_copy<'a>(&self, context: &'a Context) -> Result<SafetyCopy<'a>> {
        let git = self.git_at(&context.repository, &context.workspace.path).await?;
        Ok(SafetyCopy { folder: self.pending_safety_copy(context.id()), context, git })
    }

    pub(crate) fn pending_safety_copy(&self, id: &str) -> PathBuf {
        self.layout.safety_copies(id).join("pending")
    }

    pub(crate) async fn take_safety_copy(&self, context: &Context) -> Result<()> {
        let copy = self.safety_copy(context).await?;
        blocking(|| copy.take())
    }

    /// Returns what the user should know. Whatever cannot be put back is kept, and named there.
    pub(crate) async fn put_back_safety_copy(&self, id: &str) -> Vec<String> {
        let pending = self.pending_safety_copy(id);
        if !pending.exists() {
            return Vec::new();
        }
        let put_back = async {
            let context = self.model().context(id)?;
            let copy = self.safety_copy(&context).await?;
            blocking(|| copy.put_back())
        };
        let kept = pending.with_file_name(&new_id()[..8]);
        let (mut notes, warning) = match put_back.await {
            Ok((restored, replaced)) => {
                let restored = (!restored.is_empty())
                    .then(|| format!("Put back what setup wiped: {}", copy::list(&restored, 10)));
                let replaced = (!replaced.is_empty())
                    .then(|| format!("Setup changed {}.", copy::list(&replaced, 5)));
                (Vec::from_iter(restored), replaced)
            }
            Err(error) => (Vec::new(), Some(error.message)),
        };
        let warning = warning.map(|warning| {
            let place =
                if fs::rename(pending.join("files"), &kept).is_ok() { &kept } else { &pending };
            format!("{warning} What was there before is in {}", place.display())
        });
        if warning.is_none() || kept.exists() {
            _ = files::remove_tree(&pending);
            _ = fs::remove_dir(self.layout.safety_copies(id));
        }
        _ = self.edit(id, |workspace| {
            workspace.restored = false;
            workspace.notes.extend(warning.clone());
            workspace.notes.drain(..workspace.notes.len().saturating_sub(MAX_NOTES));
        });
        notes.extend(warning);
        notes
    }
}

impl SafetyCopy<'_> {
    fn manifest(&self) -> PathBuf {
        self.folder.join("manifest.json")
    }

    fn saved(&self, path: &Path) -> PathBuf {
        self.folder.join("files").join(path)
    }

    fn live(&self, path: &Path) -> PathBuf {
        self.context.workspace.path.join(path)
    }

    fn take(&self) -> Result<()> {
        files::remove_tree(&self.folder)?;
        files::create_private_dir(&self.folder.join("files"))?;
        let (mut changed, mut ignored) = self.git.changed_and_ignored_paths()?;
        // A user who asks for setup wants its output made anew; one who restores wants it all back.
        let is_env = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".env"))
        };
        ignored.retain(|path| {
            self.context.workspace.restored || is_env(path) && !self.live(path).is_dir()
        });
        changed.extend(ignored);
        changed.sort();
        changed.dedup();
        changed.retain(|path| path.to_str().is_some() && !is_cache(&self.live(path)));
        let (paths, deleted): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|path| files::exists(&self.live(path)));
        for path in &paths {
            for file in files_of(&self.context.workspace.path, path) {
                files::copy_entry(&self.live(&file), &self.saved(&file))?;
            }
        }
        for name in GIT_STATE {
            let file = self.context.workspace.git_dir.join(name);
            if file.exists() {
                files::copy_entry(&file, &self.folder.join(name))?;
            }
        }
        let head = self.git.commit_of("HEAD")?;
        let was_staged =
            head.as_deref().map_or(Ok(false), |head| self.git.has_staged_changes(head))?;
        let manifest = Manifest { head, was_staged, paths, deleted };
        files::write_json(&self.manifest(), &manifest, Durability::Synced)
    }

    /// Returns what it put back, and what setup replaced with something new.
    fn put_back(&self) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let Some(manifest) = files::read_json::<Manifest>(&self.manifest())? else {
            return Ok(Default::default());
        };
        let (mut restored, mut replaced) = (Vec::new(), Vec::new());
        let mut head = self.git.commit_of("HEAD")?;
        if let Some(earlier) = manifest.head.as_deref().filter(|_| head != manifest.head)
            && self.git.undo_reset_from(earlier)?
        {
            restored.push("the branch's commits".into());
            head.clone_from(&manifest.head);
        }
        let objects = Objects::open(&self.context.repository.common_dir)?;
        let is_committed = |path: &Path| {
            let blob = head.as_deref().and_then(|head| objects.blob_at(head, path));
            blob.is_some_and(|blob| objects.matches(&blob, &self.live(path)))
        };

        for path in &manifest.paths {
            // Old files mixed into a folder that setup made anew, a database say, would break it.
            let is_whole_again = !self.saved(path).is_dir() || !files::exists(&self.live(path));
            for file in files_of(&self.folder.join("files"), path) {
                let (saved, live) = (self.saved(&file), self.live(&file));
                let is_wiped = !live.exists()
                    || is_committed(&file)
                    || self.context.workspace.restored && self.is_stock(&file);
                if files::are_alike(&saved, &live) {
                    _ = fs::remove_file(saved);
                } else if is_whole_again
                    && is_wiped
                    && !files::is_obstructed(&self.context.workspace.path, &file)
                {
                    _ = fs::remove_file(&live);
                    files::copy_entry(&saved, &live)?;
                    _ = fs::remove_file(saved);
                    restored.push(file);
                } else {
                    replaced.push(file);
                }
            }
        }
        for path in manifest.deleted.iter().filter(|path| is_committed(path)) {
            fs::remove_file(self.live(path)).context("remove", path)?;
        }
        if let Some(head) = head.as_deref().filter(|_| head == manifest.head)
            && manifest.was_staged
            && !self.git.has_staged_changes(head)?
        {
            self.put_back_git_state()?;
            restored.push("the staged changes".into());
        }
        Ok((restored, replaced))
    }

    fn put_back_git_state(&self) -> Result<()> {
        let git_dir = &self.context.workspace.git_dir;
        for name in GIT_STATE.into_iter().filter(|name| self.folder.join(name).exists()) {
            // Git's own way to replace a file, which fails if git is at work on it.
            let lock = git_dir.join(format!("{name}.lock"));
            files::copy_entry(&self.folder.join(name), &lock)?;
            files::move_if_there(&lock, &git_dir.join(name))?;
        }
        self.git.refresh_index()
    }

    /// A copy of the root's file or of a template, or a link to one: nothing that a person wrote here.
    fn is_stock(&self, path: &Path) -> bool {
        let live = self.live(path);
        let templates = TEMPLATE_ENDINGS.map(|ending| live.with_added_extension(ending));
        let roots = Some(self.context.repository.root.join(path)).filter(|file| *file != live);
        let mut stock = templates.into_iter().chain(roots);
        stock.any(|file| {
            files::are_alike(&file, &live) || fs::read_link(&live).is_ok_and(|to| to == file)
        })
    }
}

/// The files and links at or under `path`, relative to `root`, without caches.
fn files_of(root: &Path, path: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(root.join(path)).follow_root_links(false).into_iter();
    let entries =
        walk.filter_entry(|entry| !(entry.file_type().is_dir() && is_cache(entry.path())));
    let entries = entries.flatten().filter(|entry| !entry.file_type().is_dir());
    entries.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned())).collect()
}
