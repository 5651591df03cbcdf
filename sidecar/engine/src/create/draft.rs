//! Decides and checks all that can be before anything is made.

use std::{collections::BTreeSet, fs, path::Path};

use workbay_git::{Branches, Session, Start};
use workbay_protocol::{Error, ErrorKind, IoContext, Result, WorkspaceKind, methods::StartPoint};

use workbay_settings::Source;

use crate::{
    Engine, files, names, new_id,
    registry::new_workspace,
    settings::{Commit, RootFiles},
    store::{Phase, RepositoryRecord, WorkspaceRecord},
};

const MAX_TITLE_CHARS: usize = 200;

pub(crate) fn resolve_start(
    branches: &Branches<'_>,
    repository: &RepositoryRecord,
    point: &StartPoint,
) -> Result<Start> {
    branches.start(point.branch.as_deref(), point.from.as_deref(), repository.branch().as_deref())
}

pub(crate) struct Draft {
    pub record: WorkspaceRecord,
    pub branch: String,
    pub start: Start,
    /// The folders that its settings files are in.
    pub settings_folders: Vec<String>,
    /// It has a hook or a filter that is someone's unmerged work.
    pub holds_git: bool,
    /// It is a new branch at a tip of the default one.
    pub is_from_default: bool,
    /// The user gave a title or a branch.
    pub is_named: bool,
}

impl Engine {
    pub(crate) fn draft(
        &self,
        git: &Session,
        repository: &RepositoryRecord,
        title: Option<&str>,
        point: &StartPoint,
    ) -> Result<Draft> {
        let branches = git.branches()?;
        let start = resolve_start(&branches, repository, point)?;
        let wanted_branch = start.branch.as_deref();
        let root_files = RootFiles::new(repository);
        let settings = root_files.resolve(&Commit::open(repository, &start.commit)?);
        settings.refuse_if_broken()?;
        if start.branch_exists {
            self.refuse_if_checked_out(repository, wanted_branch)?;
        }

        let default_tips = branches.default_tips(repository.branch().as_deref());
        let mut forks = BTreeSet::new();
        if !default_tips.contains(&start.commit) {
            forks = git.forks_in(&start.commit, &default_tips)?;
            forks.extend(self.rewritten_forks(git, repository, &start.commit)?);
        }
        let folder =
            self.layout.workspaces_of(&self.user_settings()?, repository, !forks.is_empty());
        let title = title.map(str::trim).filter(|title| !title.is_empty());
        let name = self.choose_name(repository, &branches, &folder, title, wanted_branch)?;
        fs::create_dir_all(&folder).context("create", &folder)?;
        let path = dunce::canonicalize(&folder).context("read", &folder)?.join(&name);
        let branch = wanted_branch.unwrap_or(&name).to_owned();
        let is_from_default = wanted_branch.is_none() && point.from.is_none();
        let unused_edits = (is_from_default && root_files.differ_from(&settings)).then(|| {
            format!(
                "It has the settings committed on {}, which differ from the root checkout's.",
                start.base
            )
        });
        let mut record = WorkspaceRecord {
            title: title.unwrap_or(&name).to_owned(),
            target_branch: Some(start.target.clone()),
            base_ref: Some(start.base.clone()),
            own_branch: (!start.branch_exists).then(|| branch.clone()),
            phase: Phase::Creating { commit: start.commit.clone() },
            notes: start.note.iter().cloned().chain(unused_edits).collect(),
            forks,
            ..new_workspace(repository, name, WorkspaceKind::Managed, path)
        };
        let mut holds_git = false;
        if !default_tips.contains(&start.commit) {
            holds_git = self.holds_git_at(git, repository, &start.commit, wanted_branch)?;
            let mut is_new = true;
            for tip in branches.tips(&start.target) {
                is_new = is_new && !git.is_ancestor(&start.commit, &tip)?;
            }
            record.brought_commit = is_new.then(|| start.commit.clone());
        }
        let committed = Commit::open(repository, &start.commit)?;
        let files = workbay_settings::file_names().filter(|name| committed.has(name));
        let folders = files.filter_map(|name| Some(name.split_once('/')?.0.to_owned()));
        let settings_folders = folders.collect();
        let is_from_default = record.own_branch.is_some()
            && !start.tracks_origin
            && default_tips.contains(&start.commit);
        let is_named = title.or(wanted_branch).is_some();
        Ok(Draft { record, branch, start, holds_git, settings_folders, is_from_default, is_named })
    }

    /// A fork's commits may have been rebased or amended in its workspace.
    fn rewritten_forks(
        &self,
        git: &Session,
        repository: &RepositoryRecord,
        commit: &str,
    ) -> Result<Vec<String>> {
        let workspaces: Vec<_> =
            self.model().stored.workspaces_of(&repository.id).cloned().collect();
        let mut forks = Vec::new();
        for workspace in workspaces.into_iter().filter(|it| !it.forks.is_empty()) {
            if let Some(branch) = &workspace.own_branch
                && git.is_ancestor(&format!("refs/heads/{branch}"), commit)?
            {
                forks.extend(workspace.forks);
            }
        }
        Ok(forks)
    }

    pub(crate) fn choose_name(
        &self,
        repository: &RepositoryRecord,
        branches: &Branches<'_>,
        folder: &Path,
        title: Option<&str>,
        wanted_branch: Option<&str>,
    ) -> Result<String> {
        let existing: Vec<_> = self.model().stored.workspaces_of(&repository.id).cloned().collect();
        let hosted: Vec<_> = self.model().hosted_of(&repository.id).map(|it| it.name).collect();
        // A title such as `origin/fix/login` means a branch too, though its name does not.
        let branch_called = |name: &str| {
            let meant = title.map(|it| it.strip_prefix("origin/").unwrap_or(it));
            let exists = |it: &&str| branches.local(it).or(branches.on_origin(it)).is_some();
            meant
                .into_iter()
                .chain([name])
                .find(exists)
                .filter(|_| wanted_branch.is_none())
                .map(str::to_owned)
        };
        let obstacle = |name: &str| {
            let taken =
                |message: String, hint: String| Some(Error::new(ErrorKind::Taken, message, hint));
            if let Some(other) = existing.iter().find(|workspace| workspace.answers_to(name)) {
                let (which, hint) = match other.phase.saved() {
                    Some(_) => ("an archived", "Pick another name, or restore or delete that one."),
                    None => ("a", "Pick another name."),
                };
                taken(
                    format!("{} already has {which} workspace called {name}.", repository.name),
                    hint.into(),
                )
            } else if hosted.iter().any(|it| it == name) {
                taken(
                    format!(
                        "{} already has a workspace called {name}, on a host.",
                        repository.name
                    ),
                    "Pick another name.".into(),
                )
            } else if let Some(branch) = branch_called(name) {
                let hint =
                    format!("Pick another name, or work on that branch with `--branch {branch}`.");
                taken(format!("There is already a branch called {branch}."), hint)
            } else if files::exists(&folder.join(name)) {
                let message = format!("The folder {} already exists.", folder.join(name).display());
                taken(message, "Pick another name, or move that folder.".into())
            } else {
                None
            }
        };
        let is_taken = |name: &str| obstacle(name).is_some();
        let name = match (title, wanted_branch) {
            (Some(title), _) => name_from(title)?,
            (None, Some(branch)) => names::unique_from(branch, "branch", is_taken),
            (None, None) => names::generated(&new_id(), is_taken),
        };
        obstacle(&name).map_or(Ok(name), Err)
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
        Err(Error {
            workspace: Some(holder.id.clone()),
            ..Error::new(ErrorKind::Taken, message, hint)
        })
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
