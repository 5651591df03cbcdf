//! A workspace that is made and set up before it is asked for, and listed only once it is claimed.

use std::{fs, path::PathBuf};

use workbay_git::{Session, Start, Terms};
use workbay_protocol::{
    Activity, ExitReason, Result, ScriptKey, TerminalSize, methods::StartPoint,
};

use super::{now_in_seconds, untouched::Build};
use crate::{
    Engine, blocking,
    create::Draft,
    files,
    model::{Context, Model},
    runs::{Arrival, Occasion},
    stamps::Stamps,
    store::{Phase, RepositoryRecord, WorkspaceRecord},
};

#[derive(PartialEq)]
enum Condition {
    /// Setup has succeeded or is running, on what a new workspace would have now.
    Current,
    Stale,
    /// Nothing has changed since, so it is not tried again.
    Failed,
}

impl Model {
    pub(crate) fn prebuilt_of(&self, repository: &str) -> Option<&WorkspaceRecord> {
        self.stored.workspaces_of(repository).find(|it| it.prebuilt.is_some())
    }
}

impl Engine {
    /// If it is there, and was checked out as a new one would be.
    fn usable_prebuilt(&self, repository: &RepositoryRecord, terms: &Terms) -> Option<Context> {
        let id = self.model().prebuilt_of(&repository.id)?.id.clone();
        self.look_at(&id).ok().filter(|Context { workspace, facts, .. }| {
            workspace.phase == Phase::Active && !facts.missing && workspace.prebuilt == terms.digest
        })
    }

    pub(super) async fn tend_prebuilt(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        start: &Start,
        terms: &Terms,
    ) -> Result<()> {
        if self.usable_prebuilt(repository, terms).is_none() {
            self.discard_prebuilt(repository).await;
        }
        let locks = self.locks_of(&repository.id);
        let _alone = locks.prebuilt.lock().await;
        let (busy, context, copied) = match self.usable_prebuilt(repository, terms) {
            Some(context) if self.condition(&context, &start.commit)? != Condition::Stale => {
                if !self.model().run(context.id(), &ScriptKey::Setup).is_some_and(|it| it.is_live())
                {
                    self.keep_if_touched(&context).await?;
                }
                return Ok(());
            }
            Some(context) => {
                let (busy, context) = self.begin(context.id(), Activity::Creating)?;
                self.stop_runs(context.id(), |_| true).await;
                if !self.keep_if_touched(&context).await? {
                    return Ok(());
                }
                let copied = self.bring_forward(&context, &start.commit).await?;
                self.edit(context.id(), |it| it.base_ref = Some(start.base.clone()))?;
                (busy, context, copied)
            }
            None if terms.digest.is_none()
                || self.model().stored.repositories[&repository.id].standby
                    != repository.standby =>
            {
                return Ok(());
            }
            None => {
                let worktrees = self.lock_worktrees(&repository.id).await;
                let mut draft =
                    blocking(|| self.draft(git, repository, None, &StartPoint::default()))?;
                (draft.record.prebuilt, draft.record.notes) = (terms.digest.clone(), Vec::new());
                let (busy, copied) = self.make(repository, git, &draft, worktrees).await?;
                let context = self.look_at(&draft.record.id)?;
                self.store_build(context.id(), &self.plan_build(&context, &draft.start.commit)?)?;
                (busy, context, copied)
            }
        };
        self.begin_setup(context.id(), Occasion::Created(Arrival { busy, copied, size: None }))
            .await;
        Ok(())
    }

    /// Makes it the workspace that `draft` describes, and returns its id. The caller holds the
    /// repository's locks for prebuilt workspaces and for worktrees.
    pub(crate) async fn claim_prebuilt(
        &self,
        repository: &RepositoryRecord,
        git: &Session,
        draft: &Draft,
        size: Option<TerminalSize>,
    ) -> Result<Option<String>> {
        if !draft.is_from_default || !repository.is_trusted() {
            return Ok(None);
        }
        let terms = blocking(|| git.terms(&repository.common_dir))?;
        let Some(context) = self.usable_prebuilt(repository, &terms) else { return Ok(None) };
        let condition = self.condition(&context, &draft.start.commit)?;
        let begun =
            (condition != Condition::Failed).then(|| self.begin(context.id(), Activity::Creating));
        let Some(Ok((busy, context))) = begun else { return Ok(None) };
        let id = context.id();
        if condition == Condition::Stale {
            self.stop_runs(id, |_| true).await;
        }
        let is_setting_up = self.model().run(id, &ScriptKey::Setup).is_some_and(|it| it.is_live());
        if !is_setting_up && !self.keep_if_touched(&context).await.unwrap_or(false) {
            return Ok(None);
        }
        let mut again = None;
        if condition == Condition::Stale {
            let Ok(copied) = self.bring_forward(&context, &draft.start.commit).await else {
                return Ok(None);
            };
            again = Some(copied);
        }
        let handed_over = blocking(|| self.hand_over(git, &context.workspace, draft));
        match again {
            Some(copied) => {
                self.begin_setup(id, Occasion::Created(Arrival { busy, copied, size })).await
            }
            None => self.auto_run(&self.look_at(id)?, true).await,
        }
        handed_over.map(|()| Some(id.to_owned()))
    }

    /// Its name, path and ports stay, as setup may have written them down.
    fn hand_over(&self, git: &Session, prebuilt: &WorkspaceRecord, draft: &Draft) -> Result<()> {
        let wanted = &draft.record;
        let mut claimed = WorkspaceRecord {
            prebuilt: None,
            base_ref: wanted.base_ref.clone(),
            target_branch: wanted.target_branch.clone(),
            notes: [&prebuilt.notes[..], &wanted.notes].concat(),
            ..self.model().context(&prebuilt.id)?.workspace
        };
        if draft.is_named {
            (claimed.title, claimed.alias) = (wanted.title.clone(), Some(wanted.name.clone()));
            claimed.own_branch = Some(draft.branch.clone());
        }
        let store = |record: &WorkspaceRecord| {
            self.save(|stored| {
                stored.repositories[&record.repository].last_used = Some(now_in_seconds());
                stored.workspaces.shift_remove(&record.id);
                Ok(_ = stored.workspaces.insert(record.id.clone(), record.clone()))
            })
        };
        store(&claimed)?;
        match (&prebuilt.own_branch, draft.is_named) {
            (Some(old), true) => {
                git.rename_branch(old, &draft.branch).inspect_err(|_| _ = store(prebuilt))
            }
            _ => Ok(()),
        }
    }

    fn condition(&self, context: &Context, commit: &str) -> Result<Condition> {
        let (then, now) = (self.build_of(context.id()), self.plan_build(context, commit)?);
        let setup = self.model().run(context.id(), &ScriptKey::Setup).cloned();
        let reason = setup.as_ref().and_then(|it| it.exit.as_ref()).map(|exit| exit.reason);
        Ok(match setup {
            _ if (&then.commit, &then.inputs) != (&now.commit, &now.inputs) => Condition::Stale,
            _ if matches!(
                reason,
                Some(ExitReason::Stopped | ExitReason::SidecarLost | ExitReason::NotStarted)
            ) =>
            {
                Condition::Stale
            }
            None if context.facts.settings.settings.setup.is_some() => Condition::Stale,
            // It is the setup of an earlier build.
            Some(run) if run.exit.is_some() && then.left_as.is_none() => Condition::Stale,
            Some(run) if run.succeeded() && then.needs_processes && !run.background => {
                Condition::Stale
            }
            Some(run) if !run.succeeded() && !run.is_live() => Condition::Failed,
            _ => Condition::Current,
        })
    }

    fn plan_build(&self, context: &Context, commit: &str) -> Result<Build> {
        let (resolved, root) = (&context.facts.settings, context.repository.checkout());
        let copied = blocking(|| self.files_to_copy(context))?;
        let named = resolved.variable_files.iter().flat_map(|it| &it.names).map(PathBuf::from);
        let stamps = blocking(|| Stamps::of(root, copied.iter().cloned().chain(named)));
        let variables = resolved.settings.variables.iter().map(|it| (&it.name, &it.value));
        let secrets = blocking(|| self.fingerprint_of_secrets(context))?;
        let command = resolved.settings.setup.as_ref().map(|it| &it.command);
        let inputs = (command, Vec::from_iter(variables), &resolved.ports, root, stamps, secrets);
        let inputs = files::digest_of(&format!("{inputs:?}"));
        Ok(Build { commit: commit.to_owned(), inputs, copied, ..Build::default() })
    }

    /// For one that is untouched and has no process. Returns the line that says what was copied.
    async fn bring_forward(&self, context: &Context, commit: &str) -> Result<Option<String>> {
        let (id, path) = (context.id(), &context.workspace.path);
        let git = self.git_at(&context.repository, path).await?;
        blocking(|| {
            let mut copies = self.build_of(id).copied;
            copies.extend(self.files_to_copy(context)?);
            for copy in copies.iter().filter(|it| !files::is_obstructed(path, it)) {
                _ = fs::remove_file(path.join(copy));
            }
            let note = git.reset_to(commit, &context.repository.common_dir)?;
            self.edit(id, |workspace| workspace.notes = Vec::from_iter(note))?;
            let context = self.look_at(id)?;
            let build = self.plan_build(&context, commit)?;
            let mut found = self.known_ignored.candidates(context.repository.checkout())?;
            found.checked_out = path.metadata().and_then(|it| it.created()).ok();
            let copied = self.copy_ignored_files(&context, Some(found.without_caches()))?;
            self.store_build(id, &build).map(|()| copied)
        })
    }

    /// One that cannot be discarded is shown, so that the user can see to it.
    pub(super) async fn discard_prebuilt(&self, repository: &RepositoryRecord) {
        let locks = self.locks_of(&repository.id);
        let _alone = locks.prebuilt.lock().await;
        let Some(id) = self.model().prebuilt_of(&repository.id).map(|it| it.id.clone()) else {
            return;
        };
        let discarded = async {
            self.stop_runs(&id, |_| true).await;
            let context = self.look_at(&id)?;
            if context.workspace.phase == Phase::Active {
                if !context.facts.missing && !self.keep_if_touched(&context).await? {
                    return Ok(());
                }
                self.archive_workspace(&id, Default::default()).await?;
            }
            let context = self.model().context(&id)?;
            if context.workspace.prebuilt.is_none()
                || self.measure_loss(&context).await?.commits > 0
            {
                return self.edit(&id, |workspace| workspace.prebuilt = None);
            }
            self.delete_workspace(&id).await.map(drop)
        };
        if let Err(error) = discarded.await
            && !self.model().shutting_down
        {
            _ = self.edit(&id, |workspace| {
                workspace.prebuilt = None;
                workspace
                    .notes
                    .push(format!("It was prebuilt, and could not be discarded. {error}"));
            });
        }
    }
}
