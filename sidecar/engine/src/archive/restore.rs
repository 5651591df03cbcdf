use std::{fs, path::PathBuf};

use workbay_git::{Git, Repository, Session};
use workbay_protocol::{
    Activity, Caller, Error, ErrorKind, IoContext, Result, Workspace, WorkspaceKind, methods,
};

use crate::{
    Engine, blocking, files,
    model::Context,
    names,
    runs::{Arrival, Occasion},
    store::{Phase, Saved},
};

impl Engine {
    pub async fn restore(self, _: Caller, call: methods::Restore) -> Result<Workspace> {
        let (busy, context) = self.begin(self.locate(&call.place)?.id(), Activity::Restoring)?;
        let (id, saved) = (context.id(), context.saved()?);
        let git = self.git_of(&context).await?;
        if !matches!(context.workspace.phase, Phase::Restoring(_)) {
            refuse_if_unrestorable(&context)?;
        }
        self.cancel_thinning(id).await;
        let worktrees = self.lock_worktrees(&context.repository.id).await;
        blocking(|| {
            if !matches!(context.workspace.phase, Phase::Restoring(_)) {
                saved.fill_in(&context.repository.common_dir)?;
                self.edit(id, |workspace| workspace.phase = Phase::Restoring(saved.clone()))?;
            }
            self.finish_restoring(&git, &context, saved)
        })?;
        drop(worktrees);
        self.settle_soon(id);

        let context = self.look_at(id)?;
        let is_managed = context.workspace.kind == WorkspaceKind::Managed;
        let copied = is_managed.then(|| blocking(|| self.copy_ignored_files(&context, None)));
        let copied = copied.transpose().or_else(|error| {
            self.edit(id, |workspace| workspace.notes.push(error.to_string())).map(|()| None)
        })?;
        // In another tool's worktree, only if the user has run it there before.
        if is_managed || self.view(id)?.setup.is_some() {
            let copied = copied.flatten();
            self.begin_setup(id, Occasion::Restored(Arrival { busy, copied, size: call.size }))
                .await;
        } else {
            drop(busy);
        }
        self.view(id)
    }

    pub(crate) fn finish_restoring(
        &self,
        git: &Git,
        context: &Context,
        saved: &Saved,
    ) -> Result<()> {
        let workspace = &context.workspace;
        files::move_if_there(&saved.files(), &workspace.path)?;
        fs::create_dir_all(&workspace.path).context("create", &workspace.path)?;
        let git_dir = bring_back_git_dir(context)?;
        let moved = settle_branch(&git.at(&workspace.path)?, &workspace.name, saved)?;
        let (new_branch, note) = moved.unzip();
        // Config can depend on the branch, which may just have changed.
        let inside = git.at(&workspace.path)?;
        if saved.had_no_folder {
            inside.check_out_index()?;
        }
        inside.refresh_index()?;
        // The workspace is whole again; what is left of the archive is only clutter.
        let tidied = inside.unpin(context.id()).and_then(|()| self.discard(&saved.store));
        tidied.unwrap_or_else(|error| tracing::warn!(%error, "could not tidy up after a restore"));
        self.edit(context.id(), |workspace| {
            (workspace.phase, workspace.restored) = (Phase::Active, true);
            workspace.archive_bytes = None;
            (workspace.git_dir, workspace.notes) = (git_dir, Vec::from_iter(note));
            workspace.own_branch = new_branch.or(workspace.own_branch.take());
        })
    }
}

/// Under its old name, unless another worktree has taken that.
fn bring_back_git_dir(context: &Context) -> Result<PathBuf> {
    let (workspace, parked) = (&context.workspace, context.saved_git_dir());
    if !parked.exists() {
        return Ok(Repository::open(&workspace.path)?.git_dir());
    }
    let mut git_dir = workspace.git_dir.clone();
    while files::exists(&git_dir) {
        git_dir.as_mut_os_string().push("1");
    }
    workbay_git::relink(&workspace.path, &parked, &git_dir, &workspace.git_dir)?;
    files::move_if_there(&parked, &git_dir).map(|()| git_dir)
}

/// Puts HEAD at the archived commit. Returns the new branch, if that took one, and a note.
fn settle_branch(git: &Session, name: &str, saved: &Saved) -> Result<Option<(String, String)>> {
    let rebase = git.stopped_rebase();
    let (branch, head) = match &rebase {
        Some((file, began_at)) => {
            let name = fs::read_to_string(file).unwrap_or_default();
            (name.trim_end().strip_prefix("refs/heads/").map(str::to_owned), Some(began_at))
        }
        None => (
            git.attached_branch()?.filter(|it| Some(it) == saved.branch.as_ref()),
            saved.head.as_ref(),
        ),
    };
    let (Some(branch), Some(head)) = (&branch, head) else { return Ok(None) };
    let branches = git.branches()?;
    let why = match branches.local(branch) {
        _ if git.checkouts_on(branch)? > usize::from(rebase.is_none()) => {
            Some("is checked out elsewhere")
        }
        Some(commit) => (commit != head).then_some("has moved"),
        None => git.create_branch(branch, head).err().map(|_| "cannot be made again"),
    };
    let Some(why) = why else { return Ok(None) };
    let new = names::unique(&format!("{name}-restored"), |name| branches.local(name).is_some());
    git.create_branch(&new, head)?;
    match &rebase {
        Some((file, _)) => fs::write(file, format!("refs/heads/{new}\n")).context("write", file)?,
        None => git.point_head_at(&new)?,
    }
    let note = format!("The branch {branch} {why}, so the workspace is on {new}.");
    Ok(Some((new, note)))
}

fn refuse_if_unrestorable(context: &Context) -> Result<()> {
    let (path, saved) = (&context.workspace.path, context.saved()?);
    let lost = [Some(context.saved_git_dir()), (!saved.had_no_folder).then(|| saved.files())];
    if let Some(lost) = lost.into_iter().flatten().find(|part| !part.exists()) {
        let message = format!("Part of the archive, {}, is missing.", lost.display());
        let hint =
            format!("Put it back. The files that are left are in {}.", saved.store.display());
        return Err(Error::new(ErrorKind::MissingFolder, message, hint));
    }
    // An editor that had it open may have made the folder again, empty.
    if files::exists(path) && fs::remove_dir(path).is_err() {
        let message = format!("Something else is now at {}.", path.display());
        return Err(Error::new(ErrorKind::Taken, message, "Move it away, then restore again."));
    }
    Ok(())
}
