//! Archives the workspaces whose work is done.

use workbay_protocol::{ArchivedMerged, Caller, Place, Result, WorkspaceKind, methods};

use crate::Engine;

impl Engine {
    pub async fn archive_merged(
        self,
        caller: Caller,
        call: methods::ArchiveMerged,
    ) -> Result<ArchivedMerged> {
        let (repository, _) = self.locate_repository(&call.place)?;
        let mut result = ArchivedMerged::default();
        // A pull request is merged on the remote.
        let git = self.git_at(&repository, &repository.common_dir).await?;
        result.notes.extend(self.fetch(&repository, &git, None).await?);
        let list = methods::List { place: call.place, archived: false, changes: true };
        for workspace in self.clone().list(caller, list).await? {
            let Some(changes) = workspace.changes.filter(|changes| changes.merged) else {
                continue;
            };
            let name = workspace.name;
            if changes.uncommitted > 0 {
                result
                    .notes
                    .push(format!("{name} is merged, and is left as it has uncommitted changes."));
            } else if workspace.kind != WorkspaceKind::Managed {
                result
                    .notes
                    .push(format!("{name} is merged, and is left as another tool made it."));
            } else {
                let place = Place { dir: workspace.path, workspace: Some(workspace.id) };
                match self.clone().archive(caller, methods::Archive { place }).await {
                    Ok(archived) => result.workspaces.push(archived),
                    Err(error) => {
                        result.notes.push(format!("{name} could not be archived. {error}"))
                    }
                }
            }
        }
        Ok(result)
    }
}
