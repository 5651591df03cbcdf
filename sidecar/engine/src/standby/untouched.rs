//! A prebuilt workspace is a real worktree, so someone may find it and work in it. It is reset or
//! discarded only while it is as setup left it, and otherwise becomes an ordinary workspace.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use workbay_git::Session;
use workbay_protocol::{Result, StandbyMode};

use crate::{
    Engine,
    archive::is_cache,
    blocking,
    files::{self, Durability},
    model::Context,
    stamps::Stamps,
};

/// What a prebuilt workspace was last made from.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Build {
    pub commit: String,
    /// A digest of its plan and of the files that it was given.
    pub inputs: String,
    pub copied: Vec<PathBuf>,
    /// A digest of it as setup left it.
    pub left_as: Option<String>,
    pub left_processes: bool,
    /// Those have been stopped since, or may have been.
    pub needs_processes: bool,
}

impl Engine {
    pub(super) fn build_of(&self, id: &str) -> Build {
        files::read_json(&self.layout.prebuilt(id)).ok().flatten().unwrap_or_default()
    }

    pub(super) fn store_build(&self, id: &str, build: &Build) -> Result<()> {
        files::create_private_dir(&self.layout.logs(id))?;
        files::write_json(&self.layout.prebuilt(id), build, Durability::Relaxed)
    }

    /// For when setup has ended, in whatever way.
    pub(crate) async fn remember_how_setup_left(
        &self,
        id: &str,
        left_processes: bool,
    ) -> Result<()> {
        let context = self.model().context(id)?;
        if context.workspace.prebuilt.is_none() {
            return Ok(());
        }
        let (git, build) =
            (self.git_at(&context.repository, &context.workspace.path).await?, self.build_of(id));
        blocking(|| {
            let build = Build { left_processes, needs_processes: left_processes, ..build };
            self.store_build(
                id,
                &Build { left_as: Some(look(&git, &context, &build)?.digest), ..build },
            )
        })
    }

    /// For when what setup left running has ended by itself.
    pub(crate) fn forget_setups_processes(&self, id: &str) {
        if self.layout.prebuilt(id).exists() {
            _ = self.store_build(id, &Build { needs_processes: false, ..self.build_of(id) });
        }
    }

    /// Says whether it is still a prebuilt one.
    pub(super) async fn keep_if_touched(&self, context: &Context) -> Result<bool> {
        let Context { repository, workspace, .. } = context;
        let (git, build) =
            (self.git_at(repository, &workspace.path).await?, self.build_of(&workspace.id));
        let now = blocking(|| look(&git, context, &build))?;
        let is_untouched = now.is_in_place
            && build.left_as.as_ref().map_or(now.is_clean, |then| *then == now.digest);
        if is_untouched || workspace.prebuilt.is_none() {
            return Ok(workspace.prebuilt.is_some());
        }
        let note = match build.left_as {
            Some(_) => {
                "It was prebuilt, and has been changed since, so it is kept. \
                        Prebuilding is off until `workbay standby prebuilt`."
            }
            None => {
                "It was being prebuilt when the sidecar was lost, and has changes, so it is kept."
            }
        };
        self.save(|stored| {
            // Or a setup that is the cause would fill the disk with such workspaces.
            let standby = stored.repositories[&repository.id].standby.as_mut();
            if let Some(mode) = standby.filter(|_| build.left_as.is_some()) {
                *mode = StandbyMode::Checkout.min(*mode);
            }
            let record = stored.workspace_mut(&workspace.id)?;
            record.prebuilt = None;
            record.notes.push(note.to_owned());
            Ok(false)
        })
    }

    /// For a prebuilt one that the user has begun to use. Does nothing to any other.
    pub(crate) fn take_into_use(&self, context: &Context) -> Result<()> {
        if context.workspace.prebuilt.is_some() {
            self.model().refuse_if_busy(&context.workspace)?;
            self.edit(context.id(), |workspace| workspace.prebuilt = None)?;
            self.tend_soon(&context.repository.id);
        }
        Ok(())
    }
}

struct Look {
    /// Of all that is not in its commit, caches aside.
    digest: String,
    /// It is on its own branch, at the commit that it was given.
    is_in_place: bool,
    is_clean: bool,
}

fn look(git: &Session, context: &Context, build: &Build) -> Result<Look> {
    let Context { repository, workspace, .. } = context;
    let (path, root) = (&workspace.path, repository.checkout());
    let is_in_place = git.commit_of("HEAD")?.as_ref() == Some(&build.commit)
        && workbay_git::branch_of(&workspace.git_dir) == workspace.own_branch;
    let (changed, mut ignored) = git.changed_and_ignored_paths()?;
    // A service goes on writing its logs and data.
    let is_env = |it: &PathBuf| {
        it.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".env"))
    };
    ignored.retain(|it| !is_cache(&path.join(it)) && (!build.left_processes || is_env(it)));
    ignored.retain(|it| workspace.secret_files.keys().all(|name| it.as_os_str() != name.as_str()));
    let is_clean = changed.is_empty()
        && ignored.iter().all(|it| build.copied.iter().any(|copy| copy.starts_with(it)))
        && build.copied.iter().all(|it| files::are_alike(&path.join(it), &root.join(it)));
    let ignored_files = ignored.iter().filter(|it| !path.join(it).is_dir()).cloned();
    let stamps =
        Stamps::of(path, changed.into_iter().chain(ignored_files).chain(build.copied.clone()));
    Ok(Look {
        digest: files::digest_of(&format!("{:?}", (ignored, stamps))),
        is_in_place,
        is_clean,
    })
}
