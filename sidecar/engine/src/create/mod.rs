//! Makes a workspace, or nothing.

mod base;
mod choices;
mod draft;

use std::fs;

pub(crate) use base::LastFetch;
pub(crate) use draft::resolve_start;
use tokio::sync::OwnedMutexGuard;
use workbay_git::{Cancellation, Git, Repository, Session};
use workbay_protocol::{Activity, Caller, Result, StandbyMode, Workspace, methods};

pub(crate) use self::draft::Draft;
use crate::{
    Engine, blocking,
    copy::Candidates,
    files, joined,
    model::Busy,
    ports,
    runs::{Arrival, Occasion},
    settings::RootFiles,
    standby::now_in_seconds,
    store::{Phase, RepositoryRecord, WorkspaceRecord},
};

impl Engine {
    pub async fn create(self, caller: Caller, call: methods::Create) -> Result<Workspace> {
        if let Some(host) = call.host.clone() {
            return self.create_on(caller, &host, call).await;
        }
        let ticket = call.ticket.clone();
        let created = self.create_here(call).await;
        ticket.inspect(|ticket| _ = self.model().cancelled.remove(ticket));
        created
    }

    pub async fn cancel(self, _: Caller, call: methods::Cancel) -> Result<()> {
        self.update(|model| model.cancelled.insert(call.ticket));
        Ok(())
    }

    async fn create_here(&self, call: methods::Create) -> Result<Workspace> {
        let (repository, dir) = self.locate_repository(&call.place)?;
        let (engine, ticket) = (self.clone(), call.ticket.clone());
        let cancellation = ticket.map_or_else(Cancellation::default, |ticket| {
            Cancellation::when(move || engine.model().cancelled.contains(&ticket))
        });
        let git = self.git(&repository).await?.cancelled_by(cancellation.clone());
        // `dir` gives the meaning of HEAD, and sparseness. Its hooks may be anyone's.
        let git = blocking(|| git.at(&dir))?.without_hooks();
        let (point, offline) = tokio::select! {
            base = self.fetch_base(&repository, &git, &call.start, call.prepared == Some(true)) => base?,
            // It may be waiting for another fetch.
            _ = self.until(|model| model.cancelled.get(call.ticket.as_ref()?).cloned()) => Default::default(),
        };
        let locks = self.locks_of(&repository.id);
        let prebuilt = match repository.standby {
            Some(StandbyMode::Prebuilt) => Some(locks.prebuilt.lock().await),
            _ => None,
        };
        let worktrees = self.lock_worktrees(&repository.id).await;
        cancellation.check()?;
        let mut draft = blocking(|| self.draft(&git, &repository, call.title.as_deref(), &point))
            .map_err(|mut error| {
            error.hint.extend(offline.iter().map(|note| format!(" {note}")));
            error
        })?;
        draft.record.notes.extend(offline);
        let claimed = match prebuilt {
            Some(_) => self.claim_prebuilt(&repository, &git, &draft, call.size).await?,
            None => None,
        };
        drop(prebuilt);
        if claimed.is_none() {
            let (busy, copied) = self.make(&repository, &git, &draft, worktrees).await?;
            let arrival = Arrival { busy, copied, size: call.size };
            self.begin_setup(&draft.record.id, Occasion::Created(arrival)).await;
        }
        self.tend_soon(&repository.id);
        self.view(&claimed.unwrap_or(draft.record.id))
    }

    /// All but setup. Also returns the line that says what was copied.
    pub(crate) async fn make(
        &self,
        repository: &RepositoryRecord,
        session: &Session,
        draft: &Draft,
        worktrees: OwnedMutexGuard<()>,
    ) -> Result<(Busy, Option<String>)> {
        let (record, cancellation) = (&draft.record, session.cancellation());
        let git = self.git(repository).await?.cancelled_by(cancellation.clone());
        self.save(|stored| {
            let port = Some(ports::lease(stored, &record.id)?);
            stored.workspaces.insert(record.id.clone(), WorkspaceRecord { port, ..record.clone() });
            if record.prebuilt.is_none() {
                stored.repositories[&repository.id].last_used = Some(now_in_seconds());
            }
            Ok(())
        })?;
        let made = self.begin(&record.id, Activity::Creating).and_then(|(busy, mut context)| {
            blocking(|| {
                let git = git.trusting(context.may_trust_git() && !draft.holds_git);
                self.report_progress(&record.id, "Checking out".to_owned());
                let (notes, found) = self.check_out(repository, session, &git, draft, worktrees)?;
                context.facts.settings = RootFiles::new(repository)
                    .resolve(&workbay_settings::Folder(&record.path))
                    .into();
                let copied = self.copy_ignored_files(&context, Some(found))?;
                cancellation.check()?;
                self.activate(record, notes).map(|()| (busy, copied))
            })
        });
        made.inspect_err(|_| {
            if let Err(error) = blocking(|| self.undo_create(session, repository, record)) {
                tracing::warn!(%error, "could not undo a create; the next start will");
            }
        })
    }

    /// Returns notes for the user, and the root's ignored files, which it finds meanwhile.
    fn check_out<'r>(
        &self,
        repository: &'r RepositoryRecord,
        session: &Session,
        git: &Git,
        Draft { record, branch, start, settings_folders, .. }: &Draft,
        worktrees: OwnedMutexGuard<()>,
    ) -> Result<(Vec<String>, Candidates<'r>)> {
        std::thread::scope(|scope| {
            let found = scope.spawn(|| self.known_ignored.candidates(repository.checkout()));
            let spare = git
                .is_trusted()
                .then(|| scope.spawn(|| self.reserve_spare(repository, session, &start.commit)));
            session.register_worktree(&record.path, branch, start)?;
            let untracked =
                start.tracks_origin.then(|| session.track_origin(branch).err()).flatten();
            drop(worktrees);
            // Some config applies only inside the new worktree, so it is listed there.
            let inside = git.at(&record.path)?;
            let terms = inside.terms(&repository.common_dir)?;
            let spare = spare.and_then(joined).zip(workbay_git::linked_git_dir(&record.path));
            let checked_out = match spare {
                Some((spare, git_dir)) => spare.claim(&record.path, &git_dir, &terms)?,
                None => None,
            };
            if checked_out.is_none() {
                inside.check_out_head()?;
            }
            self.settle_soon(&record.id);
            let notes =
                inside.finish_checkout(&start.commit, settings_folders, &terms)?.into_iter();
            let untracked =
                untracked.map(|error| format!("{branch} has no upstream. {}", error.message));
            let mut found = joined(found)?;
            (found.checked_out, found.cancellation) = (checked_out, session.cancellation().clone());
            Ok((notes.chain(untracked).collect(), found))
        })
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
