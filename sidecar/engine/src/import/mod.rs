//! Adopts Conductor's worktrees where they are. Nothing of Conductor's is changed.

mod conductor;

use std::collections::BTreeSet;

use workbay_protocol::{Caller, Error, ErrorKind, Imported, Place, Result, WorkspaceKind, methods};
use workbay_settings::Folder;

use self::conductor::{Conductor, Repo, Row};
use crate::{
    Engine, blocking,
    settings::RootFiles,
    store::{Phase, RepositoryRecord, WorkspaceRecord},
    trust::refuse_agent,
};

impl Engine {
    pub async fn import_conductor(
        self,
        caller: Caller,
        call: methods::ImportConductor,
    ) -> Result<Imported> {
        refuse_agent(caller, "import repositories, which trusts them")?;
        let login = self.login.get().await;
        let conductor = blocking(|| Conductor::read(&login.env));
        let mut imported =
            Imported { notes: conductor.problem.iter().cloned().collect(), ..Imported::default() };
        let mut repositories =
            BTreeSet::from_iter(self.locate_repository(&call.place).map(|(r, _)| r.id));
        for dir in conductor.checkouts() {
            match self.locate_repository(&Place { dir: dir.clone(), workspace: None }) {
                Ok((repository, _)) => _ = repositories.insert(repository.id),
                Err(error) => {
                    imported.notes.push(format!("Skipped {}: {}", dir.display(), error.message))
                }
            }
        }
        for id in repositories {
            self.import_repository(&id, &conductor, &mut imported).await?;
        }
        if self
            .model()
            .stored
            .workspaces
            .values()
            .all(|workspace| workspace.conductor_name.is_none())
        {
            let place = conductor.usual_place.display();
            let message =
                format!("Found no worktree of Conductor's in its database or in {place}.");
            imported
                .notes
                .push("For those in a repository's .conductor folder, run this there.".to_owned());
            return Err(Error::new(ErrorKind::NotFound, message, imported.notes.join(" ")));
        }
        Ok(imported)
    }

    /// One with nothing new is left as it is, and so is not trusted again.
    async fn import_repository(
        &self,
        id: &str,
        conductor: &Conductor,
        imported: &mut Imported,
    ) -> Result<()> {
        self.refresh(id)?;
        let repository = self.model().stored.repositories[id].clone();
        let mut workspaces: Vec<_> = self.model().stored.workspaces_of(id).cloned().collect();
        workspaces.retain(|w| {
            w.kind == WorkspaceKind::External && w.phase == Phase::Active && w.path.exists()
        });
        let found = workspaces
            .iter()
            .filter_map(|w| Some((w, conductor.row_of(&repository.root, &w.path)?)));
        let found: Vec<_> = found.collect();
        if found.is_empty() {
            return Ok(());
        }
        self.set_trust(id, true)?;
        imported.notes.push(format!(
            "{} ({}) is trusted.",
            repository.name,
            repository.root.display()
        ));
        if let Some(repo) = conductor.repo_at(&repository.root) {
            imported.notes.extend(self.take_scripts(&repository, repo)?);
        }
        for (workspace, row) in found {
            self.adopt(workspace, row).await?;
            imported.workspaces.push(self.view(&workspace.id)?);
        }
        Ok(())
    }

    async fn adopt(&self, workspace: &WorkspaceRecord, row: Row) -> Result<()> {
        self.put_to_use(self.look_at(&workspace.id)?).await?;
        let is_usable = |text: &String| !text.trim().is_empty() && !text.contains(char::is_control);
        let folder = workspace.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (title, target) =
            (row.workspace_name.filter(is_usable), row.intended_target_branch.filter(is_usable));
        self.edit(&workspace.id, |workspace| {
            let in_one_word =
                title.as_ref().map(|t| t.split_whitespace().collect::<Vec<_>>().join("-"));
            workspace.conductor_name = in_one_word.or(Some(folder));
            workspace.title = title.unwrap_or(workspace.title.clone());
            workspace.target_branch = target.or(workspace.target_branch.take());
            workspace.kind = WorkspaceKind::Managed;
        })
    }

    /// Scripts that were typed into Conductor's own settings screen become overrides.
    fn take_scripts(&self, repository: &RepositoryRecord, repo: &Repo) -> Result<Option<String>> {
        let settings =
            blocking(|| RootFiles::new(repository).resolve(&Folder(&repository.root))).settings;
        let scripts = [
            ("scripts.setup", &repo.setup_script, settings.setup.is_none()),
            ("scripts.run", &repo.run_script, settings.run.is_empty()),
            ("scripts.archive", &repo.archive_script, settings.archive.is_none()),
        ];
        let wanted = scripts.into_iter().filter_map(|(key, command, is_lacking)| {
            Some((
                key,
                command.as_deref().filter(|command| is_lacking && !command.trim().is_empty())?,
            ))
        });
        let keys = self.save(|stored| {
            let overrides = &mut stored.repositories[&repository.id].overrides;
            let taken = wanted.filter(|(key, command)| overrides.set(key, command).is_ok());
            Ok(taken.map(|(key, _)| key).collect::<Vec<_>>().join(", "))
        })?;
        self.refresh(&repository.id)?;
        Ok((!keys.is_empty()).then(|| {
            format!("Set in Conductor, and now overrides of {}: {keys}.", repository.name)
        }))
    }
}
