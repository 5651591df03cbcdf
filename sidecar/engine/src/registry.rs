//! Finds repositories and workspaces, and keeps the model in step with git and the disk.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use workbay_git::{Checkout, Location, Repository};
use workbay_protocol::{Error, ErrorKind, Place, Result, WorkspaceKind};

use crate::{
    Engine, blocking,
    model::{Context, Facts, Model},
    names, new_id,
    settings::RootFiles,
    store::{Phase, RepositoryRecord, Stored, WorkspaceRecord},
};

impl Engine {
    /// The workspace that `place` means, with its branch and settings as they are now.
    pub(crate) fn locate(&self, place: &Place) -> Result<Context> {
        let context = self.look_at(&blocking(|| self.find_workspace(place))?)?;
        if !context.facts.missing && self.model().remotes.contains_key(&context.repository.id) {
            return Ok(context);
        }
        // The first look at this repository, or git may know where the folder went.
        self.refresh(&context.repository.id)?;
        self.look_at(context.id())
    }

    /// The repository that `place` is in, and a folder of it to run git in.
    pub(crate) fn locate_repository(&self, place: &Place) -> Result<(RepositoryRecord, PathBuf)> {
        let (repository, dir) = if place.workspace.is_some() {
            let Context { repository, workspace, facts, .. } = self.locate(place)?;
            let is_there = workspace.phase == Phase::Active && !facts.missing;
            (repository, is_there.then_some(workspace.path))
        } else {
            let (repository, location) = blocking(|| self.find_repository(&place.dir))?;
            (repository, location.checkout)
        };
        let dir = dir.unwrap_or_else(|| repository.root.clone());
        Ok((repository, dir))
    }

    pub(crate) fn look_at(&self, id: &str) -> Result<Context> {
        let mut context = self.model().context(id)?;
        if context.workspace.phase == Phase::Active {
            let root = RootFiles::new(&context.repository);
            let facts = blocking(|| read_facts(&root, &context.workspace));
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
            let record = known(stored);
            let record =
                record.unwrap_or_else(|| new_repository(stored, &location.common_dir, &root));
            let repository = RepositoryRecord { root, ..record };
            stored.repositories.insert(repository.id.clone(), repository.clone());
            reconcile(stored, &repository.id, worktrees);
            Ok(repository)
        })?;
        self.refresh(&repository.id)?;
        Ok((repository, location))
    }

    fn find_workspace(&self, place: &Place) -> Result<String> {
        let wanted = place.workspace.as_deref();
        if let Some(id) = wanted.and_then(|wanted| by_full_name(&self.model().stored, wanted)) {
            return Ok(id);
        }
        let (repository, location) = match (self.find_repository(&place.dir), wanted) {
            (Ok(found), _) => found,
            // The caller's folder may be the very one that was archived.
            (Err(error), Some(name)) => return only_one_called(&self.model(), name).ok_or(error),
            (Err(error), None) => return Err(error),
        };
        let find = || {
            let model = self.model();
            let mut workspaces = model.stored.workspaces_of(&repository.id);
            let found = workspaces.find(|workspace| match wanted {
                Some(wanted) => workspace.name == names::from_title(wanted),
                None => {
                    workspace.phase.saved().is_none()
                        && Some(&workspace.path) == location.checkout.as_ref()
                }
            });
            found.map(|workspace| workspace.id.clone())
        };
        if let Some(id) = find() {
            return Ok(id);
        }
        self.refresh(&repository.id)?;
        find().ok_or_else(|| {
            let message = match wanted {
                Some(name) => format!("{} has no workspace called {name}.", repository.name),
                None => format!("{} is not in a checkout.", place.dir.display()),
            };
            let hint = "`workbay list --archived` shows the names; pick one with `-w NAME`.";
            Error::new(ErrorKind::NotFound, message, hint)
        })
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
                workspaces.iter().map(|w| (w.id.clone(), read_facts(&root, w))).collect();
            self.update(|model| {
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
            let Model { stored, facts, runs, .. } = model;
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
}

fn read_facts(root: &RootFiles<'_>, workspace: &WorkspaceRecord) -> Facts {
    Facts {
        branch: workbay_git::branch_of(&workspace.git_dir),
        missing: !workspace.path.join(".git").exists(),
        settings: Arc::new(root.resolve(&workbay_settings::Folder(&workspace.path))),
    }
}

/// By id, or by `repository/name`.
fn by_full_name(stored: &Stored, wanted: &str) -> Option<String> {
    let is_it = |workspace: &&WorkspaceRecord| {
        let repository = stored.repositories[&workspace.repository].name.as_str();
        workspace.id == wanted || wanted.split_once('/') == Some((repository, &workspace.name))
    };
    stored.workspaces.values().find(is_it).map(|workspace| workspace.id.clone())
}

fn only_one_called(model: &Model, name: &str) -> Option<String> {
    let name = names::from_title(name);
    let mut found =
        model.stored.workspaces.values().filter(|w| w.name == name && name != names::ROOT);
    found.next().filter(|_| found.next().is_none()).map(|workspace| workspace.id.clone())
}

fn folder_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn new_repository(stored: &Stored, common_dir: &Path, root: &Path) -> RepositoryRecord {
    // A bare repository is often `project/.bare` or `project.git`.
    let is_hidden = root == common_dir && folder_name(root).starts_with('.');
    let folder = folder_name(root.parent().filter(|_| is_hidden).unwrap_or(root));
    let is_taken = |name: &str| stored.repositories.values().any(|r| r.name == name);
    RepositoryRecord {
        id: new_id(),
        name: names::unique_from(folder.trim_end_matches(".git"), "repository", is_taken),
        common_dir: common_dir.to_owned(),
        root: root.to_owned(),
        trusted: None,
        overrides: Default::default(),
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
    }
}

/// A checkout is known by its git directory, which stays put through `git worktree move`.
fn reconcile(stored: &mut Stored, repository: &str, worktrees: Vec<Checkout>) {
    let RepositoryRecord { root, common_dir, .. } = stored.repositories[repository].clone();
    let main = Checkout { path: root, git_dir: common_dir.clone(), locked: false };
    let checkouts: Vec<_> =
        (main.path != common_dir).then_some(main).into_iter().chain(worktrees).collect();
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
            let is_taken = |name: &str| stored.workspaces_of(repository).any(|w| w.name == name);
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
}
