//! The model as clients see it.

use workbay_protocol::{
    Repository, ScriptKey, ScriptSummary, State, Workspace, WorkspaceKind, WorkspaceState,
};

use crate::{
    model::{Facts, Model},
    store::{RepositoryRecord, WorkspaceRecord},
    trust,
};

impl Model {
    pub fn view(&self, workspace: &WorkspaceRecord) -> Workspace {
        let repository = &self.stored.repositories[&workspace.repository];
        self.view_in(repository, repository.is_trusted(), workspace)
    }

    pub fn views(&self, repository: &RepositoryRecord) -> Vec<Workspace> {
        let trusted = repository.is_trusted();
        let workspaces = self.stored.workspaces_of(&repository.id);
        workspaces.map(|workspace| self.view_in(repository, trusted, workspace)).collect()
    }

    fn view_in(
        &self,
        repository: &RepositoryRecord,
        trusted: bool,
        record: &WorkspaceRecord,
    ) -> Workspace {
        let (saved, unknown) = (record.phase.saved(), Facts::default());
        let facts = self.facts.get(&record.id).filter(|_| saved.is_none()).unwrap_or(&unknown);
        let settings = &facts.settings.settings;
        let runs = self.runs.get(&record.id);
        let run = |key: ScriptKey| runs.and_then(|runs| runs.get(&key)).cloned();

        let visible = settings.run.iter().filter(|run| !run.hidden || run.default);
        let visible = visible.map(|run| (ScriptKey::Run(run.id.clone()), run.default));
        let others = [(ScriptKey::Check, &settings.check), (ScriptKey::Setup, &settings.setup)];
        let others = others.into_iter().filter_map(|(key, s)| s.as_ref().map(|_| (key, false)));
        // Setup scripts expect the root to be another folder, and some wreck it if it is not.
        let others = others
            .filter(|(key, _)| *key != ScriptKey::Setup || record.kind != WorkspaceKind::Root);
        let scripts = visible.chain(others).map(|(script, default)| ScriptSummary {
            id: script.id().to_owned(),
            script,
            default,
        });
        let set_aside = record.set_aside.iter().filter(|kept| kept.folder.exists());
        let all_runs = runs.into_iter().flat_map(|runs| runs.all());
        Workspace {
            id: record.id.clone(),
            name: record.name.clone(),
            title: record.title.clone(),
            repository: repository.name.clone(),
            kind: record.kind,
            path: record.path.clone(),
            branch: saved.map_or(&facts.branch, |saved| &saved.branch).clone(),
            port: record.port,
            state: if saved.is_some() { WorkspaceState::Archived } else { WorkspaceState::Active },
            activity: self.activity.get(&record.id).copied(),
            missing: facts.missing,
            trusted,
            archive_script_held: settings
                .archive
                .as_ref()
                .is_some_and(|s| trust::holds(trusted, s)),
            scripts: scripts.collect(),
            setup: run(ScriptKey::Setup),
            check: run(ScriptKey::Check),
            archive: run(ScriptKey::Archive),
            runs: all_runs.filter(|run| run.script.is_run()).cloned().collect(),
            changes: None,
            diagnostics: settings.diagnostics.clone(),
            notes: record.notes.iter().chain(set_aside.map(|kept| &kept.note)).cloned().collect(),
        }
    }

    /// Whether every window should show the repository, and not only those that have it open.
    pub fn is_in_use(&self, repository: &RepositoryRecord) -> bool {
        let is_there = repository.common_dir.exists();
        self.stored.workspaces_of(&repository.id).any(|workspace| {
            is_there
                && (workspace.kind == WorkspaceKind::Managed || workspace.phase.saved().is_some())
                || self.runs.get(&workspace.id).is_some_and(|runs| !runs.owners.is_empty())
        })
    }

    /// For a window whose folders are in the `own` repositories and the `current` workspaces.
    pub fn state(&self, own: &[String], current: &[String]) -> State {
        let repositories = self.stored.repositories.values();
        let mut shown: Vec<_> =
            repositories.filter(|r| own.contains(&r.id) || self.is_in_use(r)).collect();
        shown.sort_by_key(|repository| (!own.contains(&repository.id), &repository.name));
        let repositories = shown.into_iter().map(|repository| Repository {
            id: repository.id.clone(),
            name: repository.name.clone(),
            root: repository.root.clone(),
            trusted: repository.is_trusted(),
            workspaces: self.views(repository),
        });
        State { repositories: repositories.collect(), current: current.to_vec() }
    }
}
