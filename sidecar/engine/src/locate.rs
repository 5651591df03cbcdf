//! Works out which workspace or repository a caller means.

use std::path::{Path, PathBuf};

use workbay_protocol::{Error, ErrorKind, Place, Result};

use crate::{
    Engine, blocking,
    model::Context,
    names,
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
        let is_in_archive = archive_holding(&self.model().stored, &place.dir).is_some();
        let (repository, dir) = if place.workspace.is_some() || is_in_archive {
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

    fn find_workspace(&self, place: &Place) -> Result<String> {
        let wanted = place.workspace.as_deref();
        if let Some(id) = wanted.and_then(|wanted| by_full_name(&self.model().stored, wanted)) {
            return Ok(id);
        }
        // A shell that was in a workspace has moved into its archive with it.
        let archived = archive_holding(&self.model().stored, &place.dir).cloned();
        let dir = match (archived, wanted) {
            (Some(workspace), None) => return Ok(workspace.id),
            (Some(workspace), Some(_)) => self.model().context(&workspace.id)?.repository.root,
            (None, _) => place.dir.clone(),
        };
        let (repository, location) = match (self.find_repository(&dir), wanted) {
            (Ok(found), _) => found,
            (Err(error), Some(name)) => return only_one_called(&self.model().stored, name, error),
            (Err(error), None) => return Err(error),
        };
        let find = || {
            let model = self.model();
            let mut workspaces = model.stored.workspaces_of(&repository.id);
            let found = workspaces.find(|workspace| match wanted {
                Some(wanted) => workspace.answers_to(&names::from_title(wanted)),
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
            let hint = match wanted {
                Some(_) => "`workbay list --archived` shows the names.",
                None => "Pick a workspace with `-w NAME`.",
            };
            Error::new(ErrorKind::NotFound, message, hint)
        })
    }
}

/// By id, or by `repository/name`.
fn by_full_name(stored: &Stored, wanted: &str) -> Option<String> {
    let is_it = |workspace: &&WorkspaceRecord| {
        let repository = stored.repositories[&workspace.repository].name.as_str();
        workspace.id == wanted
            || wanted
                .split_once('/')
                .is_some_and(|(of, name)| of == repository && workspace.answers_to(name))
    };
    stored.workspaces.values().find(is_it).map(|workspace| workspace.id.clone())
}

/// Outside any repository, a name still works if only one repository has it.
fn only_one_called(stored: &Stored, name: &str, otherwise: Error) -> Result<String> {
    let name = names::from_title(name);
    let found: Vec<_> =
        stored.workspaces.values().filter(|w| w.answers_to(&name) && name != names::ROOT).collect();
    let full_names =
        found.iter().map(|w| format!("{}/{name}", stored.repositories[&w.repository].name));
    match found[..] {
        [] => Err(otherwise),
        [only] => Ok(only.id.clone()),
        _ => {
            let message = format!("Several repositories have a workspace called {name}.");
            let hint = format!("Say which: {}.", full_names.collect::<Vec<_>>().join(", "));
            Err(Error::new(ErrorKind::Usage, message, hint))
        }
    }
}

fn archive_holding<'s>(stored: &'s Stored, dir: &Path) -> Option<&'s WorkspaceRecord> {
    stored
        .workspaces
        .values()
        .find(|w| w.phase.saved().is_some_and(|saved| dir.starts_with(&saved.store)))
}
