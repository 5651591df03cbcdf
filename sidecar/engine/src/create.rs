//! Makes a workspace, or nothing.

use std::{fs, path::PathBuf};

use workbay_git::{Branches, Repository, Session, Start};
use workbay_protocol::{
    Activity, Caller, Error, ErrorKind, IoContext, Result, Workspace, WorkspaceKind,
    methods::{self, StartPoint},
};

use crate::{
    Engine, blocking,
    copy::Candidates,
    files,
    model::Context,
    names, new_id, ports,
    registry::new_workspace,
    runs::{Arrival, Occasion},
    settings::{Commit, RootFiles},
    store::{Phase, RepositoryRecord, WorkspaceRecord},
};

const MAX_TITLE_CHARS: usize = 200;

pub(crate) fn resolve_start(
    branches: &Branches<'_>,
    repository: &RepositoryRecord,
    point: &StartPoint,
) -> Result<Start> {
    let root_branch = workbay_git::branch_of(&repository.common_dir);
    branches.start(point.branch.as_deref(), point.from.as_deref(), root_branch.as_deref())
}

/// What has been decided and checked before anything is made.
struct Draft {
    record: WorkspaceRecord,
    branch: String,
    start: Start,
    include_globs: Option<String>,
}

impl Engine {
    pub async fn create(self, _: Caller, call: methods::Create) -> Result<Workspace> {
        let (repository, dir) = self.locate_repository(&call.place)?;
        let git = self.git_at(&repository, &dir).await?;
        let worktrees = self.lock_worktrees(&repository.id).await;
        let Draft { mut record, branch, start, include_globs } =
            blocking(|| self.draft(&git, &repository, &call))?;
        let id = record.id.clone();
        self.save(|stored| {
            record.port = Some(ports::lease(stored, &id)?);
            stored.workspaces.insert(id.clone(), record.clone());
            Ok(())
        })?;

        let made = self.begin(&id, Activity::Creating).and_then(|(busy, _)| {
            let copied = blocking(|| {
                git.register_worktree(&record.path, &branch, &start)?;
                drop(worktrees);
                let (filled, candidates) = std::thread::scope(|scope| {
                    let candidates = scope.spawn(|| Candidates::find(&repository.root));
                    (git.fill_worktree(&record.path, &start.commit), crate::joined(candidates))
                });
                let note = filled?;
                let copied = candidates?.copy_to(&record.path, include_globs.as_deref())?;
                self.activate(&record, note).map(|()| copied)
            })?;
            Ok((busy, copied))
        });
        let (busy, copied) = made.inspect_err(|_| {
            if let Err(error) = blocking(|| self.undo_create(&git, &repository, &record)) {
                tracing::warn!(%error, "could not undo a create; the next start will");
            }
        })?;
        self.begin_setup(&id, Occasion::Created(Arrival { busy, copied, size: call.size }));
        self.view(&id)
    }

    fn draft(
        &self,
        git: &Session,
        repository: &RepositoryRecord,
        call: &methods::Create,
    ) -> Result<Draft> {
        let branches = git.branches()?;
        let start = resolve_start(&branches, repository, &call.start)?;
        let wanted_branch = start.branch.as_deref();
        let root_files = RootFiles::new(repository);
        let settings = root_files.resolve(&Commit::open(repository, &start.commit)?);
        settings.refuse_if_broken()?;
        if start.branch_exists {
            self.refuse_if_checked_out(repository, wanted_branch)?;
        }

        let folder = self.layout.workspaces(&self.user_settings()?).join(&repository.name);
        let existing: Vec<_> = self.model().stored.workspaces_of(&repository.id).cloned().collect();
        let obstacle = |name: &str| {
            let taken =
                |message: String, hint: String| Some(Error::new(ErrorKind::Taken, message, hint));
            if let Some(other) = existing.iter().find(|workspace| workspace.name == name) {
                let (which, hint) = match other.phase.saved() {
                    Some(_) => ("an archived", "Pick another name, or restore or delete that one."),
                    None => ("a", "Pick another name."),
                };
                taken(
                    format!("{} already has {which} workspace called {name}.", repository.name),
                    hint.into(),
                )
            } else if wanted_branch.is_none()
                && branches.local(name).or(branches.on_origin(name)).is_some()
            {
                let hint =
                    format!("Pick another name, or work on that branch with `--branch {name}`.");
                taken(format!("There is already a branch called {name}."), hint)
            } else if files::exists(&folder.join(name)) {
                let message = format!("The folder {} already exists.", folder.join(name).display());
                taken(message, "Pick another name, or move that folder.".into())
            } else {
                None
            }
        };
        let is_taken = |name: &str| obstacle(name).is_some();
        let title = call.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
        let name = match (title, wanted_branch) {
            (Some(title), _) => name_from(title)?,
            (None, Some(branch)) => names::unique_from(branch, "branch", is_taken),
            (None, None) => names::generated(&new_id(), is_taken),
        };
        obstacle(&name).map_or(Ok(()), Err)?;

        fs::create_dir_all(&folder).context("create", &folder)?;
        let path = dunce::canonicalize(&folder).context("read", &folder)?.join(&name);
        let branch = wanted_branch.unwrap_or(&name).to_owned();
        let is_from_default = wanted_branch.is_none() && call.start.from.is_none();
        let unused_edits = (is_from_default && root_files.differ_from(&settings)).then(|| {
            format!(
                "It has the settings committed on {}, which differ from the root checkout's.",
                start.base
            )
        });
        let record = WorkspaceRecord {
            title: title.unwrap_or(&name).to_owned(),
            target_branch: Some(start.target.clone()),
            base_ref: Some(start.base.clone()),
            own_branch: (!start.branch_exists).then(|| branch.clone()),
            phase: Phase::Creating { commit: start.commit.clone() },
            notes: start.note.iter().cloned().chain(unused_edits).collect(),
            ..new_workspace(repository, name, WorkspaceKind::Managed, path)
        };
        Ok(Draft { record, branch, start, include_globs: settings.include_globs })
    }

    /// Git allows one checkout of a branch.
    fn refuse_if_checked_out(
        &self,
        repository: &RepositoryRecord,
        branch: Option<&str>,
    ) -> Result<()> {
        self.refresh(&repository.id)?;
        let workspaces = self.model().views(repository);
        let active =
            workspaces.iter().filter(|w| w.state == workbay_protocol::WorkspaceState::Active);
        let Some(holder) = active.into_iter().find(|w| w.branch.as_deref() == branch) else {
            return Ok(());
        };
        let (branch, name) = (branch.unwrap_or_default(), &holder.name);
        let message = format!("The branch {branch} is checked out in the workspace {name}.");
        let hint = format!(
            "Work there ({}), or branch off with `--from {branch}`.",
            holder.path.display()
        );
        Err(Error::new(ErrorKind::Taken, message, hint))
    }

    pub(crate) fn activate(&self, record: &WorkspaceRecord, note: Option<String>) -> Result<()> {
        let git_dir = Repository::open(&record.path)?.git_dir();
        self.edit(&record.id, |workspace| {
            workspace.phase = Phase::Active;
            workspace.git_dir = git_dir;
            workspace.notes.extend(note);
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

    pub(crate) fn copy_ignored_files(&self, context: &Context) -> Result<Vec<PathBuf>> {
        let globs = context.facts.settings.include_globs.as_deref();
        Candidates::find(&context.repository.root)?.copy_to(&context.workspace.path, globs)
    }
}

fn name_from(title: &str) -> Result<String> {
    let refuse = |message: String| {
        Err(Error::new(
            ErrorKind::Usage,
            message,
            "Pick a short name with a letter or digit in it.",
        ))
    };
    if title.chars().count() > MAX_TITLE_CHARS || title.contains(char::is_control) {
        return refuse(format!("A name must be one line of at most {MAX_TITLE_CHARS} characters."));
    }
    match names::from_title(title) {
        name if name.is_empty() => {
            refuse(format!("{title:?} cannot be made into a workspace name."))
        }
        name => Ok(name),
    }
}
