//! The task that owns one run, from the wait before it to the last of its processes.

use std::{sync::Arc, time::Duration};

use tokio::sync::Notify;
use workbay_process::{Console, Ending, Job, PortFinder, Process, login::Login};
use workbay_protocol::{
    Error, ErrorKind, Exit, ExitReason, Run, RunStatus, ScriptKey, SparedProcess,
};

use super::{Runs, launch::Launch, readiness, records};
use crate::{Engine, blocking, model::Context};

pub(super) const CTRL_C: i32 = 2;

const COMMAND_NOT_FOUND: i32 = 127;

pub(super) struct Driver {
    pub engine: Engine,
    pub context: Context,
    pub instance: String,
    pub launch: Launch,
    pub console: Arc<Console>,
    pub stop: Arc<Notify>,
}

/// Why a script never started.
pub(super) enum NoStart {
    Cancelled(ExitReason),
    Refused(Error),
}

impl From<Error> for NoStart {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl Driver {
    pub fn key(&self) -> &ScriptKey {
        self.launch.plan.key()
    }

    fn with_runs(&self, change: impl FnOnce(&mut Runs)) {
        self.engine.update(|model| model.runs.get_mut(self.context.id()).map(change));
    }

    pub fn change(&self, change: impl FnOnce(&mut Run)) {
        self.with_runs(|runs| runs.change(&self.instance, change));
    }

    pub fn store(&self) {
        let id = self.context.id();
        self.engine.model().runs.get(id).inspect(|runs| runs.store(&self.engine.layout, id));
    }

    fn exit(&self, reason: ExitReason) -> Exit {
        blocking(|| records::exit(&self.engine.layout, self.context.id(), &self.instance, reason))
    }

    pub async fn drive(self) {
        let turn = tokio::select! {
            biased;
            () = self.stop.notified() => Err(NoStart::Cancelled(ExitReason::Stopped)),
            turn = self.wait_for_turn() => turn,
        };
        let started = match turn {
            Ok(login) => self.spawn(&login).await,
            Err(no_start) => Err(no_start),
        };
        match started {
            Ok((process, job)) => self.supervise(process, &job).await,
            Err(NoStart::Cancelled(reason)) => {
                self.put_back_changes().await;
                self.finish(self.exit(reason), Vec::new());
            }
            Err(NoStart::Refused(error)) => {
                self.console.say(&error.to_string());
                self.put_back_changes().await;
                self.with_runs(|runs| {
                    if let Some(slot) = runs.slots.get_mut(self.key()) {
                        slot.refusal = Some(error);
                    }
                });
                self.finish(self.exit(ExitReason::NotStarted), Vec::new());
            }
        }
    }

    async fn spawn(&self, login: &Login) -> Result<(Process, Job), NoStart> {
        login.problem.iter().for_each(|problem| self.console.say(problem));
        let (approved, is_setup) =
            (self.launch.plan.environment(), *self.key() == ScriptKey::Setup);
        if is_setup && !approved.needs().is_empty() {
            self.change(|run| run.waiting_for = Some("toolchains".to_owned()));
            self.store();
        }
        let (id, stop) = (self.context.id(), self.stop.notified());
        let toolchains =
            self.engine.provide(id, approved, &login.env, &self.console, is_setup, stop).await;
        let toolchains = toolchains.map_err(|_| NoStart::Cancelled(ExitReason::Stopped))?;
        let (mut job, notice) =
            self.launch.plan.job(&login.env, &toolchains, self.engine.layout.keepers_lock())?;
        notice.iter().for_each(|notice| self.console.say(notice));
        if self.launch.protects_changes {
            job.env.extend([self.engine.take_safety_copy(&self.context).await?]);
            let model = self.engine.model();
            if model.run(self.context.id(), self.key()).is_some_and(|run| run.stopping) {
                return Err(NoStart::Cancelled(ExitReason::Stopped));
            }
        }
        let process = Process::spawn(&job, Arc::clone(&self.console)).await.map_err(|error| {
            let message =
                format!("Could not start {} in {}: {error}.", self.key(), job.shell.display());
            Error::new(ErrorKind::Io, message, "Check the command and the shell, then try again.")
        })?;
        tracing::info!(workspace = self.context.workspace.name, script = %self.key(), pid = process.pid(), "started");
        self.change(|run| {
            (run.status, run.pid, run.waiting_for) =
                (RunStatus::Running, Some(process.pid()), None);
        });
        self.store();
        Ok((process, job))
    }

    async fn supervise(&self, mut process: Process, job: &Job) {
        let (ending, interruption) = self.until_exit(&mut process).await;
        let natural = match ending.signal {
            None => ExitReason::Exited,
            Some(CTRL_C) => ExitReason::Stopped,
            Some(_) => ExitReason::Signal,
        };
        let reason = interruption.unwrap_or(natural);
        // A setup, or a script that succeeds, may have started a service on purpose.
        let keeps_leftovers = ending.leftovers
            && interruption.is_none()
            && match self.key() {
                ScriptKey::Setup => true,
                ScriptKey::Run(_) => ending.code == Some(0),
                ScriptKey::Check | ScriptKey::Archive => false,
            };
        let mut spared = Vec::new();
        if !keeps_leftovers {
            process.stop();
            spared = process.gone().await;
        }
        self.put_back_changes().await;
        if reason == ExitReason::Exited {
            self.explain_missing_command(ending.code, job);
            if *self.key() == ScriptKey::Setup
                && self.launch.plan.has_script()
                && ending.code == Some(0)
            {
                self.engine.setup_has_succeeded(&self.context);
            }
        }
        let exit = Exit { code: ending.code, signal: ending.signal, ..self.exit(reason) };
        if keeps_leftovers {
            self.change(|run| {
                records::end(run, exit.clone());
                run.background = true;
            });
            self.store();
            self.console.end();
            spared = tokio::select! {
                spared = process.gone() => spared,
                () = self.stop.notified() => {
                    process.stop();
                    process.gone().await
                }
            };
        }
        self.finish(exit, spared);
    }

    /// With no `set -e`, the script may have gone on to fail in another way.
    fn explain_missing_command(&self, code: Option<i32>, job: &Job) {
        let has_said_so = || self.exit(ExitReason::Exited).log_tail.contains("command not found");
        if code == Some(COMMAND_NOT_FOUND) || code != Some(0) && has_said_so() {
            let (shell, path) =
                (job.shell.display(), job.env.get("PATH").map_or("", String::as_str));
            let setup = self.engine.model().run(self.context.id(), &ScriptKey::Setup).cloned();
            let next =
                match setup.filter(|setup| !setup.succeeded() && *self.key() != ScriptKey::Setup) {
                    Some(setup) => format!(
                        "Setup may be what installs it ({}); `workbay setup` runs that.",
                        setup.summary
                    ),
                    None => "`workbay doctor` tells more.".to_owned(),
                };
            self.console.say(&format!(
                "A command was not found. The shell was {shell}, with PATH={path}\n{next}"
            ));
        }
    }

    /// Also says why Workbay stopped the script, if it did.
    async fn until_exit(&self, process: &mut Process) -> (Ending, Option<ExitReason>) {
        let ports = self.follow_ports(process.port_finder());
        let limit = tokio::time::sleep(self.launch.limit.unwrap_or(Duration::MAX));
        let reason = tokio::select! {
            ending = process.exited() => return (ending, None),
            () = self.stop.notified() => ExitReason::Stopped,
            () = limit => ExitReason::TimedOut,
            never = ports => match never {},
        };
        process.stop();
        (process.exited().await, Some(reason))
    }

    async fn follow_ports(&self, finder: PortFinder) -> std::convert::Infallible {
        if self.key().is_run() {
            readiness::follow(finder, |ports| {
                self.change(|run| readiness::mark(run, ports, &self.context))
            })
            .await;
        }
        std::future::pending().await
    }

    async fn put_back_changes(&self) {
        if self.launch.protects_changes {
            for note in self.engine.put_back_safety_copy(self.context.id()).await {
                self.console.say(&note);
            }
        }
    }

    fn finish(&self, exit: Exit, spared: Vec<SparedProcess>) {
        tracing::info!(workspace = self.context.workspace.name, script = %self.key(), reason = ?exit.reason, exit.code, "ended");
        self.with_runs(|runs| {
            runs.change(&self.instance, |run| {
                records::end(run, exit);
                (run.background, run.stopping, run.spared) = (false, false, spared);
            });
            runs.store(&self.engine.layout, self.context.id());
            runs.owners.retain(|owner| owner.instance != self.instance);
        });
        self.console.end();
        self.engine.let_go_of_removed();
    }
}

/// After a panic, Stop and archive would wait for this run for ever.
impl Drop for Driver {
    fn drop(&mut self) {
        if !self.engine.model().are_gone(std::slice::from_ref(&self.instance)) {
            let (reason, log_tail) = (ExitReason::SidecarLost, String::new());
            self.finish(Exit { code: None, signal: None, reason, log_tail }, Vec::new());
        }
    }
}
