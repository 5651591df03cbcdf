//! Gets a workspace its toolchains: setup installs them, and all else uses what was found.

use std::{sync::Arc, time::Duration};

use workbay_process::{Console, Environment, Process};
use workbay_protocol::{IoContext, Result, Run, ScriptKey, TerminalSize};
use workbay_settings::Folder;
use workbay_toolchain::{Provided, Request};

use crate::{Engine, files, trust::ApprovedEnvironment};

/// For asking programs their versions. An install takes as long as it takes.
const LOOK_LIMIT: Duration = Duration::from_secs(20);

pub(crate) struct Stopped;

impl Engine {
    /// What is known to fit, unless it has to be found out.
    fn known_toolchains(
        &self,
        id: &str,
        approved: &ApprovedEnvironment,
        login: &Environment,
    ) -> Option<Arc<Provided>> {
        let known = self.model().runs.get(id).and_then(|runs| runs.toolchains.clone());
        if approved.needs().is_empty() {
            if known.is_some() {
                _ = std::fs::remove_file(self.layout.toolchains(id));
                self.update(|model| model.runs.get_mut(id).map(|runs| runs.toolchains = None));
            }
            return Some(Arc::default());
        }
        known.filter(|known| known.fingerprint == fingerprint(approved, login) && known.is_intact())
    }

    /// For a program that the user starts. It does not wait for a setup that is installing them.
    pub(crate) async fn toolchains_quietly(
        &self,
        id: &str,
        approved: &ApprovedEnvironment,
        login: &Environment,
    ) -> Result<Arc<Provided>> {
        if let Some(known) = self.known_toolchains(id, approved, login) {
            return Ok(known);
        }
        files::create_private_dir(&self.layout.logs(id))?;
        let log = self.layout.log(id, &crate::new_id());
        let console =
            Console::create(log.clone(), TerminalSize::default()).context("write", &log.0)?;
        let provided =
            self.provide(id, approved, login, &console, false, std::future::pending()).await;
        log.remove();
        Ok(provided.unwrap_or_default())
    }

    /// For a tool that has been installed or removed by hand since.
    pub(crate) async fn look_for_toolchains_again(
        &self,
        id: &str,
        approved: &ApprovedEnvironment,
        login: &Environment,
    ) -> Result<Arc<Provided>> {
        self.model().runs.get_mut(id).into_iter().for_each(|runs| runs.toolchains = None);
        self.toolchains_quietly(id, approved, login).await
    }

    /// Whatever goes wrong is a line on `console`, and no reason not to start the script.
    pub(super) async fn provide(
        &self,
        id: &str,
        approved: &ApprovedEnvironment,
        login: &Environment,
        console: &Arc<Console>,
        may_install: bool,
        stop: impl Future<Output = ()>,
    ) -> std::result::Result<Arc<Provided>, Stopped> {
        let known = self.known_toolchains(id, approved, login);
        if let Some(known) = known.filter(|_| !may_install || approved.needs().is_empty()) {
            known.unmet.iter().for_each(|note| console.say(note));
            return Ok(known);
        }
        let answer = self.layout.logs(id).join(format!("{}.json", crate::new_id()));
        let request = Request::new(
            approved.needs(),
            fingerprint(approved, login),
            may_install,
            answer.clone(),
        );
        let spawned = async {
            let job = approved.toolchain_job(login, &request, self.layout.keepers_lock())?;
            Process::spawn(&job, Arc::clone(console)).await.context("start", &job.shell)
        };
        if let Ok(mut process) = spawned.await.inspect_err(|error| console.say(&error.to_string()))
        {
            let is_stopped = tokio::select! {
                ending = process.exited() => ending.signal == Some(super::crash::CTRL_C),
                () = tokio::time::sleep(LOOK_LIMIT), if !may_install => false,
                () = stop => true,
            };
            process.stop();
            process.gone().await;
            if is_stopped {
                _ = std::fs::remove_file(&answer);
                return Err(Stopped);
            }
        }
        let provided = files::read_json(&answer).ok().flatten();
        _ = std::fs::remove_file(&answer);
        let provided = Arc::new(provided.unwrap_or_else(Provided::unanswered));
        let met = provided.met.iter().filter(|_| may_install);
        met.chain(&provided.unmet).for_each(|note| console.say(note));
        self.keep_toolchains(id, &provided, may_install);
        Ok(provided)
    }

    /// What was found while setup was still installing would hide what it installs.
    fn keep_toolchains(&self, id: &str, provided: &Arc<Provided>, is_setups: bool) {
        self.update(|model| {
            let runs = model.runs.entry(id.to_owned()).or_default();
            let is_outdated = runs.get(&ScriptKey::Setup).is_some_and(Run::is_live)
                || runs.toolchains.as_ref().is_some_and(|kept| {
                    kept.fingerprint == provided.fingerprint && kept.is_intact()
                });
            if is_setups || !is_outdated {
                runs.toolchains = Some(Arc::clone(provided));
                _ = files::write_json(
                    &self.layout.toolchains(id),
                    &provided.for_storage(),
                    files::Durability::Relaxed,
                );
            }
        });
    }
}

fn fingerprint(approved: &ApprovedEnvironment, login: &Environment) -> String {
    approved
        .needs()
        .fingerprint(&Folder(approved.folder()), login.get("PATH").map_or("", String::as_str))
}
