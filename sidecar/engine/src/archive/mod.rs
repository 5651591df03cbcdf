//! Archive, restore and delete.
//!
//! An archive is the workspace itself: its folder and its git directory, each moved aside by one
//! rename. That cannot miss a kind of unsaved work, since it does not look for any. Only
//! afterwards, in the background, is it thinned of what git or setup can make again.

mod delete;
mod editors;
mod merged;
mod restore;
mod thin;

use std::{
    fs,
    path::{Path, PathBuf},
};

pub(crate) use delete::is_trash;
pub(crate) use thin::{Thinning, is_cache};
use workbay_git::Repository;
use workbay_protocol::{
    Activity, Caller, Error, ErrorKind, IoContext, Result, Workspace, WorkspaceKind, methods,
};

use crate::{
    Engine, blocking, files,
    model::Context,
    store::{Phase, Saved},
};

/// Beside a workspace that is on another file system than Workbay's home.
pub(crate) const NEARBY_ARCHIVES: &str = ".workbay-archives";

impl Saved {
    pub(crate) fn files(&self) -> PathBuf {
        self.store.join("files")
    }
}

/// Inside the common directory, beside the objects without which it is of no use.
pub(crate) fn saved_git_dir(common_dir: &Path, workspace: &str) -> PathBuf {
    common_dir.join("workbay").join(workspace)
}

impl Context {
    fn saved_git_dir(&self) -> PathBuf {
        saved_git_dir(&self.repository.common_dir, self.id())
    }

    fn saved(&self) -> Result<&Saved> {
        self.workspace.phase.saved().ok_or_else(|| {
            let name = &self.workspace.name;
            let hint = match self.workspace.kind {
                WorkspaceKind::Root => "The root is never archived or deleted.".to_owned(),
                _ => format!(
                    "Only what `workbay archive {name}` has put away can be restored or deleted."
                ),
            };
            Error::new(ErrorKind::Conflict, format!("{name} is not archived."), hint)
        })
    }
}

impl Engine {
    pub async fn archive(self, caller: Caller, call: methods::Archive) -> Result<Workspace> {
        let context = self.locate(&call.place)?;
        self.take_into_use(&context)?;
        self.archive_workspace(context.id(), caller).await
    }

    pub(crate) async fn archive_workspace(&self, id: &str, caller: Caller) -> Result<Workspace> {
        let (busy, context) = self.begin(id, Activity::Archiving)?;
        context.refuse_if_archived()?;
        let git = self.git_of(&context).await?;
        blocking(|| refuse_if_immovable(&context))?;
        let unsaved = self.until_saved(id).await?;
        let store = blocking(|| self.make_store(&context))?;

        self.stop_runs(context.id(), |owner| !(owner.script.is_agent() && owner.is_caller(caller)))
            .await;
        let stale = self.model().context(context.id())?.workspace.notes;
        let is_spared = self.model().runs.get(id).is_some_and(|runs| !runs.owners.is_empty());
        let spared = is_spared.then(|| "The agent that asked is still running. Its folder is gone, so it must write nothing more.".to_owned());
        let note = self.run_archive_script(&context).await.into_iter().chain(spared).chain(unsaved);
        let _worktrees = self.lock_worktrees(&context.repository.id).await;
        let archived = blocking(|| {
            let workspace = &context.workspace;
            self.write_secret_files(context.id(), &[])?;
            let git = git.at(&workspace.git_dir)?;
            let (head, branch) = std::thread::scope(|scope| {
                let found =
                    scope.spawn(|| Result::Ok((git.commit_of("HEAD")?, git.attached_branch()?)));
                git.pin(context.id(), &workspace.git_dir).and(crate::joined(found))
            })?;
            let had_no_folder = !files::exists(&workspace.path);
            let saved = Saved { store: store.clone(), head, branch, had_no_folder };
            self.edit(context.id(), |workspace| {
                workspace.phase = Phase::Archiving(saved.clone());
                workspace.notes.retain(|note| !stale.contains(note));
                workspace.notes.extend(note);
            })?;
            self.finish_archiving(&context, &saved)
        });
        archived.inspect_err(|_| _ = fs::remove_dir(&store))?;
        drop(busy);
        self.view(context.id())
    }

    /// An empty private folder that the workspace can be renamed into.
    fn make_store(&self, context: &Context) -> Result<PathBuf> {
        let (path, mut parent) = (&context.workspace.path, self.layout.archives());
        files::create_private_dir(&parent)?;
        if files::exists(path) && !files::can_rename(path, &parent) {
            parent = path.with_file_name(NEARBY_ARCHIVES);
            files::create_private_dir(&parent)?;
            fs::write(parent.join(".gitignore"), "*\n").context("write in", &parent)?;
        }
        let store = parent.join(crate::new_id());
        files::create_private_dir(&store).map(|()| store)
    }

    pub(crate) fn finish_archiving(&self, context: &Context, saved: &Saved) -> Result<()> {
        let (workspace, saved_git_dir) = (&context.workspace, context.saved_git_dir());
        // The git directory goes first: `git worktree prune` would remove one with no folder.
        let moved = move_once(&workspace.git_dir, &saved_git_dir)
            .and_then(|()| move_once(&workspace.path, &saved.files()));
        if let Err(error) = moved {
            files::move_if_there(&saved_git_dir, &workspace.git_dir)?;
            self.edit(context.id(), |workspace| workspace.phase = Phase::Active)?;
            return Err(error);
        }
        self.edit(context.id(), |workspace| workspace.phase = Phase::Archived(saved.clone()))?;
        self.thin_in_background(context, saved);
        Ok(())
    }
}

/// After a crash, something new may be where the moved thing was.
fn move_once(from: &Path, to: &Path) -> Result<()> {
    if files::exists(to) { Ok(()) } else { files::move_if_there(from, to) }
}

fn refuse_if_immovable(context: &Context) -> Result<()> {
    let (name, path) = (&context.workspace.name, &context.workspace.path);
    let refuse =
        |message: String, hint: String| Err(Error::new(ErrorKind::Conflict, message, hint));
    if context.workspace.kind == WorkspaceKind::Root {
        let message = "The root checkout cannot be archived.".to_owned();
        return refuse(message, "Name another workspace; `workbay list` shows them.".to_owned());
    }
    if files::exists(path)
        && workbay_git::linked_git_dir(path).as_ref() != Some(&context.workspace.git_dir)
    {
        let hint = "Run `git worktree repair` if it is this workspace, or else move it away.";
        return refuse(
            format!("{} is not linked to the repository.", path.display()),
            hint.to_owned(),
        );
    }
    for checkout in Repository::open(&context.repository.common_dir)?.worktrees()? {
        if checkout.path == *path && checkout.locked {
            let hint =
                format!("If nothing needs it, run `git worktree unlock {}`.", path.display());
            return refuse(format!("{name} is locked in git."), hint);
        }
        if checkout.path != *path && checkout.path.starts_with(path) && checkout.path.exists() {
            let message = format!("{name} holds another checkout, {}.", checkout.path.display());
            return refuse(message, "Archive or move that one first.".to_owned());
        }
    }
    Ok(())
}
