//! Start, wait and stop.

use std::time::Duration;

use workbay_protocol::{Caller, Error, ErrorKind, Result, Run, RunStatus, ScriptKey, methods};

use super::{
    Owner, Runs,
    launch::Launch,
    refusals::{held, never_ran, no_such_script},
};
use crate::{
    Engine,
    model::{Context, Model},
    store,
    trust::Verdict,
};

impl Engine {
    pub async fn start(self, caller: Caller, call: methods::Start) -> Result<Run> {
        let context = self.locate(&call.place)?;
        context.require_folder()?;
        let key = match call.script {
            Some(ScriptKey::Archive) => {
                let message = "The archive script runs only when a workspace is archived.";
                return Err(Error::new(ErrorKind::Usage, message, "Use `workbay archive`."));
            }
            Some(ScriptKey::Agent(name)) => {
                let (place, arguments, size) = (call.place, Vec::new(), call.size);
                return self
                    .start_agent(caller, methods::StartAgent { place, name, arguments, size })
                    .await;
            }
            Some(key) => key,
            None => default_script(&context)?,
        };
        let id = &context.workspace.id.clone();
        let current = self.model().run(id, &key).cloned();
        if let Some(run) = current.filter(|run| run.is_live() && !run.stopping && !call.restart) {
            return Ok(run);
        }
        // Its own setup may start a script.
        let is_own = |runs: &Runs| runs.owners.iter().any(|it| it.is_caller(caller));
        if context.workspace.prebuilt.is_some() && !self.model().runs.get(id).is_some_and(is_own) {
            self.take_into_use(&context)?;
        }
        let context = self.put_to_use(context).await?;
        let plan = match self.judge(&context, &key, caller).await? {
            Verdict::Approved(plan)
                if key == ScriptKey::Setup && call.only_toolchains == Some(true) =>
            {
                plan.without_script()
            }
            Verdict::Approved(plan) => plan,
            Verdict::Held => return Err(held(&context, Some(&key))),
            Verdict::NoSuchScript => return Err(no_such_script(&context, Some(&key))),
        };

        let dependencies = self.plan_dependencies(&context, &key, caller).await?;

        // What an earlier setup left in the background stays; a run script's makes way.
        let (in_the_way, is_setup) = (self.model().run(id, &key).cloned(), key == ScriptKey::Setup);
        if let Some(run) = in_the_way
            && (run.stopping || run.is_live() && call.restart || run.background && !is_setup)
        {
            self.stop_runs(id, |owner| owner.instance == run.instance).await;
        }
        let is_setting_up = self.model().run(id, &ScriptKey::Setup).is_some_and(Run::is_live);
        let stale = context.facts.stale_setup.as_ref().filter(|_| !is_setup && !is_setting_up);
        let intro = stale.map(|notice| format!("{notice} `workbay setup` runs it again."));
        let runs_setup_script = is_setup && plan.has_script();
        let launch = Launch {
            size: call.size,
            protects_changes: runs_setup_script,
            intro,
            ..Launch::new(plan)
        };
        for launch in dependencies.into_iter().chain([launch]) {
            self.launch(&context, launch)?;
        }
        if runs_setup_script {
            self.auto_run(&context, false).await;
        }
        self.until_started(id, &key).await
    }

    /// Or until it says what it waits for.
    pub(crate) async fn until_started(&self, id: &str, key: &ScriptKey) -> Result<Run> {
        self.until(|model| {
            let Some(slot) = model.runs.get(id).and_then(|runs| runs.slots.get(key)) else {
                return Some(Err(store::gone()));
            };
            let is_starting =
                slot.run.status == RunStatus::Waiting && slot.run.waiting_for.is_none();
            (!is_starting).then(|| slot.refusal.clone().map_or(Ok(slot.run.clone()), Err))
        })
        .await
    }

    pub async fn wait(self, _: Caller, call: methods::Wait) -> Result<Run> {
        let context = self.locate(&call.place)?;
        let (id, key) = (context.id(), &call.script);
        let when = |is_over: fn(&Run) -> bool| {
            self.until(move |model| match model.run(id, key) {
                Some(run) => is_over(run).then(|| Ok(run.clone())),
                None => {
                    Some(model.context(id).and_then(|now| Err(never_ran(&now.workspace.name, key))))
                }
            })
        };
        let Some(script) = context.facts.settings.run_script(key) else {
            return when(|run| !run.is_live()).await;
        };
        when(|run| run.status != RunStatus::Waiting).await?;
        let limit = Duration::from_secs(script.ready_timeout.into());
        _ = tokio::time::timeout(limit, when(|run| run.status != RunStatus::Running)).await;
        when(|_| true).await
    }

    /// `all` means every run script and the check. Setup and agents are stopped only by name.
    pub async fn stop(self, caller: Caller, call: methods::Stop) -> Result<Vec<Run>> {
        let context = self.locate(&call.place)?;
        if call.all {
            let is_meant =
                |owner: &Owner| matches!(owner.script, ScriptKey::Run(_) | ScriptKey::Check);
            return Ok(self.stop_runs(context.id(), is_meant).await);
        }
        let key = self.model().script_in_question(&context, call.script)?;
        if key.is_agent() {
            crate::trust::refuse_agent(caller, "stop an agent")?;
        }
        Ok(self.stop_runs(context.id(), |owner| owner.script == key).await)
    }
}

impl Model {
    /// The script that a call to stop or view means. Unnamed, it is the default one, unless
    /// another is the only one running.
    pub(crate) fn script_in_question(
        &self,
        context: &Context,
        named: Option<ScriptKey>,
    ) -> Result<ScriptKey> {
        if let Some(key) = named {
            let is_defined = !key.is_run() || context.facts.settings.run_script(&key).is_some();
            let is_known = is_defined || self.run(context.id(), &key).is_some();
            return if is_known { Ok(key) } else { Err(no_such_script(context, Some(&key))) };
        }
        let runs = self.runs.get(context.id()).into_iter().flat_map(|runs| runs.all());
        let runs: Vec<_> = runs.filter(|run| run.script.is_run()).collect();
        let live: Vec<_> = runs.iter().filter(|run| run.is_live() || run.background).collect();
        let default = context.facts.settings.default_script();
        let default_has_run = runs.iter().any(|run| Some(&run.script) == default.as_ref());
        match (&live[..], &runs[..]) {
            ([only], _) => Ok(only.script.clone()),
            ([], [only]) if !default_has_run => Ok(only.script.clone()),
            ([_, _, ..], _) if !live.iter().any(|run| Some(&run.script) == default.as_ref()) => {
                let ids: Vec<_> = live.iter().map(|run| run.id.as_str()).collect();
                let message = format!("Several scripts are running: {}.", ids.join(", "));
                Err(Error::new(ErrorKind::Usage, message, "Name one."))
            }
            _ => default_script(context),
        }
    }
}

fn default_script(context: &Context) -> Result<ScriptKey> {
    let settings = &context.facts.settings;
    settings.default_script().ok_or_else(|| {
        settings
            .script(&ScriptKey::Run(String::new()))
            .err()
            .unwrap_or_else(|| no_such_script(context, None))
    })
}
