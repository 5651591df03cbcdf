//! Spares the first `git status` in a new workspace from reading every file.

use std::time::Duration;

use crate::{Engine, blocking};

/// Git compares a file's time with the index's by the second.
const NEXT_SECOND: Duration = Duration::from_millis(1050);

impl Engine {
    pub(crate) fn settle_soon(&self, id: &str) {
        // Git for Windows has finer times.
        if cfg!(windows) {
            return;
        }
        let (engine, id) = (self.clone(), id.to_owned());
        tokio::spawn(async move {
            tokio::time::sleep(NEXT_SECOND).await;
            engine.until(|model| (!model.activity.contains_key(&id)).then_some(())).await;
            let is_in_use = || {
                let model = engine.model();
                model.shutting_down || model.activity.contains_key(&id)
            };
            let context = engine.model().context(&id).ok()?;
            context.require_folder().ok().filter(|()| !is_in_use())?;
            let (git, workspace) = (engine.git_of(&context).await.ok()?, &context.workspace);
            blocking(|| git.at(&workspace.path).ok()?.settle_index(&workspace.git_dir, &is_in_use))
        });
    }
}
