//! Calls that only tell.

use workbay_process::Environment;
use workbay_protocol::{Caller, Result, Workspace, WorkspaceState, methods};

use crate::{Engine, store, trust::ApprovedEnvironment};

impl Engine {
    pub async fn list(self, _: Caller, call: methods::List) -> Result<Vec<Workspace>> {
        let (repository, _) = self.locate_repository(&call.place)?;
        self.refresh(&repository.id)?;
        let mut workspaces = self.model().views(&repository);
        workspaces.retain(|workspace| call.archived || workspace.state == WorkspaceState::Active);
        Ok(workspaces)
    }

    pub async fn get(self, _: Caller, call: methods::Get) -> Result<Workspace> {
        self.view(self.locate(&call.place)?.id())
    }

    pub async fn environment(self, _: Caller, call: methods::Environment) -> Result<Environment> {
        let context = self.locate(&call.place)?;
        context.require_folder()?;
        let context = self.put_to_use(context).await?;
        let (approved, login) =
            (ApprovedEnvironment::new(&self, &context, None)?, self.login.get().await);
        let toolchains = self.toolchains_quietly(context.id(), &approved, &login.env).await?;
        Ok(approved.over(&login.env, &toolchains)?.0)
    }

    pub(crate) fn view(&self, id: &str) -> Result<Workspace> {
        let model = self.model();
        model.stored.workspaces.get(id).map(|record| model.view(record)).ok_or_else(store::gone)
    }
}
