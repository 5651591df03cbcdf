//! Records repositories and workspaces, and keeps the model in step with git and the disk.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use workbay_git::{Checkout, Location, Repository};
use workbay_protocol::{Result, WorkspaceKind};
use workbay_settings::{Folder, Source};

use crate::{
    Engine, blocking, lockfiles,
    model::{Context, Facts, Model},
    names, new_id, ports, relocate,
    runs::Owner,
    settings::RootFiles,
    store::{Phase, RepositoryRecord, Stored, WorkspaceRecord},
};

impl Engine {
    pub(crate) fn look_at(&self, id: &str) -> Result<Context> {
        let mut context = self.model().context(id)?;
        if context.workspace.phase == Phase::Active {
            let root = RootFiles::new(&context.repository);
            let facts = blocking(|| self.read_facts(&root, &context.workspace));
            if facts != context.facts {
                self.update(|model| model.facts.insert(id.to_owned(), facts.clone()));
                context.facts = facts;
            }
        }
        Ok(context)
    }

    pub(crate) fn find_repository(&self, dir: &Path) -> Result<(RepositoryRecord, Location)> {
        let location = workbay_git::discover(dir)?;
        let known = |stored: &Stored| {
            stored.repositories.values().find(|r| r.common_dir == location.common_dir).cloned()
        };
        let root = location.checkout.clone().filter(|_| location.is_root);
        let is_current = |known: &RepositoryRecord| root.as_ref().is_none_or(|r| *r == known.root);
        if let Some(repository) = known(&self.model().stored).filter(is_current) {
            return Ok((repository, location));
        }
        let git = Repository::open(&location.common_dir)?;
        let root = root.or_else(|| git.root()).unwrap_or_else(|| location.common_dir.clone());
        let worktrees = git.worktrees()?;
        let repository = self.save(|stored| {
            if known(stored).is_none() {
                relocate::follow_move(stored, &location.common_dir, &root)?;
            }
            let record = known(stored);
            let record =
                record.unwrap_or_else(|| new_repository(stored, &location.common_dir, &root));
            let id = record.id.clone();
            stored.repositories.insert(id.clone(), RepositoryRecord { root, ..record });
            reconcile(stored, &id, worktrees);
            Ok(stored.repositories[&id].clone())
        })?;
        self.refresh(&repository.id)?;
        Ok((repository, location))
    }

    /// Gives a checkout that Workbay did not make its ports and target branch.
    pub(crate) async fn put_to_use(&self, context: Context) -> Result<Context> {
        if context.workspace.port.is_some() {
            return Ok(context);
        }
        let repository = &context.repository;
        let git = self.git_at(repository, &repository.common_dir).await?;
        let root_branch = repository.branch();
        let default = blocking(|| git.branches())?.default_branch(root_branch.as_deref());
        self.save(|stored| {
            let port = ports::lease(stored, context.id())?;
            let workspace = stored.workspace_mut(context.id())?;
            workspace.port.get_or_insert(port);
            workspace.target_branch = default.or(root_branch);
            Ok(())
        })?;
        self.model().context(context.id())
    }

    /// Adopts new worktrees, lets go of removed ones, and reads every branch and settings file.
    pub(crate) fn refresh(&self, repository: &str) -> Result<()> {
        blocking(|| {
            let remote = loop {
                let (generation, common_dir) = {
                    let model = self.model();
                    (model.generation, model.stored.repositories[repository].common_dir.clone())
                };
                // A repository that cannot be read may be on a disk that will come back.
                let Ok(git) = Repository::open(&common_dir) else { break None };
                let worktrees = git.worktrees()?;
                let mut model = self.model();
                if model.generation == generation {
                    model.save(&self.layout, |stored| {
                        reconcile(stored, repository, worktrees);
                        Ok(())
                    })?;
                    break git.origin();
                }
            };
            let (record, mut workspaces) = {
                let model = self.model();
                let workspaces: Vec<_> = model.stored.workspaces_of(repository).cloned().collect();
                (model.stored.repositories[repository].clone(), workspaces)
            };
            workspaces.retain(|workspace| workspace.phase == Phase::Active);
            let root = RootFiles::new(&record);
            let facts: HashMap<_, _> =
                workspaces.iter().map(|w| (w.id.clone(), self.read_facts(&root, w))).collect();
            self.update(|model| {
                for (id, facts) in &facts {
                    // Its folder has been removed, or moved from under its runs.
                    let is_astray = |owner: &Owner| {
                        facts.missing
                            || model
                                .stored
                                .workspaces
                                .get(id)
                                .is_some_and(|it| it.path != owner.folder)
                    };
                    if let Some(runs) =
                        model.runs.get_mut(id).filter(|_| !model.activity.contains_key(id))
                    {
                        runs.ask_to_stop(is_astray);
                    }
                }
                model.facts.extend(facts);
                model.remotes.insert(record.id.clone(), remote);
            });
            self.let_go_of_removed();
            Ok(())
        })
    }

    /// Stops the runs of workspaces that are off the record, and forgets them once they are gone.
    pub(crate) fn let_go_of_removed(&self) {
        let forgotten: Vec<_> = self.update(|model| {
            let Model { stored, facts, runs, changes, clearances, .. } = model;
            changes.retain(|id, _| stored.workspaces.contains_key(id));
            clearances.retain(|id, _| stored.workspaces.contains_key(id));
            facts.retain(|id, _| stored.workspaces.contains_key(id));
            let removed = runs.extract_if(|id, runs| {
                !stored.workspaces.contains_key(id) && runs.ask_to_stop(|_| true).is_empty()
            });
            removed.map(|(id, _)| id).collect()
        });
        for id in forgotten {
            _ = crate::files::remove_tree(&self.layout.logs(&id));
        }
    }

    fn read_facts(&self, root: &RootFiles<'_>, workspace: &WorkspaceRecord) -> Facts {
        let folder = Folder(&workspace.path);
        let settings = root.resolve(&folder);
        // Without a script, running setup again would install nothing.
        let has_been_set_up = settings.settings.setup.is_some() && workspace.lockfiles.is_some();
        let changed =
            has_been_set_up.then(|| self.digests.changed_since_setup(workspace, &folder.names()));
        Facts {
            branch: workbay_git::branch_of(&workspace.git_dir),
            missing: !workspace.path.join(".git").exists(),
            settings: Arc::new(settings),
            stale_setup: changed.as_deref().and_then(lockfiles::notice),
        }
    }
}

fn folder_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn new_repository(stored: &Stored, common_dir: &Path, root: &Path) -> RepositoryRecord {
    // A bare repository is often `project/.bare` or `project.git`.
    let is_hidden = root == common_dir && folder_name(root).starts_with('.');
    let folder = folder_name(root.parent().filter(|_| is_hidden).unwrap_or(root));
    let is_taken = |name: &str| stored.repositories.values().any(|r| r.name == name);
    RepositoryRecord {
        id: new_id(),
        name: names::unique_from(folder.trim_end_matches(".git"), "repository", is_taken),
        common_dir: common_dir.to_owned(),
        root: root.to_owned(),
        identity: crate::files::identity(common_dir),
        trusted: false,
        overrides: Default::default(),
        main_worktree: None,
        approved: Default::default(),
        proposed: Default::default(),
        standby: None,
        standby_branch: None,
        last_used: None,
        spare: None,
        hosted_as: None,
        sent_to: Default::default(),
    }
}

pub(crate) fn new_workspace(
    repository: &RepositoryRecord,
    name: String,
    kind: WorkspaceKind,
    path: PathBuf,
) -> WorkspaceRecord {
    let id = new_id();
    WorkspaceRecord {
        slug: names::slug(&repository.name, &name, &id),
        id,
        repository: repository.id.clone(),
        title: name.clone(),
        name,
        kind,
        path,
        git_dir: PathBuf::new(),
        port: None,
        target_branch: None,
        base_ref: None,
        own_branch: None,
        phase: Phase::Active,
        restored: false,
        notes: Vec::new(),
        set_aside: Vec::new(),
        lockfiles: None,
        conductor_name: None,
        forks: Default::default(),
        brought_commit: None,
        archive_bytes: None,
        prebuilt: None,
        alias: None,
        secret_files: Default::default(),
    }
}

/// A checkout is known by its git directory, which stays put through `git worktree move`.
fn reconcile(stored: &mut Stored, repository: &str, worktrees: Vec<Checkout>) {
    let RepositoryRecord { root, common_dir, .. } = stored.repositories[repository].clone();
    let is_storable = |checkout: &Checkout| checkout.path.to_str().is_some();
    let main = Checkout { path: root, git_dir: common_dir.clone(), locked: false };
    let checkouts: Vec<_> = (main.path != common_dir)
        .then_some(main)
        .into_iter()
        .chain(worktrees)
        .filter(is_storable)
        .collect();
    stored.workspaces.retain(|_, workspace| {
        if workspace.repository != repository || workspace.phase != Phase::Active {
            return true;
        }
        let checkout = checkouts.iter().find(|checkout| checkout.git_dir == workspace.git_dir);
        checkout.inspect(|checkout| workspace.path.clone_from(&checkout.path)).is_some()
    });
    for checkout in checkouts {
        let is_known = stored.workspaces_of(repository).any(|workspace| match workspace.phase {
            Phase::Active => workspace.git_dir == checkout.git_dir,
            Phase::Archived(_) | Phase::Deleting(_) => false,
            _ => workspace.path == checkout.path,
        });
        if is_known {
            continue;
        }
        let (name, kind) = if checkout.git_dir == common_dir {
            (names::ROOT.to_owned(), WorkspaceKind::Root)
        } else {
            let is_taken =
                |name: &str| stored.workspaces_of(repository).any(|w| w.answers_to(name));
            let name = names::unique_from(&folder_name(&checkout.path), "worktree", is_taken);
            (name, WorkspaceKind::External)
        };
        let record = &stored.repositories[repository];
        let workspace = WorkspaceRecord {
            git_dir: checkout.git_dir.clone(),
            ..new_workspace(record, name, kind, checkout.path.clone())
        };
        stored.workspaces.insert(workspace.id.clone(), workspace);
    }
    let record = &stored.repositories[repository];
    if record.root == record.common_dir {
        let branch = record.branch();
        let is_main = |it: &&WorkspaceRecord| {
            it.kind == WorkspaceKind::External
                && it.phase == Phase::Active
                && workbay_git::branch_of(&it.git_dir) == branch
                && it.path.exists()
        };
        let main = stored.workspaces_of(repository).find(is_main).map(|it| it.path.clone());
        stored.repositories[repository].main_worktree = main;
    }
}
