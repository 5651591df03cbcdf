//! Hooks and filters that live in a checkout, where a branch decides what they do.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use workbay_git::{Git, Objects, Session};
use workbay_protocol::Result;

use super::{Clearance, asked::Scope, named};
use crate::{Engine, blocking, model::Context, settings::Commit, store::RepositoryRecord};

/// By repository, the paths that its git config names, a line each. Remembered for the sake of Run.
#[derive(Default)]
pub(crate) struct GitPaths(Mutex<HashMap<String, String>>);

impl GitPaths {
    fn known(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Context {
    pub fn may_trust_git(&self) -> bool {
        self.repository.is_trusted() && !self.is_unapproved_fork()
    }
}

impl Clearance {
    pub fn trusts_git(&self, context: &Context) -> bool {
        context.may_trust_git() && !self.holds(&Scope::Git)
    }
}

impl Engine {
    pub(crate) fn read_git_paths(
        &self,
        git: &Session,
        repository: &RepositoryRecord,
    ) -> Result<String> {
        let paths = git.programs_in_checkout()?.join("\n");
        self.git_paths.known().insert(repository.id.clone(), paths.clone());
        Ok(paths)
    }

    pub(super) fn git_paths(&self, git: &Git, repository: &RepositoryRecord) -> Result<String> {
        let known = self.git_paths.known().get(&repository.id).cloned();
        known.map_or_else(|| self.read_git_paths(&git.at(&repository.common_dir)?, repository), Ok)
    }

    /// Git for a workspace, held back while one of its programs is not approved.
    pub(crate) async fn git_of(&self, context: &Context) -> Result<Git> {
        let (repository, git) = (&context.repository, self.git(&context.repository).await?);
        let is_cleared = || -> Result<bool> {
            let common = git.at(&repository.common_dir)?;
            if self.read_git_paths(&common, repository)?.is_empty() {
                return Ok(true);
            }
            let Some(saved) = context.workspace.phase.saved() else {
                return Ok(self.find_clearance(&git, context)?.trusts_git(context));
            };
            let Some(head) = &saved.head else { return Ok(false) };
            Ok(!self.holds_git_at(&common, repository, head, saved.branch.as_deref())?)
        };
        let trusted = context.may_trust_git() && blocking(is_cleared).unwrap_or(false);
        Ok(git.trusting(trusted))
    }

    /// For a commit that is yet to be checked out.
    pub(crate) fn holds_git_at(
        &self,
        git: &Session,
        repository: &RepositoryRecord,
        commit: &str,
        branch: Option<&str>,
    ) -> Result<bool> {
        let (paths, objects) =
            (self.read_git_paths(git, repository)?, Objects::open(&repository.common_dir)?);
        let mut files = named::in_command(&paths, "", &Commit::open(repository, commit)?);
        // Links too, and the folders on the way, which may be links.
        let parents =
            paths.lines().flat_map(|path| Path::new(path.trim_start_matches("./")).ancestors());
        files.extend(
            parents.filter_map(Path::to_str).filter(|it| !it.is_empty()).map(str::to_owned),
        );
        if files.is_empty() {
            return Ok(false);
        }
        let default_tips = git.branches()?.default_tips(repository.branch().as_deref());
        let touches = git.unmerged_touches(commit, branch, &default_tips, &files)?;
        let foreign = touches.iter().filter(|touch| touch.is_foreign && touch.is_in_history);
        let is_approved = |path: &str| {
            objects
                .blob_at(commit, path.as_ref())
                .is_some_and(|it| repository.approved.contains(&it))
        };
        let is_named = |path: &str| files.iter().any(|it| it.eq_ignore_ascii_case(path));
        Ok(foreign
            .flat_map(|touch| &touch.files)
            .any(|(path, _)| is_named(path) && !is_approved(path)))
    }
}
