use std::{path::PathBuf, time::Duration};

use workbay_process::{Environment, Job, login::SETTINGS_VARIABLES, script_shell};
use workbay_protocol::{Caller, Error, ErrorKind, Result, RunMode, ScriptKey, Variable};
use workbay_settings::{Resolved, STOP_TIMEOUT};

use super::{holds, refuse_agent};
use crate::{Engine, model::Context, ports, variables};

/// The variables that a workspace may have, as far as it is trusted.
pub(crate) struct Variables {
    settings: Vec<Variable>,
    workspace: Environment,
    left_out: usize,
}

impl Variables {
    pub fn approve(engine: &Engine, context: &Context, is_setup: bool) -> Result<Self> {
        let compatible = engine.user_settings()?.compatible_environment;
        let home = compatible.then_some(engine.layout.home.as_path());
        let (all, trusted) =
            (&context.facts.settings.settings.variables, context.repository.is_trusted());
        let settings: Vec<_> =
            all.iter().filter(|v| trusted || v.origin.is_override()).cloned().collect();
        Ok(Self {
            left_out: all.len() - settings.len(),
            settings,
            workspace: variables::of_workspace(context, is_setup, home),
        })
    }

    pub fn over(&self, login: &Environment) -> Environment {
        let mut env = login.clone();
        env.extend(self.workspace.clone());
        let known = env.clone();
        for variable in &self.settings {
            match &variable.value {
                Some(value) if Resolved::expands(variable) => {
                    env.insert(variable.name.clone(), variables::expand(value, &known))
                }
                Some(value) => env.insert(variable.name.clone(), value.clone()),
                None => env.remove(&variable.name),
            };
        }
        if !self.settings.is_empty() {
            let names: Vec<_> = self.settings.iter().map(|v| v.name.as_str()).collect();
            env.insert(SETTINGS_VARIABLES.to_owned(), names.join(","));
        }
        env.extend(self.workspace.clone());
        env
    }
}

/// One script exactly as it was approved; later edits to the settings do not reach it.
pub(crate) struct Plan {
    command: String,
    cwd: Option<String>,
    variables: Variables,
    folder: PathBuf,
    first_port: u16,
    stop_timeout: Duration,
    key: ScriptKey,
    nonconcurrent: bool,
}

pub(crate) enum Verdict {
    Approved(Box<Plan>),
    /// It may start once the repository is trusted.
    Held,
    NoSuchScript,
}

pub(crate) fn judge(
    engine: &Engine,
    context: &Context,
    key: &ScriptKey,
    caller: Caller,
) -> Result<Verdict> {
    let resolved = &context.facts.settings;
    let Some(script) = resolved.script(key)? else { return Ok(Verdict::NoSuchScript) };
    let run = resolved.run_script(key);
    let trusted = context.repository.is_trusted();
    if matches!(key, ScriptKey::Setup | ScriptKey::Archive) && holds(trusted, script) {
        return Ok(Verdict::Held);
    }
    // A file's `args` or `options.cwd` changes what even an override's command does.
    let shaped_by_files = run.is_some_and(|run| {
        let origins = ["args", "options.cwd"].into_iter().filter_map(|key| run.origins.get(key));
        origins.into_iter().any(|origin| !origin.is_override())
    });
    if holds(trusted, script) || (!trusted && shaped_by_files) {
        refuse_agent(caller, "start a script of a repository that is not trusted")?;
    }
    Ok(Verdict::Approved(Box::new(Plan {
        command: script.command.clone(),
        cwd: run.and_then(|run| run.cwd.clone()),
        variables: Variables::approve(engine, context, *key == ScriptKey::Setup)?,
        folder: context.workspace.path.clone(),
        first_port: context.workspace.port.unwrap_or_default(),
        stop_timeout: Duration::from_secs(run.map_or(STOP_TIMEOUT, |run| run.stop_timeout).into()),
        key: key.clone(),
        nonconcurrent: key.is_run() && resolved.settings.run_mode == RunMode::Nonconcurrent,
    })))
}

impl Plan {
    pub fn key(&self) -> &ScriptKey {
        &self.key
    }

    pub fn is_nonconcurrent(&self) -> bool {
        self.nonconcurrent
    }

    /// The first line of the run's output, if it needs one.
    pub fn notice(&self) -> Option<String> {
        let count = self.variables.left_out;
        let which = if count == 1 { "variable is" } else { "variables are" };
        (count > 0).then(|| format!("{count} {which} left out, as the repository is not trusted."))
    }

    pub fn job(&self, login: &Environment, lock: PathBuf) -> Result<Job> {
        let mut env = self.variables.over(login);
        let cwd = match &self.cwd {
            Some(cwd) => self.folder.join(variables::expand(cwd, &env)),
            None => self.folder.clone(),
        };
        if !cwd.is_dir() {
            let message =
                format!("{} is to run in {}, which is not a folder.", self.key, cwd.display());
            let hint = "Create it, or correct `options.cwd`.";
            return Err(Error::new(ErrorKind::MissingFolder, message, hint));
        }
        let terminal = self.key != ScriptKey::Archive;
        env.insert("TERM".to_owned(), if terminal { "xterm-256color" } else { "dumb" }.to_owned());
        Ok(Job {
            shell: script_shell(login)?,
            command: self.command.clone(),
            cwd,
            env,
            terminal,
            stop_timeout: self.stop_timeout,
            folder: self.folder.clone(),
            ports: ports::block(self.first_port),
            lock,
        })
    }
}
