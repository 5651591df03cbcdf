//! The scripts that start by themselves: setup, and the archive script.

use std::{path::PathBuf, sync::Weak, time::Duration};

use workbay_process::Console;
use workbay_protocol::{
    Caller, Error, ExitReason, Result, Run, RunStatus, ScriptKey, TerminalSize,
};

use super::{Slot, drive::Launch, new_run, records, summary};
use crate::{
    Engine, copy, files,
    model::Context,
    trust::{self, Verdict},
};

impl Engine {
    /// Starts setup, or records why it did not start: the workspace is usable either way.
    /// `arrival` is what was just copied into a new or restored workspace, and the caller's
    /// terminal size.
    pub(crate) async fn begin_setup(
        &self,
        id: &str,
        arrival: Option<(Vec<PathBuf>, Option<TerminalSize>)>,
    ) {
        let Ok(context) = self.look_at(id).and_then(|c| c.require_folder().map(|()| c)) else {
            return;
        };
        let protects_changes = arrival.is_none() || context.workspace.restored;
        let (copied, size) = arrival.unwrap_or_default();
        let copied = (!copied.is_empty()).then(|| {
            format!(
                "Copied from {}: {}",
                context.repository.root.display(),
                copy::list(&copied, 50)
            )
        });
        // A held setup's log says what was copied; the real one goes on from there.
        let held = self.model().run(id, &ScriptKey::Setup).cloned();
        let earlier = held.filter(|run| run.status == RunStatus::Held).and_then(|run| {
            let log = self.layout.log(id, &run.instance).text(None);
            Some(log.lines().next()?.strip_prefix("workbay: ")?.to_owned())
        });
        let intro = copied.or(earlier);

        let started = trust::judge(self, &context, &ScriptKey::Setup, Caller::default());
        let started = started.and_then(|verdict| match verdict {
            Verdict::Approved(plan) => {
                let launch =
                    Launch { size, protects_changes, intro: intro.clone(), ..Launch::new(plan) };
                self.launch(&context, launch)
            }
            Verdict::Held => self.record_setup(id, intro.clone(), None),
            Verdict::NoSuchScript => {
                self.replace_slot(id, &ScriptKey::Setup, None);
                Ok(())
            }
        });
        if let Err(error) = started.or_else(|error| self.record_setup(id, intro, Some(error))) {
            tracing::warn!(%error, "could not start setup");
        }
    }

    /// Records a setup that is held or, with a `refusal`, could not start.
    fn record_setup(&self, id: &str, intro: Option<String>, refusal: Option<Error>) -> Result<()> {
        let mut run = new_run(&ScriptKey::Setup, RunStatus::Held);
        let console = self.open_console(id, &run, TerminalSize::default())?;
        intro
            .into_iter()
            .chain(refusal.as_ref().map(Error::to_string))
            .for_each(|t| console.say(&t));
        if refusal.is_some() {
            let exit = records::exit(&self.layout, id, &run.instance, ExitReason::NotStarted);
            records::end(&mut run, exit);
        }
        let slot = Slot { run: summary::with_summary(run), console: Weak::new(), refusal };
        self.replace_slot(id, &ScriptKey::Setup, Some(slot));
        Ok(())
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

    pub(super) fn open_console(
        &self,
        id: &str,
        run: &Run,
        size: TerminalSize,
    ) -> Result<std::sync::Arc<Console>> {
        use workbay_protocol::IoContext;
        files::create_private_dir(&self.layout.logs(id))?;
        let log = self.layout.log(id, &run.instance);
        Console::create(log.clone(), size).context("write", &log.0)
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
            match trust::judge(self, context, key, Caller::default())? {
                Verdict::Approved(plan) => {
                    let limit = Duration::from_secs(self.user_settings()?.archive_timeout_seconds);
                    self.launch(context, Launch { limit: Some(limit), ..Launch::new(plan) })?;
                    Ok(None)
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
