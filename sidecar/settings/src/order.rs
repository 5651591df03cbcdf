//! `depends_on` and `ready`, which name other parts of the settings.

use std::collections::{BTreeMap, HashSet};

use workbay_protocol::{Error, ErrorKind, Result, RunScript, ScriptKey, Severity};

use crate::{
    Resolved,
    keys::closest,
    merged::{Merged, Set},
    reader::Reader,
    servers::variable_suffix,
};

/// Reports the run scripts that name what is not there, or wait for themselves. Returns the messages by id.
pub(crate) fn check(
    reader: &mut Reader<'_>,
    merged: &Merged,
    runs: &[RunScript],
) -> BTreeMap<String, String> {
    let ids: Vec<_> = merged.run.keys().map(String::as_str).collect();
    let mut mistakes = BTreeMap::new();
    for run in runs {
        let fields = &merged.run[&run.id];
        let mut report = |at: Set<()>, message: String| {
            mistakes.entry(run.id.clone()).or_insert_with(|| {
                reader.report_in(at.layer, Severity::Error, &at.span, message.clone());
                message
            });
        };
        if let Some(port) = fields
            .ready_port
            .as_ref()
            .filter(|it| !merged.ports.contains_key(&variable_suffix(&it.value)))
        {
            report(
                port.with(()),
                format!("`ready.port` is `{}`, which is not a name under `[ports]`", port.value),
            );
        }
        let Some(list) = &fields.depends_on else { continue };
        if let Some(unknown) = list.value.iter().find(|id| !ids.contains(&id.as_str())) {
            let meant = closest(unknown, &ids)
                .map(|id| format!("; did you mean `{id}`?"))
                .unwrap_or_default();
            report(
                list.with(()),
                format!("`depends_on` names `{unknown}`, which is not a run script{meant}"),
            );
        } else if let Some(cycle) = cycle_through(run, runs) {
            report(list.with(()), format!("`depends_on` makes a cycle: {}", cycle.join(" → ")));
        }
    }
    mistakes
}

fn cycle_through<'r>(first: &'r RunScript, runs: &'r [RunScript]) -> Option<Vec<&'r str>> {
    let (mut way, mut seen) = (vec![(first, first.depends_on.iter())], HashSet::new());
    while let Some((_, next)) = way.last_mut() {
        match next.next() {
            None => _ = way.pop(),
            Some(id) if *id == first.id => {
                return Some(
                    way.iter().map(|(run, _)| run.id.as_str()).chain([id.as_str()]).collect(),
                );
            }
            Some(id) if seen.insert(id) => way.extend(
                runs.iter().find(|run| run.id == *id).map(|run| (run, run.depends_on.iter())),
            ),
            Some(_) => {}
        }
    }
    None
}

impl Resolved {
    /// Without those that are switched off, or not for this machine.
    pub fn dependencies(&self, key: &ScriptKey) -> Vec<ScriptKey> {
        let ids = self.run_script(key).into_iter().flat_map(|run| &run.depends_on);
        ids.map(|id| ScriptKey::Run(id.clone()))
            .filter(|key| self.run_script(key).is_some())
            .collect()
    }

    /// `key` last, and each script after all that it depends on. What `is_up` is left out, with its own.
    pub fn start_order(
        &self,
        key: &ScriptKey,
        is_up: impl Fn(&ScriptKey) -> bool,
    ) -> Result<Vec<ScriptKey>> {
        let (mut order, mut way) = (Vec::new(), vec![key.clone()]);
        while let Some(key) = way.last() {
            if let Some(mistake) = self.mistakes.get(key.id()).filter(|_| key.is_run()) {
                let message = format!("{key} cannot start: {}.", mistake.trim_end_matches('?'));
                return Err(Error::new(
                    ErrorKind::Settings,
                    message,
                    "`workbay settings` shows the line to fix.",
                ));
            }
            match self.dependencies(key).into_iter().find(|it| !order.contains(it) && !is_up(it)) {
                Some(next) => way.push(next),
                None => order.extend(way.pop()),
            }
        }
        Ok(order)
    }

    pub fn named_port(&self, name: &str, first_port: u16) -> Option<u16> {
        let name = variable_suffix(name);
        self.ports.iter().find(|(own, _)| *own == name).map(|(_, offset)| first_port + offset)
    }
}
