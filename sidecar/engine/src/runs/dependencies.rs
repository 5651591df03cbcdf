//! Starts what a run script depends on, and has it wait for that.

use std::time::Duration;

use tokio::time::Instant;
use workbay_protocol::{Caller, ExitReason, Result, Run, RunStatus, ScriptKey};

use super::{
    drive::{Driver, NoStart},
    launch::Launch,
    refusals::held,
};
use crate::{Engine, model::Context, trust::Verdict};

impl Engine {
    /// In the order to launch them. One that is held keeps them all from starting.
    pub(super) async fn plan_dependencies(
        &self,
        context: &Context,
        key: &ScriptKey,
        caller: Caller,
    ) -> Result<Vec<Launch>> {
        let is_up = |key: &ScriptKey| {
            self.model()
                .run(context.id(), key)
                .is_some_and(|run| (run.is_live() || run.background) && !run.stopping)
        };
        let mut order = context.facts.settings.start_order(key, is_up)?;
        order.pop();
        let mut launches = Vec::new();
        for key in &order {
            let Verdict::Approved(plan) = self.judge(context, key, caller).await? else {
                return Err(held(context, Some(key)));
            };
            launches.push(Launch::new(plan));
        }
        // One that is on its way out would be taken for this start's.
        let leaving = order.iter().filter_map(|key| {
            Some(self.model().run(context.id(), key).filter(|run| run.stopping)?.instance.clone())
        });
        let leaving: Vec<_> = leaving.collect();
        self.until(|model| model.are_gone(&leaving).then_some(())).await;
        Ok(launches)
    }
}

impl Driver {
    /// The first to fail ends the wait. Each has its `ready_timeout` from when it is seen to start.
    pub(super) async fn wait_for_dependencies(&self) -> std::result::Result<(), NoStart> {
        let (resolved, id) = (&self.context.facts.settings, self.context.id());
        let keys = resolved.dependencies(self.key());
        let pending = |model: &crate::model::Model| -> Vec<Run> {
            let runs = keys.iter().filter_map(|key| model.run(id, key));
            runs.filter(|run| run.status != RunStatus::Ready && !run.succeeded()).cloned().collect()
        };
        let (mut deadlines, mut told) = (Vec::<(Instant, String, u32)>::new(), String::new());
        loop {
            let runs = pending(&self.engine.model());
            if let Some(failed) = runs.iter().find(|run| !run.is_live()) {
                return Err(self.cancel(format!("{}: {}", failed.id, failed.summary)));
            }
            let names = runs.iter().map(|run| run.id.as_str()).collect::<Vec<_>>().join(", ");
            if names.is_empty() {
                return Ok(());
            } else if names != told {
                self.wait_visibly(&names);
                told = names;
            }
            deadlines.retain(|(_, id, _)| runs.iter().any(|run| run.id == *id));
            for run in runs.iter().filter(|run| run.status == RunStatus::Running) {
                let seconds = resolved.run_script(&run.script).map_or(0, |it| it.ready_timeout);
                let is_new = !deadlines.iter().any(|(_, id, _)| *id == run.id);
                deadlines.extend(is_new.then(|| {
                    (Instant::now() + Duration::from_secs(seconds.into()), run.id.clone(), seconds)
                }));
            }
            let change = self.engine.until(|model| (pending(model) != runs).then_some(()));
            match deadlines.iter().min() {
                None => change.await,
                Some((deadline, id, seconds)) => {
                    tokio::time::timeout_at(*deadline, change).await.map_err(|_| {
                        self.cancel(format!(
                            "{id}: not ready within its `ready_timeout` of {seconds} s"
                        ))
                    })?
                }
            }
        }
    }

    fn cancel(&self, cause: String) -> NoStart {
        self.console.say(&format!("Not started, because of {cause}."));
        NoStart::Cancelled(ExitReason::DependencyFailed, Some(cause))
    }
}
