//! The processes of runs: what they use, and how they are found again if their keepers are killed.

use workbay_process::{Identity, Territory, Tree};
use workbay_protocol::{Caller, Result, ScriptKey, Usage, methods};

use super::drive::Driver;
use crate::{
    Engine, blocking,
    files::{self, Durability},
    model::Model,
    ports,
    store::WorkspaceRecord,
    wording,
};

pub(super) struct RunningTree {
    pub workspace: String,
    pub script: ScriptKey,
    pub tree: Tree,
}

impl WorkspaceRecord {
    pub fn territory(&self) -> Territory {
        Territory {
            name: self.id.clone(),
            folder: self.path.clone(),
            ports: ports::block(self.port.unwrap_or_default()),
        }
    }
}

impl Model {
    pub(super) fn trees(&self) -> Vec<RunningTree> {
        let owners =
            self.runs.iter().flat_map(|(id, runs)| runs.owners.iter().map(move |it| (id, it)));
        let running = |(id, owner): (&String, &super::Owner)| {
            Some(RunningTree {
                workspace: id.clone(),
                script: owner.script.clone(),
                tree: owner.tree.clone()?,
            })
        };
        owners.filter_map(running).collect()
    }
}

impl Engine {
    /// Of every run on the machine. Nothing is measured between calls.
    pub async fn usage(self, _: Caller, _: methods::Measure) -> Result<Vec<Usage>> {
        let running = self.model().trees();
        let trees: Vec<_> = running.iter().map(|it| it.tree.clone()).collect();
        let measured = blocking(|| workbay_process::measure(&trees));
        let usages = running.into_iter().zip(measured).filter_map(|(run, used)| {
            let context = self.model().context(&run.workspace).ok()?;
            let cpu =
                (used.cpu_percent >= 10).then(|| format!(" · {}% CPU", used.cpu_percent / 10 * 10));
            Some(Usage {
                summary: format!(
                    "{}{}",
                    wording::rough_size(used.memory_bytes),
                    cpu.unwrap_or_default()
                ),
                name: format!("{}/{}", context.repository.name, context.workspace.name),
                workspace: run.workspace,
                script: run.script,
                processes: used.processes,
                memory_bytes: used.memory_bytes,
                cpu_percent: used.cpu_percent,
            })
        });
        let mut usages: Vec<_> = usages.collect();
        usages.sort_by(|a, b| (&a.name, a.script.id()).cmp(&(&b.name, b.script.id())));
        Ok(usages)
    }

    /// For a workspace whose runs were lost with the last sidecar. As a rule, their keepers have left none.
    pub(crate) fn stop_survivors(&self, workspace: &WorkspaceRecord) {
        let known: Option<Vec<Identity>> =
            files::read_json(&self.layout.known_processes(&workspace.id)).unwrap_or_default();
        workbay_process::stop_survivors(&workspace.territory(), &known.unwrap_or_default());
    }
}

impl Driver {
    /// A server that has cleared its environment carries no mark.
    pub(super) fn remember_processes(&self, tree: &Tree) {
        let (id, identities) = (self.context.id(), blocking(|| workbay_process::identify(tree)));
        self.with_owner(|owner| owner.known = identities);
        let model = self.engine.model();
        let known: Vec<_> = model
            .runs
            .get(id)
            .iter()
            .flat_map(|runs| &runs.owners)
            .flat_map(|it| &it.known)
            .collect();
        _ = files::write_json(&self.engine.layout.known_processes(id), &known, Durability::Relaxed);
    }
}
