//! At start, finishes or undoes whatever the last sidecar was killed in the middle of.

use std::{fs, time::Duration};

use workbay_git::Repository;
use workbay_protocol::{Activity, IoContext, Result};

use workbay_settings::Folder;

use crate::{Engine, blocking, model::Context, runs::Runs, settings::RootFiles, store::Phase};

/// Longer than a keeper without a sidecar takes to stop its script or give up.
const KEEPERS_DEADLINE: Duration = Duration::from_secs(20);

impl Engine {
    pub(crate) async fn recover(&self) -> Result<()> {
        self.wait_for_old_keepers().await?;
        self.sweep_trash();
        let ids: Vec<_> = self.model().stored.workspaces.keys().cloned().collect();
        for id in ids {
            let workspace = self.model().context(&id)?.workspace;
            let (runs, had_processes) = Runs::load(&self.layout, &workspace);
            if had_processes {
                blocking(|| self.stop_survivors(&workspace));
                runs.store(&self.layout, &id);
            }
            let context = self.update(|model| {
                model.runs.insert(id.clone(), runs);
                model.context(&id)
            })?;
            if let Err(error) = self.recover_workspace(&context).await {
                tracing::warn!(%error, workspace = context.workspace.name, "could not recover");
            }
        }
        Ok(())
    }

    /// They began stopping their scripts when their sidecar died, and its gits may still be writing.
    async fn wait_for_old_keepers(&self) -> Result<()> {
        let path = self.layout.keepers_lock();
        let lock = fs::File::create(&path).context("create", &path)?;
        let deadline = tokio::time::Instant::now() + KEEPERS_DEADLINE;
        while lock.try_lock().is_err() && tokio::time::Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        // Closing it is not enough: a child that is being spawned may share the descriptor.
        _ = lock.unlock();
        Ok(())
    }

    async fn recover_workspace(&self, context: &Context) -> Result<()> {
        let Context { repository, workspace, .. } = context;
        match &workspace.phase {
            Phase::Active => _ = self.put_back_safety_copy(context.id()).await,
            Phase::Archived(saved)
                if saved.needs_thinning() || workspace.archive_bytes.is_none() =>
            {
                self.thin_in_background(context, saved)
            }
            Phase::Archived(_) => {}
            Phase::Archiving(saved) => blocking(|| self.finish_archiving(context, saved))?,
            Phase::Restoring(saved) => {
                let git = self.git_of(context).await?;
                blocking(|| self.finish_restoring(&git, context, saved))?;
            }
            Phase::Deleting(saved) => {
                let git = self.git_of(context).await?;
                blocking(|| self.finish_deleting(&git, context, saved))?;
            }
            // Git may have gone on to finish it, and someone may have worked in it since.
            Phase::Creating { .. } => {
                let _busy = self.begin(context.id(), Activity::Creating)?;
                let made = Repository::open(&workspace.path).map(|git| git.git_dir());
                if made.is_ok_and(|git_dir| git_dir.join("index").exists()) {
                    let note = "Creating it was interrupted, so setup has not run.";
                    let mut context = context.clone();
                    context.facts.settings =
                        RootFiles::new(repository).resolve(&Folder(&workspace.path)).into();
                    let failure = blocking(|| self.copy_ignored_files(&context, None))
                        .err()
                        .map(|error| error.to_string());
                    self.activate(
                        workspace,
                        [note.to_owned()].into_iter().chain(failure).collect(),
                    )?;
                } else {
                    let git = self.git_at(repository, &repository.common_dir).await?;
                    blocking(|| self.undo_create(&git, repository, workspace))?;
                }
            }
        }
        Ok(())
    }
}
