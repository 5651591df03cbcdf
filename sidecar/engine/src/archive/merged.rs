//! Archives the workspaces whose work is done.

use std::collections::BTreeSet;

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
        let default =
            crate::blocking(|| git.branches())?.default_branch(repository.branch().as_deref());
        let mut targets = BTreeSet::from_iter(default);
        targets.extend(
            self.model()
                .stored
                .workspaces_of(&repository.id)
                .filter_map(|it| it.target_branch.clone()),
        );
        result.notes.extend(self.fetch(&repository, &git, targets.into_iter().collect()).await?);
        let list = methods::List { place: call.place, archived: false, changes: true };
        for workspace in self.clone().list(caller, list).await? {
            let Some(changes) =
                workspace.changes.filter(|it| it.merged && workspace.host.is_none())
            else {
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
