//! Enters a layer's run scripts.

use super::Reader;
use crate::{
    PORTS_PER_WORKSPACE,
    document::Node,
    merged::{Merged, Rank, RunFields},
};

const MAX_RUN_SCRIPTS: usize = 500;

impl Reader<'_> {
    pub fn run_script<'m>(
        &mut self,
        id: &str,
        node: &Node,
        merged: &'m mut Merged,
    ) -> Option<&'m mut RunFields> {
        let position = merged.run.len();
        let problem = if id.trim().is_empty() || id.contains(char::is_control) {
            format!("{id:?} cannot be the id of a run script")
        } else if position >= MAX_RUN_SCRIPTS {
            format!("the file has more than the limit of {MAX_RUN_SCRIPTS} run scripts")
        } else {
            let rank =
                Some(Rank { personal: self.layer.is_personal(), layer: self.layer, position });
            return Some(
                merged.run.entry(id.to_owned()).or_insert(RunFields { rank, ..Default::default() }),
            );
        };
        self.fail(&node.key, problem);
        None
    }

    /// For an item of a list, whose `name` may be missing or the same as another's.
    pub fn named_run_script<'m>(
        &mut self,
        fallback: &str,
        node: &Node,
        merged: &'m mut Merged,
    ) -> Option<&'m mut RunFields> {
        let name = self.field(node, "name", Self::text);
        let name = name.as_ref().map_or(fallback, |name| name.value.trim());
        let id = match merged.run.len() < MAX_RUN_SCRIPTS {
            true => (std::iter::once(name.to_owned()).chain((2..).map(|n| format!("{name} {n}"))))
                .find(|id| !merged.run.contains_key(id))?,
            false => name.to_owned(),
        };
        self.run_script(&id, node, merged)
    }

    /// Gives out the workspace's ports to a file's servers, of which `count` have one.
    pub fn next_offset(&mut self, node: &Node, count: &mut u16) -> Option<u16> {
        if *count == PORTS_PER_WORKSPACE {
            let message =
                format!("this server gets no port: a workspace has {PORTS_PER_WORKSPACE}");
            self.warn(&node.key, message);
            return None;
        }
        *count += 1;
        Some(*count - 1)
    }
}
