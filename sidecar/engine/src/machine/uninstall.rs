//! Removes what the inventory lists, and no more.

use std::{fs, path::Path};

use workbay_protocol::{Caller, Error, ErrorKind, Result, StandbyMode, methods};

use crate::{
    Engine, agents, archive, blocking, files, store::RepositoryRecord, trust::refuse_agent,
};

impl Engine {
    /// Once this has succeeded, the engine is shut down and has no home.
    pub async fn uninstall(self, caller: Caller, call: methods::Uninstall) -> Result<()> {
        refuse_agent(caller, "uninstall Workbay")?;
        self.refuse_unless_agreed(&call.agreed).await?;
        let before = self.model().stored.clone();
        for id in before.repositories.keys() {
            self.save(|stored| Ok(stored.repositories[id].standby.replace(StandbyMode::Off)))?;
            self.tend(id).await;
        }
        // A prebuilt workspace that somebody has worked in has become an ordinary one.
        self.refuse_unless_agreed(&call.agreed).await?;
        for name in before.hosts.keys().cloned() {
            self.clone().remove_host(caller, methods::RemoveHost { name, force: false }).await?;
        }
        for workspace in before.workspaces.values().filter(|it| it.prebuilt.is_none()) {
            if workspace.phase.saved().is_some() {
                self.delete_workspace(&workspace.id).await?;
            } else {
                self.stop_runs(&workspace.id, |_| true).await;
                blocking(|| self.write_secret_files(&workspace.id, &[]))?;
            }
        }
        for repository in before.repositories.values() {
            self.leave(repository).await?;
        }
        let gemini = agents::gemini_extension(&self.login.get().await.env);
        files::remove_tree(gemini.parent().unwrap_or(&gemini))?;
        // Windows does not remove a program that is running.
        _ = self.installed_command().map(fs::remove_file);
        let workspaces = self.layout.workspaces(&self.user_settings()?);
        self.shut_down().await;
        blocking(|| {
            _ = fs::remove_dir(workspaces);
            workbay_secrets::Key::forget(&self.layout.home);
            super::home::remove(&self.layout)
        })
    }

    async fn refuse_unless_agreed(&self, text: &str) -> Result<()> {
        let now = self.take_inventory().await?;
        if now.active.is_empty() && now.text == text {
            return Ok(());
        }
        let message = "What Workbay keeps has changed since it was listed.";
        Err(Error::new(ErrorKind::Conflict, message, "Nothing of yours was removed. Try again."))
    }

    /// A folder goes only if it is empty.
    async fn leave(&self, repository: &RepositoryRecord) -> Result<()> {
        let user = self.user_settings()?;
        for of_forks in [false, true] {
            let folder = self.layout.workspaces_of(&user, repository, of_forks);
            remove_nearby_archives(&folder.join(archive::NEARBY_ARCHIVES));
            _ = fs::remove_dir(folder);
        }
        if !repository.common_dir.exists() {
            return Ok(());
        }
        _ = fs::remove_dir(repository.common_dir.join("workbay"));
        let git = self.git_at(repository, &repository.common_dir).await?;
        blocking(|| git.forget_pull_requests())
    }
}

fn remove_nearby_archives(folder: &Path) {
    if fs::read_dir(folder).is_ok_and(|entries| entries.count() == 1) {
        _ = fs::remove_file(folder.join(".gitignore")).and_then(|()| fs::remove_dir(folder));
    }
}
