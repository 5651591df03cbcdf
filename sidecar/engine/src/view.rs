//! The model as clients see it.

use std::path::PathBuf;

use indexmap::IndexSet;
use workbay_protocol::{
    Caller, Repository, ScriptKey, ScriptSummary, State, Workspace, WorkspaceKind, WorkspaceState,
};

use crate::{
    model::{Facts, Model},
    settings,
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
        let workspaces = self.stored.listed_of(&repository.id);
        workspaces.map(|workspace| self.view_in(repository, trusted, workspace)).collect()
    }

    /// As they were at the last survey.
    pub fn with_changes(&self, workspace: Workspace) -> Workspace {
        let is_there = workspace.state == WorkspaceState::Active && !workspace.missing;
        Workspace {
            changes: self.changes.get(&workspace.id).filter(|_| is_there).cloned(),
            ..workspace
        }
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
        let visible =
            visible.map(|run| (ScriptKey::Run(run.id.clone()), run.default, run.icon.clone()));
        let others = [(ScriptKey::Check, &settings.check), (ScriptKey::Setup, &settings.setup)];
        let others =
            others.into_iter().filter_map(|(key, s)| s.as_ref().map(|_| (key, false, None)));
        // Setup scripts expect the root to be another folder, and some wreck it if it is not.
        let others = others
            .filter(|(key, ..)| *key != ScriptKey::Setup || record.kind != WorkspaceKind::Root);
        let scripts = visible.chain(others).map(|(script, default, icon)| ScriptSummary {
            id: script.id().to_owned(),
            script,
            default,
            icon,
        });
        let set_aside = record.set_aside.iter().filter(|kept| kept.folder.exists());
        let all_runs = || runs.into_iter().flat_map(|runs| runs.all());
        let agents = all_runs().filter(|run| run.script.is_agent()).cloned().collect();
        let toolchains =
            runs.and_then(|runs| runs.toolchains.as_deref()).filter(|_| trusted && saved.is_none());
        let [met, unmet] = toolchains.map_or([&[][..]; 2], |it| [&it.met, &it.unmet]);
        let is_setting_up = run(ScriptKey::Setup).is_some_and(|setup| setup.is_live());
        let runs: Vec<_> = all_runs().filter(|run| run.script.is_run()).cloned().collect();
        let strays: Vec<_> = runs.iter().filter_map(|run| run.warning.clone()).collect();
        let clearance = self.clearances.get(&record.id).map(|it| &**it);
        let is_fork = trust::is_unapproved_fork(repository, record);
        let archive_bytes = record.archive_bytes.filter(|_| saved.is_some());
        Workspace {
            id: record.id.clone(),
            name: record.name.clone(),
            title: record.title.clone(),
            alias: record.alias.clone(),
            repository: repository.name.clone(),
            kind: record.kind,
            fork: !record.forks.is_empty(),
            host: None,
            path: record.path.clone(),
            branch: saved.map_or(&facts.branch, |saved| &saved.branch).clone(),
            port: record.port,
            state: if saved.is_some() { WorkspaceState::Archived } else { WorkspaceState::Active },
            activity: self.activity.get(&record.id).copied(),
            progress: self.progress.get(&record.id).cloned(),
            archive_bytes,
            archive_size: archive_bytes.map(crate::wording::size),
            held: trust::what_is_held(repository, record, clearance)
                .filter(|_| trusted && saved.is_none()),
            missing: facts.missing,
            trusted,
            archive_script_held: settings.archive.as_ref().is_some_and(|s| {
                is_fork
                    || trust::holds(trusted, s)
                    || !s.origin.is_override()
                        && clearance.is_some_and(|it| it.holds_script(&ScriptKey::Archive))
            }),
            scripts: scripts.collect(),
            setup: run(ScriptKey::Setup),
            check: run(ScriptKey::Check),
            archive: run(ScriptKey::Archive),
            previews: self.previews(record, facts, &runs),
            runs,
            agents,
            stale_setup: facts.stale_setup.clone().filter(|_| !is_setting_up && !facts.missing),
            prebuilding_offer: self.prebuilding_offers.get(&record.id).cloned(),
            toolchains: [met, unmet].concat(),
            changes: None,
            diagnostics: settings.diagnostics.clone(),
            notes: record
                .notes
                .iter()
                .chain(set_aside.map(|kept| &kept.note))
                .chain(unmet)
                .cloned()
                .chain(strays)
                .collect(),
        }
    }

    /// Whether every window should show the repository, and not only those that have it open.
    pub fn is_in_use(&self, repository: &RepositoryRecord) -> bool {
        let is_there = repository.common_dir.exists();
        let is_on_a_host = self.mirror.values().any(|it| it.repository == repository.id);
        is_on_a_host
            || self.stored.listed_of(&repository.id).any(|workspace| {
                is_there
                    && (workspace.kind == WorkspaceKind::Managed
                        || workspace.phase.saved().is_some())
                    || self.runs.get(&workspace.id).is_some_and(|runs| !runs.owners.is_empty())
            })
    }

    /// For a window whose `folders` are in the `own` repositories, each with its workspace.
    pub fn state(&self, caller: Caller, own: &[String], folders: &[(PathBuf, String)]) -> State {
        let current: IndexSet<_> = folders.iter().map(|(_, id)| id.clone()).collect();
        let repositories = self.stored.repositories.values();
        let mut shown: Vec<_> =
            repositories.filter(|r| own.contains(&r.id) || self.is_in_use(r)).collect();
        shown.sort_by_key(|repository| (!own.contains(&repository.id), &repository.name));
        let repositories = shown.into_iter().map(|repository| Repository {
            id: repository.id.clone(),
            name: repository.name.clone(),
            root: repository.root.clone(),
            trusted: repository.is_trusted(),
            workspaces: self
                .views(repository)
                .into_iter()
                .map(|it| self.with_changes(it))
                .chain(self.hosted_of(&repository.id))
                .collect(),
        });
        let is_active = |id: &&String| {
            self.stored.workspaces.get(*id).is_some_and(|w| w.phase.saved().is_none())
        };
        let context = current.first().filter(is_active).and_then(|id| self.context(id).ok());
        let settings = context.map(|context| settings::as_seen_by(caller, &context));
        State {
            repositories: repositories.collect(),
            current: current.into_iter().collect(),
            folders: folders.iter().cloned().collect(),
            settings,
        }
    }
}
