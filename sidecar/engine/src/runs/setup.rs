//! The scripts that start by themselves: setup, and the archive script.

use std::{sync::Weak, time::Duration};

use workbay_protocol::{Caller, Error, ExitReason, Run, RunStatus, ScriptKey, TerminalSize};

use super::{Slot, launch::Launch, new_run, records, summary};
use crate::{
    Engine,
    model::{Busy, Context},
    trust::Verdict,
};

/// Why setup is starting by itself.
pub(crate) enum Occasion {
    Created(Arrival),
    Restored(Arrival),
    /// With what was copied just now, if anything was.
    Trusted(Option<String>),
}

pub(crate) struct Arrival {
    /// Held until setup exists, so that no Run gets in ahead of it.
    pub busy: Busy,
    /// The line that says what was copied.
    pub copied: Option<String>,
    pub size: Option<TerminalSize>,
}

impl Engine {
    /// Starts setup, or records why it did not start: the workspace is usable either way.
    pub(crate) async fn begin_setup(&self, id: &str, occasion: Occasion) {
        let Ok(context) = self.look_at(id).and_then(|c| c.require_folder().map(|()| c)) else {
            return;
        };
        let protects_changes = !matches!(occasion, Occasion::Created(_));
        let (busy, size, intro) = match occasion {
            Occasion::Created(arrival) | Occasion::Restored(arrival) => {
                (Some(arrival.busy), arrival.size, arrival.copied)
            }
            Occasion::Trusted(copied) => {
                (None, None, copied.or_else(|| self.model().runs.get(id)?.held_intro.clone()))
            }
        };
        let is_life_cycle = busy.is_some();
        let started = match self.judge(&context, &ScriptKey::Setup, Caller::default()).await {
            Ok(Verdict::Approved(plan)) => {
                let intro = intro.clone();
                self.launch(
                    &context,
                    Launch { size, protects_changes, intro, is_life_cycle, ..Launch::new(plan) },
                )
            }
            Ok(Verdict::NoSuchScript) => {
                self.replace_slot(id, &ScriptKey::Setup, None);
                Ok(())
            }
            Ok(Verdict::Held) => return self.record_setup(&context, intro, None),
            Err(error) => Err(error),
        };
        match started {
            Ok(()) => self.auto_run(&context, is_life_cycle).await,
            Err(error) => self.record_setup(&context, intro, Some(error)),
        }
    }

    /// Like any run, it waits for setup.
    pub(crate) async fn auto_run(&self, context: &Context, is_life_cycle: bool) {
        if context.workspace.prebuilt.is_some() {
            return;
        }
        let Some(plan) = self.judge_auto_run(context).await else { return };
        let Ok(dependencies) = self.plan_dependencies(context, plan.key(), Caller::default()).await
        else {
            return;
        };
        for launch in dependencies.into_iter().chain([Launch::new(plan)]) {
            _ = self.launch(context, Launch { is_life_cycle, needs_setup: true, ..launch });
        }
    }

    pub(super) fn setup_has_succeeded(&self, context: &Context) {
        let lockfiles = crate::blocking(|| self.digests.lockfiles_in(&context.workspace.path));
        _ = self.edit(context.id(), |workspace| {
            workspace.restored = false;
            workspace.lockfiles = Some(lockfiles);
        });
        _ = self.look_at(context.id());
    }

    /// Records a setup that is held or, with a `refusal`, could not start.
    fn record_setup(&self, context: &Context, intro: Option<String>, refusal: Option<Error>) {
        let id = context.id();
        let mut run = new_run(&ScriptKey::Setup, RunStatus::Held);
        // A full disk is no reason to hide that setup has not run.
        if let Ok(console) = self.open_console(id, &run, TerminalSize::default()) {
            intro
                .iter()
                .chain(&refusal.as_ref().map(Error::to_string))
                .for_each(|t| console.say(t));
        }
        if refusal.is_some() {
            let log = self.layout.log(id, &run.instance).text(None);
            let redaction = super::Redaction::new(context, &Default::default());
            let exit = records::exit(ExitReason::NotStarted, &log, &redaction);
            records::end(&mut run, exit);
        }
        self.model().runs.entry(id.to_owned()).or_default().held_intro = intro;
        let slot = Slot {
            run: summary::with_summary(run),
            console: Weak::new(),
            refusal,
            redaction: Default::default(),
        };
        self.replace_slot(id, &ScriptKey::Setup, Some(slot));
    }

    fn replace_slot(&self, id: &str, key: &ScriptKey, slot: Option<Slot>) {
        self.update(|model| {
            let runs = model.runs.entry(id.to_owned()).or_default();
            if runs.get(key).is_some_and(Run::is_live) {
                return;
            }
            let replaced = match slot {
                Some(slot) => runs.slots.insert(key.clone(), slot),
                None => runs.slots.shift_remove(key),
            };
            replaced.inspect(|old| self.layout.log(id, &old.run.instance).remove());
            if !runs.slots.is_empty() || self.layout.logs(id).exists() {
                runs.store(&self.layout, id);
            }
        });
    }

    /// Runs the archive script to its end. Nothing that goes wrong here stops the archive, so it
    /// comes back as a note.
    pub(crate) async fn run_archive_script(&self, context: &Context) -> Option<String> {
        let skipped = |why: &str| Some(format!("The archive script was skipped: {why}"));
        let (id, key) = (context.id(), &ScriptKey::Archive);
        self.replace_slot(id, key, None);
        let launched = async {
            let has_script = context.facts.settings.script(key)?.is_some();
            if has_script && context.facts.missing {
                return Ok(skipped("the workspace's folder is missing."));
            }
            let context =
                if has_script { &self.put_to_use(context.clone()).await? } else { context };
            match self.judge(context, key, Caller::default()).await? {
                Verdict::Approved(plan) => {
                    let limit = Duration::from_secs(self.user_settings()?.archive_timeout_seconds);
                    self.launch(
                        context,
                        Launch {
                            limit: Some(limit),
                            is_life_cycle: true,
                            protects_changes: true,
                            ..Launch::new(plan)
                        },
                    )?;
                    Ok(None)
                }
                Verdict::Held if context.repository.is_trusted() => {
                    Ok(skipped("it is held for review."))
                }
                Verdict::Held => Ok(skipped("the repository is not trusted.")),
                Verdict::NoSuchScript => Ok(None),
            }
        };
        if let Some(note) = launched.await.unwrap_or_else(|error: Error| skipped(&error.message)) {
            return Some(note);
        }
        let run = self.until(|model| match model.run(id, key) {
            Some(run) if run.is_live() => None,
            run => Some(run.cloned()),
        });
        let failed = run.await.filter(|run| !run.succeeded())?;
        let name = &context.workspace.name;
        Some(format!(
            "The archive script {}. See `workbay -w {name} logs archive`.",
            failed.summary
        ))
    }
}
