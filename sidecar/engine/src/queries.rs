//! Calls that only tell.

use workbay_protocol::{Caller, Result, Workspace, WorkspaceState, methods};

use crate::{Engine, store};

impl Engine {
    pub async fn list(self, _: Caller, call: methods::List) -> Result<Vec<Workspace>> {
        let (repository, _) = self.locate_repository(&call.place)?;
        self.refresh(&repository.id)?;
        let ids: Vec<_> =
            self.model().stored.listed_of(&repository.id).map(|it| it.id.clone()).collect();
        let on_hosts = self.list_on_hosts(&repository.id, call.changes);
        let mut workspaces = self.views_of(&ids, call.changes).await;
        workspaces.extend(on_hosts.await);
        self.tend_now_and_then(&repository);
        workspaces.retain(|workspace| call.archived || workspace.state == WorkspaceState::Active);
        Ok(workspaces)
    }

    pub async fn get(self, _: Caller, call: methods::Get) -> Result<Workspace> {
        let id = self.locate(&call.place)?.workspace.id;
        self.views_of(&[id], call.changes).await.pop().ok_or_else(store::gone)
    }

    /// Changes are those of this moment, or are left out.
    async fn views_of(&self, ids: &[String], changes: bool) -> Vec<Workspace> {
        if changes {
            self.survey(ids).await;
        }
        let model = self.model();
        let views =
            ids.iter().filter_map(|id| model.stored.workspaces.get(id)).map(|it| model.view(it));
        views.map(|view| if changes { model.with_changes(view) } else { view }).collect()
    }

    pub(crate) fn view(&self, id: &str) -> Result<Workspace> {
        let model = self.model();
        model.stored.workspaces.get(id).map(|record| model.view(record)).ok_or_else(store::gone)
    }
}
