//! The only step that destroys work.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use workbay_git::{Git, Objects};
use workbay_protocol::{Activity, Caller, Loss, Result, methods};

use super::NEARBY_ARCHIVES;
use crate::{
    Engine, blocking, files,
    model::Context,
    new_id,
    store::{Phase, Saved},
    trust::refuse_agent,
    wording::{count, some_of},
};

const TRASH_PREFIX: &str = "trash-";

impl Engine {
    pub async fn loss(self, _: Caller, call: methods::PreviewDelete) -> Result<Loss> {
        self.measure_loss(&self.locate(&call.place)?).await
    }

    pub async fn delete(self, caller: Caller, call: methods::Delete) -> Result<Loss> {
        refuse_agent(caller, "delete a workspace")?;
        self.delete_workspace(self.locate(&call.place)?.id()).await
    }

    pub(crate) async fn delete_workspace(&self, id: &str) -> Result<Loss> {
        let (_busy, context) = self.begin(id, Activity::Deleting)?;
        let loss = self.measure_loss(&context).await?;
        let (saved, git) = (context.saved()?, self.git_of(&context).await?);
        self.edit(context.id(), |workspace| workspace.phase = Phase::Deleting(saved.clone()))?;
        blocking(|| self.finish_deleting(&git, &context, saved))?;
        Ok(loss)
    }

    pub(crate) async fn measure_loss(&self, context: &Context) -> Result<Loss> {
        let saved = context.saved()?;
        self.until_thinned(context.id()).await;
        let git = self.git_of(context).await?;
        blocking(|| {
            let objects = Objects::open(&context.repository.common_dir).ok();
            let mut files = files_under(&saved.files(), |link| {
                let both = objects.as_ref().zip(saved.head.as_ref());
                both.is_some_and(|(objects, head)| objects.blob_at(head, link).is_some())
            });
            files.extend(self.files_set_aside(context.id()));
            let (mut commits, mut in_submodules, mut unpushed, mut is_staged) = (0, 0, 0, false);
            if let Some(head) = saved.head.as_ref().filter(|_| context.saved_git_dir().exists()) {
                let git = git.at(&context.saved_git_dir())?;
                (commits, is_staged) =
                    (git.commits_on_no_branch(head)?, !git.staged_patch(head)?.is_empty());
                in_submodules = git.unpushed_commits_of_submodules()?;
                let target = context.workspace.target_branch.as_deref().unwrap_or_default();
                unpushed = git
                    .unpushed_commits(head, &git.branches()?.tips(target))?
                    .saturating_sub(commits);
            }
            let has_state = ["rebase-merge", "rebase-apply", "MERGE_HEAD"]
                .iter()
                .any(|it| context.saved_git_dir().join(it).exists());
            let parts = [
                (!files.is_empty()).then(|| {
                    format!("{} in no commit: {}", count(files.len(), "file"), some_of(&files, 10))
                }),
                is_staged.then(|| "its staged changes".to_owned()),
                (commits > 0)
                    .then(|| format!("{} on no branch", count(commits as usize, "commit"))),
                (in_submodules > 0).then(|| {
                    format!("{} in submodules, not pushed", count(in_submodules as usize, "commit"))
                }),
                has_state.then(|| "a merge or rebase in progress".to_owned()),
            ];
            let lines: String =
                parts.into_iter().flatten().map(|part| format!("\n  - {part}")).collect();
            let mut text = match lines.is_empty() {
                true => "It holds no uncommitted work.".to_owned(),
                false => format!("This loses for good:{lines}"),
            };
            if unpushed > 0 {
                let branch = saved
                    .branch
                    .as_ref()
                    .map_or("a branch".to_owned(), |name| format!("the branch {name}"));
                text += &format!(
                    "\nNot pushed, and kept on {branch}: {}.",
                    count(unpushed as usize, "commit")
                );
            }
            Ok(Loss { files: files.len() as u32, commits: commits + in_submodules, unpushed, text })
        })
    }

    pub(crate) fn finish_deleting(
        &self,
        git: &Git,
        context: &Context,
        saved: &Saved,
    ) -> Result<()> {
        let (id, common_dir) = (context.id(), &context.repository.common_dir);
        if common_dir.exists() {
            let git = git.at(common_dir)?;
            git.unpin(id)?;
            // The branch stays unless it has nothing of its own and nobody is using it.
            let workspace = &context.workspace;
            if let (Some(branch), Some(head), Some(target)) =
                (&workspace.own_branch, &saved.head, &workspace.target_branch)
                && branch != target
                && git
                    .branches()?
                    .tips(target)
                    .iter()
                    .any(|tip| git.is_ancestor(head, tip) == Ok(true))
                && git.checkouts_on(branch)? == 0
            {
                git.delete_branch(branch, head)?;
            }
        }
        files::remove_tree(&context.saved_git_dir())?;
        for folder in [&saved.store, &self.layout.safety_copies(id), &self.layout.logs(id)] {
            files::remove_tree(folder)?;
        }
        self.save(|stored| Ok(_ = stored.workspaces.shift_remove(id)))?;
        self.let_go_of_removed();
        Ok(())
    }

    /// Renames a folder of Workbay's own out of the way, and removes it in the background.
    pub(super) fn discard(&self, folder: &Path) -> Result<()> {
        let trash = folder.with_file_name(format!("{TRASH_PREFIX}{}", new_id()));
        files::move_if_there(folder, &trash)?;
        self.empty_trash(trash);
        Ok(())
    }

    /// Finishes what [`Self::discard`] began before a restart, and removes the empty folder of an
    /// archive that never began. Any other may be from a state file that was set aside.
    pub(crate) fn sweep_trash(&self) {
        let workspaces = self.model().stored.workspaces.clone();
        let stores: HashSet<_> =
            workspaces.values().filter_map(|it| Some(&it.phase.saved()?.store)).collect();
        let nearby = workspaces.values().map(|it| it.path.with_file_name(NEARBY_ARCHIVES));
        let parents: HashSet<_> = nearby.chain([self.layout.archives()]).collect();
        for entry in parents.iter().flat_map(fs::read_dir).flatten().flatten() {
            if is_trash(&entry.path()) {
                self.empty_trash(entry.path());
            } else if !stores.contains(&entry.path()) {
                _ = fs::remove_dir(entry.path());
            }
        }
    }

    fn empty_trash(&self, trash: PathBuf) {
        let engine = self.clone();
        self.update(|model| model.chores += 1);
        tokio::task::spawn_blocking(move || {
            _ = files::remove_tree(&trash);
            engine.update(|model| model.chores -= 1);
        });
    }
}

pub(crate) fn is_trash(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(TRASH_PREFIX))
}

/// Relative paths. Thinning keeps a link even when it is committed.
fn files_under(root: &Path, is_committed: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(root).sort_by_file_name().into_iter();
    // A nested repository's history counts once, as its `.git`.
    let entries =
        walk.filter_entry(|entry| !entry.path().parent().is_some_and(|p| p.ends_with(".git")));
    let entries = entries.flatten().filter(|entry| match entry.file_name() == ".git" {
        true => entry.file_type().is_dir(),
        false if entry.path_is_symlink() => {
            !entry.path().strip_prefix(root).is_ok_and(&is_committed)
        }
        false => entry.file_type().is_file(),
    });
    entries.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned())).collect()
}
