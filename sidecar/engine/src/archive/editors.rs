//! Lets windows save their edits before a workspace's folder is moved from under them.

use std::time::Duration;

use workbay_protocol::{Caller, Error, ErrorKind, Result, methods};

use crate::Engine;

const PATIENCE: Duration = Duration::from_secs(10);
const NO_ANSWER: &str = "A window with unsaved edits did not answer, so they are not in the archive. Restore it before you save them.";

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

    pub async fn cannot_save(self, _: Caller, call: methods::CannotSave) -> Result<()> {
        self.update(|model| {
            let is_awaited = model.activity.contains_key(&call.workspace);
            model.unsavable.extend(is_awaited.then_some((call.workspace, call.file)));
        });
        Ok(())
    }

    /// A window saves when it sees that the workspace is being archived. One that does not answer
    /// may be a browser's tab that is long closed, so this then goes on, and returns a note.
    pub(super) async fn until_saved(&self, id: &str) -> Result<Option<String>> {
        let answered = self.until(|model| match model.unsavable.get(id) {
            _ if model.unsaved.values().flatten().all(|it| it != id) => Some(None),
            file => file.cloned().map(Some),
        });
        let answer = tokio::time::timeout(PATIENCE, answered).await;
        self.model().unsavable.remove(id);
        match answer {
            Ok(None) => Ok(None),
            Ok(Some(file)) => {
                let message = format!("An editor has changes to {file} that it could not save.");
                Err(Error::new(
                    ErrorKind::Conflict,
                    message,
                    "Save or close it there, then archive.",
                ))
            }
            Err(_) => Ok(Some(NO_ANSWER.to_owned())),
        }
    }
}
