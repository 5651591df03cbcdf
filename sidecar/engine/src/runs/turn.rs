//! What a run waits for before it starts: setup, its dependencies, its nonconcurrent rivals, the login environment.

use workbay_process::login::Login;
use workbay_protocol::{ExitReason, ScriptKey};

use super::drive::{Driver, NoStart};
use crate::model::Model;

impl Driver {
    pub(super) async fn wait_for_turn(&self) -> Result<Login, NoStart> {
        let (engine, id) = (&self.engine, self.context.id());
        let setup = |model: &Model| model.run(id, &ScriptKey::Setup).cloned();
        let follows_setup = matches!(self.key(), ScriptKey::Run(_) | ScriptKey::Check);
        if follows_setup
            && setup(&engine.model()).is_some_and(|run| run.is_live() || self.launch.needs_setup)
        {
            self.wait_visibly("setup");
            let ended = engine.until(|model| setup(model).filter(|run| !run.is_live())).await;
            if !ended.succeeded() {
                self.console.say(&format!(
                    "Not started: setup {}. Run again to start anyway.",
                    ended.summary
                ));
                return Err(NoStart::Cancelled(ExitReason::SetupFailed, None));
            }
        }
        self.wait_for_dependencies().await?;
        let rivals = self.take_turn();
        if let Some((name, _)) = rivals.first() {
            self.wait_visibly(&format!("{} to stop in {name}", self.key()));
            let instances: Vec<_> = rivals.into_iter().map(|(_, instance)| instance).collect();
            engine.until(|model| model.are_gone(&instances).then_some(())).await;
        }
        Ok(engine.login.get().await)
    }

    pub(super) fn wait_visibly(&self, what: &str) {
        self.console.say(&format!("Waiting for {what}."));
        self.change(|run| run.waiting_for = Some(what.to_owned()));
        self.store();
    }

    /// Asks the script to stop in the repository's other workspaces, if it is nonconcurrent.
    /// Returns each one's workspace name and instance.
    fn take_turn(&self) -> Vec<(String, String)> {
        self.engine.update(|model| {
            let mut rivals = Vec::new();
            for workspace in model.stored.workspaces_of(&self.context.repository.id) {
                let Some(runs) = model.runs.get_mut(&workspace.id) else { continue };
                if workspace.id == self.context.id() {
                    let mine = runs.owners.iter_mut().filter(|o| o.instance == self.instance);
                    mine.for_each(|owner| owner.has_turn = true);
                } else if self.launch.plan.is_nonconcurrent() {
                    let asked = runs.ask_to_stop(|o| o.has_turn && o.script == *self.key());
                    rivals.extend(
                        asked.into_iter().map(|instance| (workspace.name.clone(), instance)),
                    );
                }
            }
            rivals
        })
    }
}
