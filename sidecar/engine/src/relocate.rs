//! Follows a repository whose folder has been renamed or moved, so that its archives are not stranded.

use std::path::Path;

use workbay_protocol::Result;

use crate::{
    archive::saved_git_dir,
    files,
    store::{Phase, Stored},
};

/// Points the record of the repository that is now at `common_dir` there, if there is one.
pub(crate) fn follow_move(stored: &mut Stored, common_dir: &Path, root: &Path) -> Result<()> {
    let identity = files::identity(common_dir);
    let moved = stored.repositories.values().find(|record| {
        // A move to another disk makes a new folder, but brings the archives' git directories.
        let has_its_archive =
            || stored.workspaces_of(&record.id).any(|w| saved_git_dir(common_dir, &w.id).exists());
        !record.common_dir.exists() && (record.identity == identity || has_its_archive())
    });
    let Some(old) = moved.cloned() else { return Ok(()) };
    stored.repositories[&old.id].common_dir = common_dir.to_owned();
    for workspace in stored.workspaces.values_mut().filter(|w| w.repository == old.id) {
        let old_git_dir = workspace.git_dir.clone();
        if let Ok(rest) = old_git_dir.strip_prefix(&old.common_dir) {
            workspace.git_dir = common_dir.join(rest).components().collect();
        }
        if let Ok(rest) = workspace.path.strip_prefix(&old.root) {
            workspace.path = root.join(rest).components().collect();
        }
        // What `git worktree repair` would do.
        let is_cut_off = workbay_git::linked_git_dir(&workspace.path) == Some(old_git_dir.clone());
        if workspace.phase == Phase::Active && is_cut_off && workspace.git_dir.exists() {
            let git_dir = &workspace.git_dir;
            workbay_git::relink(&workspace.path, git_dir, git_dir, &old_git_dir)?;
        }
    }
    Ok(())
}
