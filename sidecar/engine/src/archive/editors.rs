//! Lets windows save their edits before a workspace's folder is moved from under them.

use std::time::Duration;

use workbay_protocol::{Caller, Result, methods};

use crate::Engine;

const PATIENCE: Duration = Duration::from_secs(10);

impl Engine {
    pub async fn set_unsaved(self, caller: Caller, call: methods::Unsaved) -> Result<()> {
        self.update(|model| model.unsaved.extend(caller.pid.map(|pid| (pid, call.workspaces))));
        Ok(())
    }

    pub fn forget_window(&self, pid: u32) {
        if self.model().unsaved.contains_key(&pid) {
            self.update(|model| model.unsaved.remove(&pid));
        }
    }

    /// A window saves when it sees that the workspace is being archived. One that cannot still has
    /// the edits, so this goes on, and returns a note.
    pub(super) async fn until_saved(&self, id: &str) -> Option<String> {
        let saved =
            self.until(|model| model.unsaved.values().flatten().all(|it| it != id).then_some(()));
        let note = "A window had edits that it did not save. They are not in the archive: restore it, then save them.";
        tokio::time::timeout(PATIENCE, saved).await.err().map(|_| note.to_owned())
    }
}
