//! Adopts Conductor's worktrees where they are. Nothing of Conductor's is changed.

mod database;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use workbay_protocol::{Caller, Error, ErrorKind, Imported, Place, Result, WorkspaceKind, methods};
use workbay_settings::Folder;

use self::database::{Repo, Row};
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
        let (home, login) = (std::env::home_dir().unwrap_or_default(), self.login.get().await);
        let usual_place = real(&home.join("conductor/workspaces"));
        let mut imported = Imported::default();
        let (repos, rows) = blocking(|| database::read(&home, &login.env)).unwrap_or_else(|note| {
            imported.notes.push(note);
            Default::default()
        });
        let rows: Vec<_> =
            rows.iter().filter(|row| row.state.as_deref() != Some("archived")).collect();

        let is_in_use = |repo: &&Repo| rows.iter().any(|row| row.repository_id == repo.id);
        let roots = repos.iter().filter(is_in_use).filter_map(|repo| repo.root_path.clone());
        let worktrees = subfolders(&usual_place).flat_map(|repo| subfolders(&repo));
        let worktrees = worktrees.filter(|folder| folder.join(".git").is_file());
        let mut repositories =
            BTreeSet::from_iter(self.locate_repository(&call.place).map(|(r, _)| r.id));
        for dir in roots.chain(worktrees) {
            match self.locate_repository(&Place { dir: dir.clone(), workspace: None }) {
                Ok((repository, _)) => _ = repositories.insert(repository.id),
                Err(error) => {
                    imported.notes.push(format!("Skipped {}: {}", dir.display(), error.message))
                }
            }
        }

        let mut earlier = 0;
        for id in repositories {
            self.refresh(&id)?;
            let repository = self.model().stored.repositories[&id].clone();
            let repo = repos.iter().find(|repo| {
                repo.root_path.as_deref().map(real).as_ref() == Some(&repository.root)
            });
            let mut workspaces: Vec<_> = self.model().stored.workspaces_of(&id).cloned().collect();
            earlier +=
                workspaces.iter().filter(|workspace| workspace.conductor_name.is_some()).count();
            workspaces.retain(|w| {
                w.kind == WorkspaceKind::External && w.phase == Phase::Active && w.path.exists()
            });
            let is_row_of = |row: &Row, workspace: &WorkspaceRecord| match &row.workspace_path {
                Some(path) => real(path) == workspace.path,
                None => {
                    repo.is_some_and(|repo| repo.id == row.repository_id)
                        && row
                            .directory_name
                            .as_ref()
                            .is_some_and(|name| workspace.path.ends_with(name))
                }
            };
            let found = workspaces.iter().filter_map(|workspace| {
                let row = rows.iter().copied().find(|row| is_row_of(row, workspace));
                let is_in_place = workspace.path.starts_with(&usual_place)
                    || workspace.path.parent() == Some(&repository.root.join(".conductor"));
                (row.is_some() || is_in_place).then_some((workspace, row))
            });
            let found: Vec<_> = found.collect();
            if !found.is_empty() {
                self.set_trust(&id, true)?;
                imported.notes.push(format!(
                    "{} ({}) is trusted.",
                    repository.name,
                    repository.root.display()
                ));
                imported.notes.extend(
                    repo.map(|repo| self.take_scripts(&repository, repo)).transpose()?.flatten(),
                );
            }
            for (workspace, row) in found {
                self.adopt(workspace, row).await?;
                imported.workspaces.push(self.view(&workspace.id)?);
            }
        }
        if imported.workspaces.is_empty() && earlier == 0 {
            let message = format!(
                "Found no worktree of Conductor's in its database or in {}.",
                usual_place.display()
            );
            let hint = format!(
                "{} For those in a repository's .conductor folder, run this there.",
                imported.notes.join(" ")
            );
            return Err(Error::new(ErrorKind::NotFound, message, hint.trim()));
        }
        Ok(imported)
    }

    async fn adopt(&self, workspace: &WorkspaceRecord, row: Option<&Row>) -> Result<()> {
        self.put_to_use(self.look_at(&workspace.id)?).await?;
        let given = |text: &Option<String>| {
            text.clone().filter(|text| !text.trim().is_empty() && !text.contains(char::is_control))
        };
        let folder = workspace.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let title = row.and_then(|row| given(&row.workspace_name));
        self.edit(&workspace.id, |workspace| {
            let in_one_word =
                title.as_ref().map(|t| t.split_whitespace().collect::<Vec<_>>().join("-"));
            workspace.conductor_name = in_one_word.or(Some(folder));
            workspace.title = title.unwrap_or(workspace.title.clone());
            workspace.target_branch = row
                .and_then(|row| given(&row.intended_target_branch))
                .or(workspace.target_branch.take());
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

fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Not links, which Conductor leaves for a workspace's later names.
fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}
