//! The task that owns one run, from the wait before it to the last of its processes.

use std::{sync::Arc, time::Duration};

use tokio::sync::Notify;
use workbay_process::{Console, Ending, PortFinder, Process, login::Login};
use workbay_protocol::{
    Error, ErrorKind, Exit, ExitReason, IoContext, Result, Run, RunStatus, ScriptKey, TerminalSize,
};

use super::{Owner, Runs, Slot, new_run, readiness, records};
use crate::{
    Engine, blocking, files,
    model::{Context, Model},
    ports,
    trust::Plan,
};

const CTRL_C: i32 = 2;

pub(super) struct Launch {
    pub plan: Box<Plan>,
    pub size: Option<TerminalSize>,
    pub intro: Option<String>,
    pub limit: Option<Duration>,
    /// Puts back what the script wipes of the user's uncommitted work.
    pub protects_changes: bool,
    /// It is a step of the create, archive or restore that the workspace is busy with.
    pub is_life_cycle: bool,
}

impl Launch {
    pub fn new(plan: Box<Plan>) -> Self {
        Self {
            plan,
            size: None,
            intro: None,
            limit: None,
            protects_changes: false,
            is_life_cycle: false,
        }
    }
}

struct Driver {
    engine: Engine,
    context: Context,
    instance: String,
    launch: Launch,
    console: Arc<Console>,
    stop: Arc<Notify>,
}

/// Why a script never started.
enum NoStart {
    Cancelled(ExitReason),
    Refused(Error),
}

impl From<Error> for NoStart {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl Engine {
    pub(super) fn open_console(
        &self,
        id: &str,
        run: &Run,
        size: TerminalSize,
    ) -> Result<Arc<Console>> {
        files::create_private_dir(&self.layout.logs(id))?;
        let log = self.layout.log(id, &run.instance);
        Console::create(log.clone(), size).context("write", &log.0)
    }

    /// Does nothing if the script is already live in the workspace.
    pub(super) fn launch(&self, context: &Context, launch: Launch) -> Result<()> {
        let (id, key) = (context.id(), launch.plan.key().clone());
        let run = new_run(&key, RunStatus::Waiting);
        let (instance, stop) = (run.instance.clone(), Arc::new(Notify::new()));
        let console = self.update(|model| {
            if !launch.is_life_cycle || model.shutting_down && key != ScriptKey::Archive {
                model.refuse_if_busy(&context.workspace)?;
                model.context(id)?.refuse_if_archived()?;
            }
            if model.run(id, &key).is_some_and(Run::is_live) {
                return Ok(None);
            }
            let console =
                self.open_console(id, &run, launch.size.unwrap_or(model.terminal_size))?;
            launch.plan.notice().iter().chain(&launch.intro).for_each(|text| console.say(text));
            let runs = model.runs.entry(id.to_owned()).or_default();
            let slot = Slot { run, console: Arc::downgrade(&console), refusal: None };
            if let Some(old) = runs.slots.insert(key.clone(), slot) {
                self.layout.log(id, &old.run.instance).remove();
            }
            let (instance, stop) = (instance.clone(), Arc::clone(&stop));
            runs.owners.push(Owner { script: key.clone(), instance, stop, has_turn: false });
            Ok(Some(console))
        })?;
        if let Some(console) = console {
            let (engine, context) = (self.clone(), context.clone());
            tokio::spawn(Driver { engine, context, instance, launch, console, stop }.drive());
        }
        Ok(())
    }
}

impl Driver {
    fn key(&self) -> &ScriptKey {
        self.launch.plan.key()
    }

    fn with_runs(&self, change: impl FnOnce(&mut Runs)) {
        self.engine.update(|model| model.runs.get_mut(self.context.id()).map(change));
    }

    fn change(&self, change: impl FnOnce(&mut Run)) {
        self.with_runs(|runs| runs.change(&self.instance, change));
    }

    fn store(&self) {
        let id = self.context.id();
        self.engine.model().runs.get(id).inspect(|runs| runs.store(&self.engine.layout, id));
    }

    fn exit(&self, reason: ExitReason) -> Exit {
        blocking(|| records::exit(&self.engine.layout, self.context.id(), &self.instance, reason))
    }

    async fn drive(self) {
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
            Ok(process) => self.supervise(process).await,
            Err(NoStart::Cancelled(reason)) => {
                self.put_back_changes().await;
                self.finish(self.exit(reason), Vec::new());
            }
            Err(NoStart::Refused(error)) => {
                self.console.say(&error.to_string());
                self.put_back_changes().await;
                self.with_runs(|runs| {
                    runs.slots
                        .get_mut(self.key())
                        .into_iter()
                        .for_each(|s| s.refusal = Some(error.clone()));
                });
                self.finish(self.exit(ExitReason::NotStarted), Vec::new());
            }
        }
    }

    async fn wait_for_turn(&self) -> std::result::Result<Login, NoStart> {
        let (engine, id) = (&self.engine, self.context.id());
        let setup = |model: &Model| model.run(id, &ScriptKey::Setup).cloned();
        let follows_setup = matches!(self.key(), ScriptKey::Run(_) | ScriptKey::Check);
        if follows_setup && setup(&engine.model()).is_some_and(|run| run.is_live()) {
            self.wait_visibly("setup");
            let ended = engine.until(|model| setup(model).filter(|run| !run.is_live())).await;
            if !ended.succeeded() {
                self.console.say(&format!(
                    "Not started: setup {}. Run again to start anyway.",
                    ended.summary
                ));
                return Err(NoStart::Cancelled(ExitReason::SetupFailed));
            }
        }
        let rivals = self.take_turn();
        if let Some((name, _)) = rivals.first() {
            self.wait_visibly(&format!("{} to stop in {name}", self.key()));
            let instances: Vec<_> = rivals.into_iter().map(|(_, instance)| instance).collect();
            engine.until(|model| model.are_gone(&instances).then_some(())).await;
        }
        Ok(engine.login.get().await)
    }

    fn wait_visibly(&self, what: &str) {
        self.console.say(&format!("Waiting for {what}."));
        self.change(|run| run.waiting_for = Some(what.to_owned()));
        self.store();
    }

    /// Asks the script to stop in the repository's other workspaces, if it is nonconcurrent.
    /// Returns each one's workspace name and instance.
    fn take_turn(&self) -> Vec<(String, String)> {
        self.engine.update(|model| {
            let mut rivals = Vec::new();
            for workspace in model.stored.workspaces_of(&self.context.repository.id) {
                let Some(runs) = model.runs.get_mut(&workspace.id) else { continue };
                if workspace.id == self.context.id() {
                    let mine = runs.owners.iter_mut().filter(|o| o.instance == self.instance);
                    mine.for_each(|owner| owner.has_turn = true);
                } else if self.launch.plan.is_nonconcurrent() {
                    let asked = runs.ask_to_stop(|o| o.has_turn && o.script == *self.key());
                    rivals.extend(
                        asked.into_iter().map(|instance| (workspace.name.clone(), instance)),
                    );
                }
            }
            rivals
        })
    }

    async fn spawn(&self, login: &Login) -> std::result::Result<Process, NoStart> {
        login.problem.iter().for_each(|problem| self.console.say(problem));
        let mut job = self.launch.plan.job(&login.env, self.engine.layout.keepers_lock())?;
        if self.launch.protects_changes {
            job.env.extend([self.engine.take_safety_copy(&self.context).await?]);
            if self
                .engine
                .model()
                .run(self.context.id(), self.key())
                .is_some_and(|run| run.stopping)
            {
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
        Ok(process)
    }

    async fn supervise(&self, mut process: Process) {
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
        if *self.key() == ScriptKey::Setup && reason == ExitReason::Exited && ending.code == Some(0)
        {
            _ = self.engine.edit(self.context.id(), |workspace| workspace.restored = false);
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
            let lease = ports::block(self.context.workspace.port.unwrap_or_default());
            readiness::follow(finder, |ports| {
                self.change(|run| readiness::mark(run, ports, &lease))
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

    fn finish(&self, exit: Exit, spared: Vec<workbay_protocol::SparedProcess>) {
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
