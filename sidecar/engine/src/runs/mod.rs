//! Runs. Each has one task that owns its processes; everyone else asks that task and waits.

mod calls;
mod containers;
mod crash;
mod dependencies;
mod drive;
mod full_disk;
mod launch;
mod logs;
mod port_holder;
mod processes;
mod readiness;
mod records;
mod redaction;
mod refusals;
mod server;
mod setup;
mod summary;
mod terminal;
mod toolchains;
mod turn;

use std::{
    net::SocketAddr,
    sync::{Arc, Weak},
};

use indexmap::IndexMap;
pub(crate) use launch::Launch;
pub(crate) use redaction::{MARK, Redaction, is_a_secrets_name};
pub(crate) use refusals::held;
use server::Server;
pub(crate) use setup::{Arrival, Occasion};
pub use terminal::Attachment;
use tokio::sync::Notify;
use workbay_process::{Console, Identity, Tree};
use workbay_protocol::{Caller, Error, Run, RunStatus, ScriptKey};

use workbay_toolchain::Provided;

use crate::{Engine, model::Model, new_id};

/// One workspace's runs.
#[derive(Default)]
pub(crate) struct Runs {
    /// The latest run of each script.
    slots: IndexMap<ScriptKey, Slot>,
    /// An earlier setup is still here while what it left in the background lives.
    pub owners: Vec<Owner>,
    /// The first line for a setup that is held.
    held_intro: Option<String>,
    pub toolchains: Option<Arc<Provided>>,
}

struct Slot {
    run: Run,
    /// Alive while the run's task or a viewer has it.
    console: Weak<Console>,
    /// Why it could not be started.
    refusal: Option<Error>,
    /// What was secret while it ran, which may have changed by the time that its log is read.
    redaction: Redaction,
}

/// A handle to the task of a run that has processes or is about to.
pub(crate) struct Owner {
    pub script: ScriptKey,
    /// Where the workspace was when it started.
    pub folder: std::path::PathBuf,
    instance: String,
    stop: Arc<Notify>,
    /// It has claimed its script from the other workspaces.
    has_turn: bool,
    tree: Option<Tree>,
    /// Its processes, as they were when its ports last changed.
    known: Vec<Identity>,
    /// Where the proxy sends its requests.
    server: Option<SocketAddr>,
    /// They are no longer followed, until `look_again`.
    are_ports_settled: bool,
    look_again: Arc<Notify>,
}

fn new_run(script: &ScriptKey, status: RunStatus) -> Run {
    summary::with_summary(Run {
        id: script.id().to_owned(),
        script: script.clone(),
        instance: new_id(),
        status,
        summary: String::new(),
        failed: false,
        waiting_for: None,
        stopping: false,
        pid: None,
        ports: Vec::new(),
        url: None,
        direct_url: None,
        warning: None,
        exit: None,
        background: false,
        spared: Vec::new(),
    })
}

impl Owner {
    /// Whether the call comes from one of its processes.
    pub fn is_caller(&self, caller: Caller) -> bool {
        self.tree.as_ref().zip(caller.pid).is_some_and(|(tree, pid)| tree.pids().contains(&pid))
    }
}

impl Runs {
    pub fn get(&self, script: &ScriptKey) -> Option<&Run> {
        self.slots.get(script).map(|slot| &slot.run)
    }

    pub fn all(&self) -> impl Iterator<Item = &Run> {
        self.slots.values().map(|slot| &slot.run)
    }

    /// Those that may still be written to.
    pub fn consoles(&self) -> Vec<Arc<Console>> {
        self.slots.values().filter_map(|slot| slot.console.upgrade()).collect()
    }

    pub fn server_of(&self, script: &ScriptKey) -> Option<Server> {
        self.owners.iter().filter(|owner| owner.script == *script).find_map(Server::of)
    }

    pub fn look_for_ports_again(&self, script: &ScriptKey) {
        self.owners
            .iter()
            .filter(|it| it.script == *script)
            .for_each(|it| it.look_again.notify_one());
    }

    /// Does nothing if a later run of the script has taken its place.
    fn change(&mut self, instance: &str, change: impl FnOnce(&mut Run)) {
        if let Some(slot) = self.slots.values_mut().find(|slot| slot.run.instance == instance) {
            change(&mut slot.run);
            summary::renew(&mut slot.run);
        }
    }

    /// Returns the instances that were asked.
    pub fn ask_to_stop(&mut self, chosen: impl Fn(&Owner) -> bool) -> Vec<String> {
        let owners = self.owners.iter().filter(|owner| chosen(owner));
        let asked: Vec<_> =
            owners.inspect(|owner| owner.stop.notify_one()).map(|o| o.instance.clone()).collect();
        for instance in &asked {
            self.change(instance, |run| run.stopping = true);
        }
        asked
    }
}

impl Model {
    pub(crate) fn run(&self, workspace: &str, script: &ScriptKey) -> Option<&Run> {
        self.runs.get(workspace)?.get(script)
    }

    fn are_gone(&self, instances: &[String]) -> bool {
        let mut owners = self.runs.values().flat_map(|runs| &runs.owners);
        !owners.any(|owner| instances.contains(&owner.instance))
    }
}

impl Engine {
    /// Returns the runs as they ended, once all of their processes are gone.
    pub(crate) async fn stop_runs(
        &self,
        workspace: &str,
        chosen: impl Fn(&Owner) -> bool,
    ) -> Vec<Run> {
        let asked = self.update(|model| Some(model.runs.get_mut(workspace)?.ask_to_stop(chosen)));
        let asked = asked.unwrap_or_default();
        self.until(|model| {
            let runs = model.runs.get(workspace).into_iter().flat_map(Runs::all);
            let ended = runs.filter(|run| asked.contains(&run.instance)).cloned();
            model.are_gone(&asked).then(|| ended.collect())
        })
        .await
    }
}
