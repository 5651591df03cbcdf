//! Enters a run in the model and hands it to its task.

use std::{sync::Arc, time::Duration};

use tokio::sync::Notify;
use workbay_process::Console;
use workbay_protocol::{IoContext, Result, Run, RunStatus, ScriptKey, TerminalSize};

use super::{Owner, Slot, drive::Driver, new_run};
use crate::{Engine, files, model::Context, trust::Plan};

pub(crate) struct Launch {
    pub plan: Box<Plan>,
    pub size: Option<TerminalSize>,
    pub intro: Option<String>,
    pub limit: Option<Duration>,
    /// Puts back what the script wipes of the user's uncommitted work.
    pub protects_changes: bool,
    /// It is a step of the create, archive or restore that the workspace is busy with.
    pub is_life_cycle: bool,
    /// It starts only if the latest setup succeeds, even one that has already ended.
    pub needs_setup: bool,
}

impl Launch {
    pub fn new(plan: Box<Plan>) -> Self {
        Self {
            plan,
            size: None,
            intro: None,
            limit: None,
            protects_changes: false,
            is_life_cycle: false,
            needs_setup: false,
        }
    }
}

impl Engine {
    pub(super) fn open_console(
        &self,
        id: &str,
        run: &Run,
        size: TerminalSize,
    ) -> Result<Arc<Console>> {
        files::create_private_dir(&self.layout.logs(id))?;
        let log = self.layout.log(id, &run.instance);
        Console::create(log.clone(), size).context("write", &log.0)
    }

    /// Does nothing if the script is already live in the workspace.
    pub(crate) fn launch(&self, context: &Context, launch: Launch) -> Result<()> {
        let (id, key) = (context.id(), launch.plan.key().clone());
        let run = new_run(&key, RunStatus::Waiting);
        let (instance, stop) = (run.instance.clone(), Arc::new(Notify::new()));
        let look_again = Arc::new(Notify::new());
        let console = self.update(|model| {
            if !launch.is_life_cycle || model.shutting_down && key != ScriptKey::Archive {
                model.refuse_if_busy(&context.workspace)?;
                model.context(id)?.refuse_if_archived()?;
            }
            if model.run(id, &key).is_some_and(Run::is_live) {
                return Ok(None);
            }
            let console =
                self.open_console(id, &run, launch.size.unwrap_or(model.terminal_size))?;
            launch.plan.notice().iter().chain(&launch.intro).for_each(|text| console.say(text));
            let runs = model.runs.entry(id.to_owned()).or_default();
            let slot = Slot {
                run,
                console: Arc::downgrade(&console),
                refusal: None,
                redaction: Default::default(),
            };
            if let Some(old) = runs.slots.insert(key.clone(), slot) {
                self.layout.log(id, &old.run.instance).remove();
            }
            let (instance, stop) = (instance.clone(), Arc::clone(&stop));
            runs.owners.push(Owner {
                script: key.clone(),
                folder: context.workspace.path.clone(),
                instance,
                stop,
                has_turn: false,
                tree: None,
                known: Vec::new(),
                server: None,
                are_ports_settled: false,
                look_again: Arc::clone(&look_again),
            });
            Ok(Some(console))
        })?;
        if let Some(console) = console {
            self.watch(&context.repository.id);
            let (engine, context) = (self.clone(), context.clone());
            tokio::spawn(
                Driver { engine, context, instance, launch, console, stop, look_again }.drive(),
            );
        }
        Ok(())
    }
}
