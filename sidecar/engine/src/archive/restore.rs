use std::fs;

use workbay_git::{Git, Repository};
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
        let git = self.git(&context.repository).await?;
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

        let context = self.look_at(id)?;
        let is_managed = context.workspace.kind == WorkspaceKind::Managed;
        let copied = is_managed.then(|| blocking(|| self.copy_ignored_files(&context)));
        let copied = copied.transpose().or_else(|error| {
            self.edit(id, |workspace| workspace.notes.push(error.to_string())).map(|()| None)
        })?;
        // In another tool's worktree, only if the user has run it there before.
        if is_managed || self.view(id)?.setup.is_some() {
            let copied = copied.unwrap_or_default();
            self.begin_setup(id, Occasion::Restored(Arrival { busy, copied, size: call.size }));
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
        let (workspace, common_dir) = (&context.workspace, &context.repository.common_dir);
        let saved_git_dir = context.saved_git_dir();
        files::move_if_there(&saved.files(), &workspace.path)?;
        fs::create_dir_all(&workspace.path).context("create", &workspace.path)?;
        let git_dir = if saved_git_dir.exists() {
            let worktrees = common_dir.join("worktrees");
            let old_name = workspace.git_dir.file_name().unwrap_or_default().to_string_lossy();
            let candidates =
                (0..).map(|n| if n == 0 { old_name.to_string() } else { format!("{old_name}{n}") });
            let git_dir =
                candidates.map(|name| worktrees.join(name)).find(|dir| !files::exists(dir));
            let git_dir = git_dir.unwrap_or_default();
            workbay_git::relink(&workspace.path, &saved_git_dir, &git_dir, &workspace.git_dir)?;
            files::move_if_there(&saved_git_dir, &git_dir)?;
            git_dir
        } else {
            Repository::open(&workspace.path)?.git_dir()
        };

        let inside = git.at(&workspace.path)?;
        let mut notes = Vec::new();
        let mut own_branch = workspace.own_branch.clone();
        if let (Some(branch), Some(head)) = (&saved.branch, &saved.head)
            && inside.attached_branch()?.as_ref() == Some(branch)
        {
            let branches = inside.branches()?;
            let why = match branches.local(branch) {
                _ if inside.checkouts_on(branch)? > 1 => Some("is checked out elsewhere"),
                Some(commit) => (commit != head).then_some("has moved"),
                None => inside.create_branch(branch, head).err().map(|_| "cannot be made again"),
            };
            if let Some(why) = why {
                let wanted = format!("{}-restored", workspace.name);
                let new = names::unique(&wanted, |name| branches.local(name).is_some());
                inside.create_branch(&new, head)?;
                inside.point_head_at(&new)?;
                notes.push(format!("The branch {branch} {why}, so the workspace is on {new}."));
                own_branch = Some(new);
            }
        }
        // Config can depend on the branch, which may just have changed.
        let inside = git.at(&workspace.path)?;
        if saved.had_no_folder {
            inside.check_out_index()?;
        }
        inside.refresh_index()?;
        self.edit(context.id(), |workspace| {
            (workspace.phase, workspace.restored) = (Phase::Active, true);
            (workspace.git_dir, workspace.notes, workspace.own_branch) =
                (git_dir, notes, own_branch);
        })?;

        // The workspace is whole again; what is left of the archive is only clutter.
        let tidied = inside.unpin(context.id()).and_then(|()| self.discard(&saved.store));
        tidied.unwrap_or_else(|error| tracing::warn!(%error, "could not tidy up after a restore"));
        Ok(())
    }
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
