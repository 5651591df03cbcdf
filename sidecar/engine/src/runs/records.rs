//! The latest run of each script, kept beside its log so that both survive a restart.

use std::sync::{Arc, Weak};

use workbay_protocol::{Exit, ExitReason, Run, RunStatus};

use super::{Runs, Slot, summary};
use crate::{
    files::{self, Durability},
    layout::Layout,
};

pub(super) const TAIL_LINES: usize = 20;
const TAIL_BYTES: usize = 4096;

pub(super) fn exit(layout: &Layout, workspace: &str, instance: &str, reason: ExitReason) -> Exit {
    let text = layout.log(workspace, instance).text(Some(TAIL_LINES));
    let log_tail =
        text[text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES))..].to_owned();
    Exit { code: None, signal: None, reason, log_tail }
}

pub(super) fn end(run: &mut Run, exit: Exit) {
    use ExitReason::{Exited, NotStarted, Signal};
    let by_itself = matches!(exit.reason, Exited | Signal | NotStarted);
    run.status = if by_itself { RunStatus::Exited } else { RunStatus::Stopped };
    (run.exit, run.pid, run.url, run.waiting_for) = (Some(exit), None, None, None);
    run.ports.clear();
}

impl Runs {
    pub fn load(layout: &Layout, workspace: &str) -> Self {
        let runs: Option<Vec<Run>> =
            files::read_json(&layout.run_records(workspace)).unwrap_or_default();
        let slots = runs.into_iter().flatten().map(|mut run| {
            if run.is_live() {
                let lost = exit(layout, workspace, &run.instance, ExitReason::SidecarLost);
                end(&mut run, lost);
            }
            let run = summary::with_summary(Run { background: false, stopping: false, ..run });
            (run.script.clone(), Slot { run, console: Weak::new(), refusal: None })
        });
        let toolchains = files::read_json(&layout.toolchains(workspace)).unwrap_or_default();
        Self { slots: slots.collect(), toolchains: toolchains.map(Arc::new), ..Self::default() }
    }

    /// A full disk must not keep a run from being stopped, so a failure is only logged.
    pub(super) fn store(&self, layout: &Layout, workspace: &str) {
        let runs: Vec<_> = self.all().collect();
        let stored = files::create_private_dir(&layout.logs(workspace)).and_then(|()| {
            files::write_json(&layout.run_records(workspace), &runs, Durability::Relaxed)
        });
        if let Err(error) = stored {
            tracing::warn!(%error, "could not record the runs");
        }
    }
}
