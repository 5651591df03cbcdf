use std::{path::PathBuf, time::Duration};

use workbay_process::{Environment, Job, helper_command, script_shell};
use workbay_protocol::{Caller, Error, ErrorKind, IoContext, Result, RunMode, ScriptKey};
use workbay_settings::STOP_TIMEOUT;
use workbay_toolchain::{Provided, Request, provision};

use super::{ApprovedEnvironment, Clearance, asked::Scope, holds, refuse_agent};
use crate::{Engine, model::Context, variables};

/// One script exactly as it was approved; later edits to the settings do not reach it.
pub(crate) struct Plan {
    /// `None` for a setup that has only toolchains to see to.
    command: Option<String>,
    cwd: Option<String>,
    environment: ApprovedEnvironment,
    stop_timeout: Duration,
    key: ScriptKey,
    nonconcurrent: bool,
}

pub(crate) enum Verdict {
    Approved(Box<Plan>),
    /// It may start once the user has reviewed it.
    Held,
    NoSuchScript,
}

impl Engine {
    pub(crate) async fn judge(
        &self,
        context: &Context,
        key: &ScriptKey,
        caller: Caller,
    ) -> Result<Verdict> {
        if context.facts.settings.script(key)?.is_none() && *key != ScriptKey::Setup {
            return Ok(Verdict::NoSuchScript);
        }
        judge(self, context, &*self.clearance(context).await?, key, caller)
    }

    /// The default run script, if the settings ask for it to start after setup and that may be done.
    pub(crate) async fn judge_auto_run(&self, context: &Context) -> Option<Box<Plan>> {
        let resolved = &context.facts.settings;
        let key = resolved
            .default_script()
            .filter(|_| resolved.auto_run && context.repository.is_trusted())?;
        let clearance =
            self.clearance(context).await.ok().filter(|it| !it.holds(&Scope::AutoRun))?;
        match judge(self, context, &clearance, &key, Caller::default()) {
            Ok(Verdict::Approved(plan)) => Some(plan),
            _ => None,
        }
    }
}

fn judge(
    engine: &Engine,
    context: &Context,
    clearance: &Clearance,
    key: &ScriptKey,
    caller: Caller,
) -> Result<Verdict> {
    let resolved = &context.facts.settings;
    let (script, run) = (resolved.script(key)?, resolved.run_script(key));
    let trusted = context.repository.is_trusted();
    let is_untrusted = script.is_some_and(|script| holds(trusted, script));
    let is_held = match script {
        Some(_) if context.is_unapproved_fork() => true,
        Some(script) if script.origin.is_override() => clearance.holds(&Scope::Script(key.clone())),
        Some(_) => {
            clearance.holds_script(key)
                || is_untrusted && matches!(key, ScriptKey::Setup | ScriptKey::Archive)
        }
        None => clearance.holds(&Scope::Toolchains),
    };
    if is_held {
        return Ok(Verdict::Held);
    }
    // A file's `args` or `options.cwd` changes what even an override's command does.
    let shaped_by_files = run.is_some_and(|run| {
        let origins = ["args", "options.cwd"].into_iter().filter_map(|key| run.origins.get(key));
        origins.into_iter().any(|origin| !origin.is_override())
    });
    if is_untrusted || (!trusted && shaped_by_files) {
        let hint = "Ask the user to review it with `workbay trust`.".to_owned();
        refuse_agent(caller, "start a script of a repository that is not trusted")
            .map_err(|error| Error { hint, ..error })?;
    }
    let environment = ApprovedEnvironment::new(engine, context, clearance, Some(key))?;
    // Toolchains are a reason to set up, even with no script.
    if script.is_none() && environment.needs().is_empty() {
        return Ok(Verdict::NoSuchScript);
    }
    Ok(Verdict::Approved(Box::new(Plan {
        command: script.map(|script| script.command.clone()),
        cwd: run.and_then(|run| run.cwd.clone()),
        environment,
        stop_timeout: Duration::from_secs(run.map_or(STOP_TIMEOUT, |run| run.stop_timeout).into()),
        key: key.clone(),
        nonconcurrent: key.is_run() && resolved.settings.run_mode == RunMode::Nonconcurrent,
    })))
}

impl Plan {
    pub(super) fn of_agent(
        key: ScriptKey,
        command: String,
        environment: ApprovedEnvironment,
    ) -> Box<Self> {
        let (command, stop_timeout) = (Some(command), Duration::from_secs(STOP_TIMEOUT.into()));
        Box::new(Self { command, cwd: None, environment, stop_timeout, key, nonconcurrent: false })
    }

    pub fn key(&self) -> &ScriptKey {
        &self.key
    }

    pub fn environment(&self) -> &ApprovedEnvironment {
        &self.environment
    }

    pub fn has_script(&self) -> bool {
        self.command.is_some()
    }

    pub fn without_script(self: Box<Self>) -> Box<Self> {
        Box::new(Self { command: None, ..*self })
    }

    pub fn is_nonconcurrent(&self) -> bool {
        self.nonconcurrent
    }

    /// The first line of the run's output, if it needs one.
    pub fn notice(&self) -> Option<String> {
        let count = self.environment.left_out;
        let which = if count == 1 { "variable is" } else { "variables are" };
        (count > 0).then(|| format!("{count} {which} left out, {}.", self.environment.why_left_out))
    }

    /// `environment` is its own, with the secrets of this moment. Also returns what its output should
    /// begin with.
    pub fn job(
        &self,
        environment: &ApprovedEnvironment,
        login: &Environment,
        toolchains: &Provided,
        lock: PathBuf,
    ) -> Result<(Job, Option<String>)> {
        let (env, missing) = environment.over(login, toolchains)?;
        let mut job =
            self.environment.job(self.command.clone().unwrap_or_default(), login, env, lock)?;
        if let Some(cwd) = &self.cwd {
            job.cwd = job.territory.folder.join(variables::expand(cwd, &job.env));
        }
        if !job.cwd.is_dir() {
            let message =
                format!("{} is to run in {}, which is not a folder.", self.key, job.cwd.display());
            let hint = "Create it, or correct the script's `cwd`.";
            return Err(Error::new(ErrorKind::MissingFolder, message, hint));
        }
        job.stop_timeout = self.stop_timeout;
        if self.key == ScriptKey::Archive {
            job.terminal = false;
            job.env.insert("TERM".to_owned(), "dumb".to_owned());
        }
        let notice = format!("Of `environment_variable_files`, not found: {}.", missing.join(", "));
        Ok((job, (!missing.is_empty()).then_some(notice)))
    }
}

impl ApprovedEnvironment {
    pub fn toolchain_job(
        &self,
        login: &Environment,
        request: &Request,
        lock: PathBuf,
    ) -> Result<Job> {
        let (mut env, _) = self.over(login, &Provided::default())?;
        env.extend(login.get_key_value("PATH").map(|(name, path)| (name.clone(), path.clone())));
        request.enter(&self.checkouts[0], &mut env);
        let command = helper_command(&script_shell(login)?, provision::ARGUMENT)
            .context("find", "workbay".as_ref())?;
        self.job(command, login, env, lock)
    }

    fn job(
        &self,
        command: String,
        login: &Environment,
        mut env: Environment,
        lock: PathBuf,
    ) -> Result<Job> {
        env.insert("TERM".to_owned(), "xterm-256color".to_owned());
        Ok(Job {
            shell: script_shell(login)?,
            command,
            cwd: self.checkouts[0].clone(),
            env,
            terminal: self.has_terminal,
            stop_timeout: Duration::from_secs(STOP_TIMEOUT.into()),
            territory: self.territory.clone(),
            lock,
        })
    }
}
