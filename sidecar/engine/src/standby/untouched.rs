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
            let left_as = Some(look(&git, &context, &build)?.0);
            self.store_build(id, &Build { left_as, left_processes, ..build })
        })
    }

    /// Says whether it is still a prebuilt one.
    pub(super) async fn keep_if_touched(&self, context: &Context) -> Result<bool> {
        let Context { repository, workspace, .. } = context;
        let (git, build) =
            (self.git_at(repository, &workspace.path).await?, self.build_of(&workspace.id));
        let (now, is_clean) = blocking(|| look(&git, context, &build))?;
        if build.left_as.map_or(is_clean, |then| then == now) {
            return Ok(true);
        }
        let note = "It was prebuilt, and has been changed since, so it is kept. \
                    Prebuilding is off until `workbay standby prebuilt`.";
        self.save(|stored| {
            let standby = &mut stored.repositories[&repository.id].standby;
            standby.iter_mut().for_each(|mode| *mode = StandbyMode::Checkout.min(*mode));
            let record = stored.workspace_mut(&workspace.id)?;
            record.prebuilt = None;
            record.notes.push(note.to_owned());
            Ok(false)
        })
    }

    /// For a prebuilt one that the user has begun to use. Does nothing to any other.
    pub(crate) fn take_into_use(&self, context: &Context) -> Result<()> {
        if context.workspace.prebuilt.is_some() {
            self.edit(context.id(), |workspace| workspace.prebuilt = None)?;
            self.tend_soon(&context.repository.id);
        }
        Ok(())
    }
}

/// A digest of all that is not in its commit, caches aside, and whether it has no change at all.
fn look(git: &Session, context: &Context, build: &Build) -> Result<(String, bool)> {
    let (path, head) = (&context.workspace.path, git.commit_of("HEAD")?);
    let branch = workbay_git::branch_of(&context.workspace.git_dir);
    let (changed, mut ignored) = git.changed_and_ignored_paths()?;
    ignored.retain(|it| !is_cache(&path.join(it)));
    let is_clean = changed.is_empty()
        && branch == context.workspace.own_branch
        && ignored.iter().all(|it| build.copied.iter().any(|copy| copy.starts_with(it)))
        && build
            .copied
            .iter()
            .all(|it| files::are_alike(&path.join(it), &context.repository.checkout().join(it)))
        && head.as_ref() == Some(&build.commit);
    let stamps = Stamps::of(path, changed.into_iter().chain(build.copied.clone()));
    Ok((files::digest_of(&format!("{:?}", (head, branch, ignored, stamps))), is_clean))
}
