//! Makes a workspace, or nothing.

mod base;
mod draft;

use std::fs;

pub(crate) use base::LastFetch;
pub(crate) use draft::resolve_start;
use workbay_git::{Repository, Session};
use workbay_protocol::{Activity, Caller, Result, Workspace, methods};

use self::draft::Draft;
use crate::{
    Engine, blocking,
    copy::Candidates,
    files, ports,
    runs::{Arrival, Occasion},
    settings::RootFiles,
    store::{Phase, RepositoryRecord, WorkspaceRecord},
};

impl Engine {
    pub async fn create(self, _: Caller, call: methods::Create) -> Result<Workspace> {
        let (repository, dir) = self.locate_repository(&call.place)?;
        let git = self.git(&repository).await?;
        // `dir` gives the meaning of HEAD, and sparseness. Its hooks may be anyone's.
        let session = blocking(|| git.at(&dir))?.without_hooks();
        let (point, offline) = self.fetch_base(&repository, &session, &call.start).await?;
        let worktrees = self.lock_worktrees(&repository.id).await;
        let Draft { mut record, branch, start, holds_git, settings_folders } =
            blocking(|| self.draft(&session, &repository, call.title.as_deref(), &point)).map_err(
                |mut error| {
                    error.hint.extend(offline.iter().map(|note| format!(" {note}")));
                    error
                },
            )?;
        record.notes.extend(offline);
        let id = record.id.clone();
        self.save(|stored| {
            record.port = Some(ports::lease(stored, &id)?);
            stored.workspaces.insert(id.clone(), record.clone());
            Ok(())
        })?;

        let made = self.begin(&id, Activity::Creating).and_then(|(busy, mut context)| {
            let copied = blocking(|| {
                let git = git.trusting(context.may_trust_git() && !holds_git);
                session.register_worktree(&record.path, &branch, &start)?;
                let untracked =
                    start.tracks_origin.then(|| session.track_origin(&branch).err()).flatten();
                drop(worktrees);
                let (filled, candidates) = std::thread::scope(|scope| {
                    let candidates = scope.spawn(|| Candidates::find(repository.checkout()));
                    (
                        git.fill_worktree(&record.path, &start.commit, &settings_folders),
                        crate::joined(candidates),
                    )
                });
                let notes = filled?.into_iter().chain(
                    untracked.map(|error| format!("{branch} has no upstream. {}", error.message)),
                );
                context.facts.settings = RootFiles::new(&repository)
                    .resolve(&workbay_settings::Folder(&record.path))
                    .into();
                let copied = self.copy_ignored_files(&context, Some(candidates?))?;
                self.activate(&record, notes.collect()).map(|()| copied)
            })?;
            Ok((busy, copied))
        });
        let (busy, copied) = made.inspect_err(|_| {
            if let Err(error) = blocking(|| self.undo_create(&session, &repository, &record)) {
                tracing::warn!(%error, "could not undo a create; the next start will");
            }
        })?;
        self.begin_setup(&id, Occasion::Created(Arrival { busy, copied, size: call.size })).await;
        self.view(&id)
    }

    pub(crate) fn activate(&self, record: &WorkspaceRecord, notes: Vec<String>) -> Result<()> {
        let git_dir = Repository::open(&record.path)?.git_dir();
        self.edit(&record.id, |workspace| {
            workspace.phase = Phase::Active;
            workspace.git_dir = git_dir;
            workspace.notes.extend(notes);
        })
    }

    /// The folder did not exist before, and nobody has been told that it is usable.
    pub(crate) fn undo_create(
        &self,
        git: &Session,
        repository: &RepositoryRecord,
        record: &WorkspaceRecord,
    ) -> Result<()> {
        let checkouts = Repository::open(&repository.common_dir)?.worktrees()?;
        files::remove_tree(&record.path)?;
        for checkout in checkouts.iter().filter(|c| c.path == record.path) {
            files::remove_tree(&checkout.git_dir)?;
        }
        _ = record.path.parent().map(fs::remove_dir);
        if let (Some(branch), Phase::Creating { commit }) = (&record.own_branch, &record.phase) {
            git.delete_branch(branch, commit)?;
        }
        self.save(|stored| Ok(_ = stored.workspaces.shift_remove(&record.id)))
    }
}
