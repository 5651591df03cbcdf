//! What may go ahead in a workspace just now.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use workbay_git::Git;
use workbay_protocol::{Result, ScriptKey};
use workbay_settings::Folder;
use workbay_toolchain::Needs;

use super::{
    asked::{self, Scope},
    named,
    unmerged::{Held, Pending, Unmerged},
};
use crate::{
    Engine, blocking,
    model::Context,
    store::{RepositoryRecord, WorkspaceRecord},
    wording,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Clearance {
    /// Someone's unmerged work, which trust in the repository does not cover.
    pub(super) held: Vec<Held>,
}

/// What has been found to be the user's own or on the default branch, so that git is asked once.
#[derive(Default)]
pub(crate) struct Cleared(Mutex<HashSet<(String, String)>>);

impl Cleared {
    fn keys(&self) -> MutexGuard<'_, HashSet<(String, String)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn forget(&self, repository: &str) {
        self.keys().retain(|(id, _)| id != repository);
    }
}

impl Clearance {
    pub(super) fn holds(&self, scope: &Scope) -> bool {
        self.held.iter().any(|held| held.scopes.contains(scope))
    }

    /// A script that starts by itself waits for all that it depends on. One that a person asks for
    /// goes without the variables and toolchains that are held.
    pub fn holds_script(&self, key: &ScriptKey) -> bool {
        let starts_by_itself = matches!(key, ScriptKey::Setup | ScriptKey::Archive);
        self.held.iter().flat_map(|held| &held.scopes).any(|scope| match scope {
            Scope::Script(own) => own == key,
            Scope::AutoRun | Scope::Agents => false,
            _ => starts_by_itself,
        })
    }
}

impl Context {
    pub fn is_unapproved_fork(&self) -> bool {
        is_unapproved_fork(&self.repository, &self.workspace)
    }
}

pub(crate) fn is_unapproved_fork(
    repository: &RepositoryRecord,
    workspace: &WorkspaceRecord,
) -> bool {
    !workspace.forks.is_subset(&repository.approved)
}

/// Says what waits for review in a repository that is trusted.
pub(crate) fn what_is_held(
    repository: &RepositoryRecord,
    workspace: &WorkspaceRecord,
    clearance: Option<&Clearance>,
) -> Option<String> {
    let changes = clearance.map_or(0, |clearance| clearance.held.len());
    let proposals = repository.proposed.len();
    let what = match (is_unapproved_fork(repository, workspace), changes, proposals) {
        (true, ..) => "a fork's pull request".to_owned(),
        (false, 0, 0) => return None,
        (false, 0, _) => format!("{} from an agent", wording::count(proposals, "override")),
        (false, ..) => format!("{} from a remote", wording::count(changes, "change")),
    };
    Some(what)
}

impl Engine {
    pub(crate) async fn clearance(&self, context: &Context) -> Result<Arc<Clearance>> {
        // Everything is held there anyway.
        if !context.repository.is_trusted() {
            return Ok(Arc::default());
        }
        let git = self.git(&context.repository).await?;
        blocking(|| self.find_clearance(&git, context))
    }

    /// Also enters it in the model, for windows to show.
    pub(crate) fn find_clearance(&self, git: &Git, context: &Context) -> Result<Arc<Clearance>> {
        let (resolved, folder) = (&context.facts.settings, Folder(&context.workspace.path));
        let needs = Needs::of(&folder);
        let mut files = named::files(resolved, &needs, &folder);
        let git = &git.clone().trusting(false);
        for path in named::in_command(&self.git_paths(git, &context.repository)?, "", &folder) {
            files.entry(path).or_default().push(Scope::Git);
        }
        for path in super::agents::files_that_run(&folder) {
            files.entry(path).or_default().push(Scope::Agents);
        }
        let files = files.into_iter().filter_map(|(path, scopes)| {
            let key = crate::files::digest_of(&format!(
                "{path}\0{}",
                self.digests.of(folder.0.join(&path))?
            ));
            Some((key, Pending::File { path, scopes }))
        });
        let values =
            asked::by(resolved, &folder, &needs).into_iter().filter(|asked| !asked.is_file);
        let values = values.map(|asked| (asked.key(), Pending::Value(asked)));
        let id = &context.repository.id;
        let is_open = |(key, _): &(String, Pending)| {
            !context.repository.approved.contains(key)
                && !self.cleared.keys().contains(&(id.clone(), key.clone()))
        };
        let pending: Vec<_> = values.chain(files).filter(is_open).collect();

        let mut held = Vec::new();
        if !pending.is_empty() {
            let unmerged = Unmerged::read(git, context, &pending)?;
            for (key, pending) in pending {
                match unmerged.as_ref().map(|it| it.judge(&key, pending)).transpose()?.flatten() {
                    Some(one) => held.push(one),
                    None => _ = self.cleared.keys().insert((id.clone(), key)),
                }
            }
        }
        let clearance = Arc::new(Clearance { held });
        if self.model().clearances.get(context.id()) != Some(&clearance) {
            self.update(|model| {
                model.clearances.insert(context.id().to_owned(), Arc::clone(&clearance))
            });
        }
        Ok(clearance)
    }
}
