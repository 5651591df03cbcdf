//! Guards uncommitted work against the setup and archive scripts. They are written for a checkout
//! with nothing to lose, and some run `git reset --hard` or copy a stock `.env` over the edited one.

mod put_back;
mod take;

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use workbay_git::Session;
use workbay_protocol::Result;

use crate::{
    Engine, archive::is_cache, blocking, files, model::Context, new_id, store::SetAside, wording,
};

/// What `git reset --hard` removes from the git directory, beside changing the index.
const GIT_STATE: [&str; 6] =
    ["index", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
const FILES: &str = "files";
const LINKS: &str = "links";
const GIT_TRACE: &str = "git-trace";
const MANIFEST: &str = "manifest.json";
/// There only if something was staged.
const STAGED_PATCH: &str = "staged-changes.patch";

/// Written last, so a copy without one was never relied on. Paths need not be UTF-8.
#[derive(Serialize, Deserialize)]
struct Manifest {
    head: Option<String>,
    branch: Option<String>,
    changed: Vec<OsString>,
    /// Ignored files and folders that were copied.
    ignored: Vec<OsString>,
    /// The other ignored ones. A hard link costs nothing, and saves a file from being removed.
    linked: Vec<OsString>,
    /// Committed files that the user had deleted.
    deleted: Vec<OsString>,
}

struct SafetyCopy<'a> {
    folder: PathBuf,
    context: &'a Context,
    git: Session,
}

impl SafetyCopy<'_> {
    fn saved(&self, path: &Path) -> PathBuf {
        self.folder.join(FILES).join(path)
    }

    fn live(&self, path: &Path) -> PathBuf {
        self.context.workspace.path.join(path)
    }
}

impl Engine {
    async fn safety_copy<'a>(&self, context: &'a Context) -> Result<SafetyCopy<'a>> {
        let git = self.git_of(context).await?;
        let git = blocking(|| git.at(&context.workspace.path))?;
        Ok(SafetyCopy { folder: self.pending_safety_copy(context.id()), context, git })
    }

    fn pending_safety_copy(&self, id: &str) -> PathBuf {
        self.layout.safety_copies(id).join("pending")
    }

    /// Returns a variable that the script must be given.
    pub(crate) async fn take_safety_copy(&self, context: &Context) -> Result<(String, String)> {
        let copy = self.safety_copy(context).await?;
        blocking(|| copy.take())?;
        Ok((
            workbay_git::TRACE_VARIABLE.to_owned(),
            copy.folder.join(GIT_TRACE).display().to_string(),
        ))
    }

    /// Returns what the user should know. Whatever is not put back is kept, and named there.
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
        let (outcome, trouble) = match put_back.await {
            Ok(outcome) if outcome.replaced.is_empty() => (outcome, None),
            Ok(outcome) => {
                let trouble = format!(
                    "{} changed while a script ran.",
                    wording::some_of(&outcome.replaced, 5)
                );
                (outcome, Some(trouble))
            }
            Err(error) => (Default::default(), Some(error.message)),
        };
        let set_aside = trouble.map(|trouble| {
            let folder = set_aside(&pending).unwrap_or_else(|_| pending.clone());
            _ = blocking(|| files::remove_tree(&folder.join(LINKS)));
            let folder = folder.join(FILES);
            SetAside {
                note: format!("{trouble} What was there before is in {}", folder.display()),
                folder,
            }
        });
        if set_aside.is_none() {
            _ = blocking(|| files::remove_tree(&pending));
            _ = fs::remove_dir(self.layout.safety_copies(id));
        }
        _ = self.edit(id, |workspace| {
            workspace.notes.retain(|note| Some(note) != outcome.branch_note.as_ref());
            workspace.notes.extend(outcome.branch_note.clone());
            workspace.set_aside.retain(|earlier| earlier.folder.exists());
            workspace.set_aside.extend(set_aside.clone());
        });
        let restored = (!outcome.restored.is_empty()).then(|| {
            format!("Put back what the script wiped: {}", wording::some_of(&outcome.restored, 10))
        });
        restored
            .into_iter()
            .chain(outcome.branch_note)
            .chain(set_aside.map(|kept| kept.note))
            .collect()
    }

    /// The user's versions of files that a script changed.
    pub(crate) fn files_set_aside(&self, id: &str) -> Vec<PathBuf> {
        let copies = fs::read_dir(self.layout.safety_copies(id)).into_iter().flatten().flatten();
        copies.flat_map(|copy| files_of(&copy.path().join(FILES), Path::new(""))).collect()
    }
}

fn set_aside(pending: &Path) -> Result<PathBuf> {
    let kept = pending.with_file_name(&new_id()[..8]);
    files::move_if_there(pending, &kept).map(|()| kept)
}

/// The files and links at or under `path`, relative to `root`, without caches.
fn files_of(root: &Path, path: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(root.join(path)).follow_root_links(false).into_iter();
    let entries =
        walk.filter_entry(|entry| !(entry.file_type().is_dir() && is_cache(entry.path())));
    let entries = entries.flatten().filter(|entry| !entry.file_type().is_dir());
    entries.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned())).collect()
}
