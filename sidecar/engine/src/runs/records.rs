//! The latest run of each script, kept beside its log so that both survive a restart.

use std::sync::{Arc, Weak};

use workbay_protocol::{Exit, ExitReason, Run, RunStatus};

use super::{
    Runs, Slot,
    redaction::{Redaction, without_private_keys},
    summary,
};
use crate::{
    files::{self, Durability},
    layout::Layout,
    store::WorkspaceRecord,
};

const TAIL_LINES: usize = 20;
/// Enough to reach the first line of a private key.
pub(super) const LINES_REDACTED: usize = 200;
const TAIL_BYTES: usize = 4096;

fn with_tail(reason: ExitReason, log_tail: String) -> Exit {
    Exit { code: None, signal: None, reason, log_tail, cause: None, port_holder: None }
}

pub(super) fn exit(reason: ExitReason, log: &str, redaction: &Redaction) -> Exit {
    let end = |text: &str, bytes| {
        text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..].to_owned()
    };
    let log = without_private_keys(log);
    let lines: Vec<_> = log.split_inclusive('\n').collect();
    let tail = end(&lines[lines.len().saturating_sub(TAIL_LINES)..].concat(), 4 * TAIL_BYTES);
    // Cut again after the redaction, which would miss half a secret.
    with_tail(reason, end(&redaction.apply(&tail), TAIL_BYTES))
}

/// With no tail, as the environment that told what is secret is lost too.
pub(super) fn lost() -> Exit {
    with_tail(ExitReason::SidecarLost, String::new())
}

pub(super) fn end(run: &mut Run, exit: Exit) {
    use ExitReason::{Exited, NotStarted, OutOfMemory, Signal};
    let by_itself = matches!(exit.reason, Exited | Signal | OutOfMemory | NotStarted);
    run.status = if by_itself { RunStatus::Exited } else { RunStatus::Stopped };
    (run.exit, run.pid, run.url, run.waiting_for) = (Some(exit), None, None, None);
    (run.ports, run.direct_url, run.warning) = (Vec::new(), None, None);
}

impl Runs {
    /// Also says whether any had processes when it was stored.
    pub fn load(layout: &Layout, record: &WorkspaceRecord) -> (Self, bool) {
        let workspace = &record.id;
        let runs: Option<Vec<Run>> =
            files::read_json(&layout.run_records(workspace)).unwrap_or_default();
        let had_processes = runs.iter().flatten().any(|run| run.is_live() || run.background);
        let slots = runs.into_iter().flatten().map(|mut run| {
            if run.is_live() {
                end(&mut run, lost());
            }
            let run = summary::with_summary(Run { background: false, stopping: false, ..run });
            (
                run.script.clone(),
                Slot { run, console: Weak::new(), refusal: None, redaction: Default::default() },
            )
        });
        let toolchains = files::read_json(&layout.toolchains(workspace)).unwrap_or_default();
        (
            Self {
                slots: slots.collect(),
                toolchains: toolchains.map(Arc::new),
                ..Self::default()
            },
            had_processes,
        )
    }

    /// A full disk must not keep a run from being stopped, so a failure is only logged.
    pub fn store(&self, layout: &Layout, workspace: &str) {
        let runs: Vec<_> = self.all().collect();
        let stored = files::create_private_dir(&layout.logs(workspace)).and_then(|()| {
            files::write_json(&layout.run_records(workspace), &runs, Durability::Relaxed)
        });
        if let Err(error) = stored {
            tracing::warn!(%error, "could not record the runs");
        }
    }
}
