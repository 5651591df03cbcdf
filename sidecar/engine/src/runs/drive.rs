//! The task that owns one run, from the wait before it to the last of its processes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::Notify;
use workbay_process::{Console, Ending, Job, Process, login::Login};
use workbay_protocol::{
    Error, ErrorKind, Exit, ExitReason, Run, RunStatus, ScriptKey, SparedProcess,
};

use super::{Owner, Redaction, Runs, launch::Launch, readiness::Lookouts, records};
use crate::{Engine, blocking, model::Context, secrets};

pub(super) struct Driver {
    pub engine: Engine,
    pub context: Context,
    pub instance: String,
    pub launch: Launch,
    pub console: Arc<Console>,
    pub stop: Arc<Notify>,
    pub look_again: Arc<Notify>,
}

type Started = (Process, Job, Lookouts);

/// What became of the processes that outlived the script.
enum Leftovers {
    Kept(Box<Process>),
    Spared(Vec<SparedProcess>),
}

async fn stopped(process: &mut Process) -> Vec<SparedProcess> {
    process.stop();
    process.gone().await
}

/// Why a script never started.
pub(super) enum NoStart {
    /// With the cause, if that is another script.
    Cancelled(ExitReason, Option<String>),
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

    pub fn with_owner(&self, change: impl FnOnce(&mut Owner)) {
        let mut model = self.engine.model();
        let mut owners =
            model.runs.get_mut(self.context.id()).into_iter().flat_map(|it| &mut it.owners);
        _ = owners.find(|owner| owner.instance == self.instance).map(change);
    }

    pub fn store(&self) {
        let id = self.context.id();
        self.engine.model().runs.get(id).inspect(|runs| runs.store(&self.engine.layout, id));
    }

    pub async fn drive(self) {
        let (exit, spared) = match self.run_script().await {
            Ok((exit, Leftovers::Spared(spared))) => (exit, spared),
            Ok((exit, Leftovers::Kept(mut process))) => {
                let spared = self.follow_leftovers(&mut process, &exit).await;
                (exit, spared)
            }
            Err(no_start) => (self.explain(no_start).await, Vec::new()),
        };
        self.finish(exit, spared);
    }

    async fn run_script(&self) -> Result<(Exit, Leftovers), NoStart> {
        let login = self.unless_stopped(self.wait_for_turn()).await??;
        let (exit, mut leftovers) = self.supervise(self.spawn(&login).await?).await;
        let is_failed_setup = *self.key() == ScriptKey::Setup
            && exit.reason == ExitReason::Exited
            && exit.code != Some(0);
        if !is_failed_setup || !matches!(self.unless_stopped(self.make_room()).await, Ok(true)) {
            return Ok((exit, leftovers));
        }
        if let Leftovers::Kept(process) = &mut leftovers {
            stopped(process).await;
        }
        Ok(self.supervise(self.spawn(&login).await?).await)
    }

    /// The Stop stays due, for whatever is waited for next.
    async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, NoStart> {
        tokio::select! {
            biased;
            () = self.stop.notified() => {
                self.stop.notify_one();
                Err(NoStart::Cancelled(ExitReason::Stopped, None))
            }
            done = work => Ok(done),
        }
    }

    async fn explain(&self, no_start: NoStart) -> Exit {
        let (reason, cause) = match no_start {
            NoStart::Cancelled(reason, cause) => (reason, cause),
            NoStart::Refused(error) => {
                self.console.say(&error.to_string());
                self.with_runs(|runs| {
                    runs.slots
                        .get_mut(self.key())
                        .into_iter()
                        .for_each(|slot| slot.refusal = Some(error.clone()))
                });
                (ExitReason::NotStarted, None)
            }
        };
        self.put_back_changes().await;
        Exit { cause, ..self.exit_with(reason, &Default::default()) }
    }

    async fn spawn(&self, login: &Login) -> Result<Started, NoStart> {
        login.problem.iter().for_each(|problem| self.console.say(problem));
        let (approved, is_setup) =
            (self.launch.plan.environment(), *self.key() == ScriptKey::Setup);
        // They may have changed while it waited for its turn.
        let now = self.engine.model().context(self.context.id())?;
        let secrets = blocking(|| self.engine.secrets_of(&now))?;
        let approved = &approved.clone().with_secrets(secrets);
        self.console.hide(secrets::telltales(approved.secrets()));
        let unwritten =
            blocking(|| self.engine.write_secret_files(self.context.id(), approved.secrets()))?;
        unwritten.iter().for_each(|line| self.console.say(line));
        let now = self.engine.model().context(self.context.id())?;
        if is_setup && !approved.needs().is_empty() {
            self.change(|run| run.waiting_for = Some("toolchains".to_owned()));
            self.store();
        }
        let (id, stop) = (self.context.id(), self.stop.notified());
        let toolchains =
            self.engine.provide(id, approved, &login.env, &self.console, is_setup, stop).await;
        let toolchains = toolchains.map_err(|_| NoStart::Cancelled(ExitReason::Stopped, None))?;
        let (mut job, notice) = self.launch.plan.job(
            approved,
            &login.env,
            &toolchains,
            self.engine.layout.keepers_lock(),
        )?;
        notice.iter().for_each(|notice| self.console.say(notice));
        if self.launch.protects_changes {
            job.env.extend([self.engine.take_safety_copy(&now).await?]);
            let model = self.engine.model();
            if model.run(self.context.id(), self.key()).is_some_and(|run| run.stopping) {
                return Err(NoStart::Cancelled(ExitReason::Stopped, None));
            }
        }
        let lookouts = self.post_lookouts(&job.command);
        let process = Process::spawn(&job, Arc::clone(&self.console)).await.map_err(|error| {
            let message =
                format!("Could not start {} in {}: {error}.", self.key(), job.shell.display());
            Error::new(ErrorKind::Io, message, "Check the command and the shell, then try again.")
        })?;
        tracing::info!(workspace = self.context.workspace.name, script = %self.key(), pid = process.pid(), "started");
        self.with_owner(|owner| owner.tree = Some(process.tree()));
        self.change(|run| {
            (run.status, run.pid, run.waiting_for) =
                (RunStatus::Running, Some(process.pid()), None);
        });
        self.store();
        self.remember_what_is_secret(&job.env);
        Ok((process, job, lookouts))
    }

    /// Returns what is secret now.
    pub fn remember_what_is_secret(&self, env: &workbay_process::Environment) -> Redaction {
        let now = blocking(|| Redaction::new(&self.context, env));
        let mut model = self.engine.model();
        let slot =
            model.runs.get_mut(self.context.id()).and_then(|runs| runs.slots.get_mut(self.key()));
        slot.into_iter().for_each(|slot| slot.redaction = slot.redaction.and(&now));
        now
    }

    /// Returns how it ended, and its process if that has to be followed further.
    async fn supervise(&self, (mut process, job, lookouts): Started) -> (Exit, Leftovers) {
        let began = Instant::now();
        let (ending, interruption) = self.until_exit(&mut process, lookouts).await;
        if !ending.leftovers {
            self.console.flush();
        }
        self.with_owner(|owner| owner.server = None);
        let reason = self.reason_for(&process, &ending, interruption);
        // A setup, or a script that succeeds, may have started a service on purpose.
        let keeps_leftovers = ending.leftovers
            && interruption.is_none()
            && match self.key() {
                ScriptKey::Setup => true,
                ScriptKey::Run(_) => ending.code == Some(0),
                ScriptKey::Check | ScriptKey::Archive | ScriptKey::Agent(_) => false,
            };
        let leftovers = match keeps_leftovers {
            true => Leftovers::Kept(process.into()),
            false => Leftovers::Spared(stopped(&mut process).await),
        };
        self.put_back_changes().await;
        if *self.key() == ScriptKey::Setup
            && self.launch.plan.has_script()
            && (reason, ending.code) == (ExitReason::Exited, Some(0))
        {
            self.engine.setup_has_succeeded(&self.context);
            let offer = self.engine.offer_prebuilding(&self.context, began.elapsed());
            offer.iter().for_each(|offer| self.console.say(offer));
        }
        if *self.key() == ScriptKey::Setup {
            _ = self.engine.remember_how_setup_left(self.context.id(), keeps_leftovers).await;
        }
        (self.report(reason, &ending, &job), leftovers)
    }

    async fn follow_leftovers(&self, process: &mut Process, exit: &Exit) -> Vec<SparedProcess> {
        self.change(|run| {
            records::end(run, exit.clone());
            run.background = true;
        });
        self.store();
        self.remember_processes(&process.tree());
        self.console.end();
        let ports = self.follow_background_ports(process.tree());
        tokio::select! {
            spared = process.gone() => {
                self.engine.forget_setups_processes(self.context.id());
                spared
            }
            never = ports => match never {},
            () = self.stop.notified() => stopped(process).await,
        }
    }

    /// Also says why Workbay stopped the script, if it did.
    async fn until_exit(
        &self,
        process: &mut Process,
        lookouts: Lookouts,
    ) -> (Ending, Option<ExitReason>) {
        let readiness = self.follow_readiness(process.tree(), lookouts);
        let limit = tokio::time::sleep(self.launch.limit.unwrap_or(Duration::MAX));
        let mut ended = None;
        let exited = async {
            let ending = ended.insert(process.exited().await);
            if ending.leftovers && ending.code == Some(0) {
                tokio::select! { () = self.until_ready() => {}, _ = process.gone() => {} }
            }
        };
        let reason = tokio::select! {
            () = exited => return (ended.unwrap_or_default(), None),
            () = self.stop.notified() => ExitReason::Stopped,
            () = limit => ExitReason::TimedOut,
            never = readiness => match never {},
        };
        process.stop();
        match ended {
            Some(ending) => (ending, Some(reason)),
            None => (process.exited().await, Some(reason)),
        }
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
            self.finish(records::lost(), Vec::new());
        }
    }
}
