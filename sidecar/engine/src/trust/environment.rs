//! What a workspace's scripts may have in their environment, as far as it is trusted.

use std::path::{Path, PathBuf};

use workbay_process::{
    Environment,
    login::{ADDED_FOLDERS, SETTINGS_VARIABLES},
};
use workbay_protocol::{Result, ScriptKey, Secret, Variable};
use workbay_settings::{Folder, Resolved, VariableFiles};
use workbay_toolchain::{Needs, Provided};

use workbay_system::PATH_SEPARATOR;

use super::{Clearance, asked::Scope};
use crate::{Engine, model::Context, variables};

#[derive(Clone)]
pub(crate) struct ApprovedEnvironment {
    needs: Needs,
    files: Option<VariableFiles>,
    settings: Vec<Variable>,
    secrets: Vec<Secret>,
    workspace: Environment,
    /// The workspace's, then the root's.
    pub(super) checkouts: [PathBuf; 2],
    pub(super) territory: workbay_process::Territory,
    pub(super) has_terminal: bool,
    pub(super) left_out: usize,
    pub(super) why_left_out: &'static str,
}

impl ApprovedEnvironment {
    /// Without `script`, for a terminal or a program that the user starts.
    pub fn new(
        engine: &Engine,
        context: &Context,
        clearance: &Clearance,
        script: Option<&ScriptKey>,
    ) -> Result<Self> {
        let (resolved, trusted) = (&context.facts.settings, context.repository.is_trusted());
        let allows =
            |scope: Scope| trusted && !context.is_unapproved_fork() && !clearance.holds(&scope);
        let user = engine.user_settings()?;
        let home = user.compatible_environment.then_some(engine.layout.home.as_path());
        let first_port = context.workspace.port.unwrap_or_default();
        let mut workspace =
            variables::of_workspace(context, script == Some(&ScriptKey::Setup), home);
        workspace.extend(script.iter().flat_map(|key| resolved.server_variables(key, first_port)));

        let own = script.and_then(|key| resolved.run_script(key)).map(|run| &run.variables);
        let all = resolved.settings.variables.iter().chain(own.into_iter().flatten());
        let (settings, left_out): (Vec<_>, Vec<_>) =
            all.cloned().partition(|variable| match Resolved::is_users_own(&variable.origin) {
                // They may be secrets.
                true => !context.is_unapproved_fork(),
                false => allows(Scope::Variable(variable.name.clone())),
            });
        let files = resolved.variable_files.as_ref();
        Ok(Self {
            why_left_out: if trusted {
                "pending review with `workbay trust`"
            } else {
                "as the repository is not trusted"
            },
            needs: if allows(Scope::Toolchains) {
                Needs::of(&Folder(&context.workspace.path))
            } else {
                Needs::default()
            },
            files: files.filter(|_| allows(Scope::VariableFiles)).cloned(),
            left_out: left_out.len()
                + files
                    .filter(|_| !allows(Scope::VariableFiles))
                    .map_or(0, |files| files.names.len()),
            settings,
            secrets: crate::blocking(|| engine.secrets_of(context))?,
            workspace,
            checkouts: [context.workspace.path.clone(), context.repository.checkout().to_owned()],
            territory: context.workspace.territory(),
            has_terminal: user.terminals,
        })
    }

    /// They go above the settings'.
    pub(super) fn add(&mut self, variables: Environment) {
        self.workspace.extend(variables);
    }

    pub fn folder(&self) -> &Path {
        &self.checkouts[0]
    }

    pub fn with_secrets(self, secrets: Vec<Secret>) -> Self {
        Self { secrets, ..self }
    }

    pub fn secrets(&self) -> &[Secret] {
        &self.secrets
    }

    pub fn needs(&self) -> &Needs {
        &self.needs
    }

    /// Also returns the names of the variable files that are nowhere.
    pub fn over(
        &self,
        login: &Environment,
        toolchains: &Provided,
    ) -> Result<(Environment, Vec<&str>)> {
        let mut env = login.clone();
        toolchains.apply(&mut env);
        let files =
            self.files.as_ref().map(|files| files.read(self.checkouts.each_ref().map(|p| &**p)));
        let (from_files, missing) = files.transpose()?.unwrap_or_default();
        env.extend(from_files);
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
        let variables = self.secrets.iter().filter(|it| !it.key.file);
        env.extend(
            variables
                .map(|it| (it.key.name.clone(), String::from_utf8_lossy(&it.value).into_owned())),
        );
        env.extend(self.workspace.clone());
        let is_ours =
            |name: &&String| login.get(*name) != env.get(*name) && !variables::is_prefixed(name);
        let names: Vec<_> = env.keys().filter(is_ours).map(String::as_str).collect();
        if !names.is_empty() {
            env.insert(SETTINGS_VARIABLES.to_owned(), names.join(","));
        }
        let folders = |env: &Environment| -> Vec<String> {
            env.get("PATH")
                .iter()
                .flat_map(|path| path.split(PATH_SEPARATOR))
                .map(str::to_owned)
                .collect()
        };
        let (own, mut added) = (folders(login), folders(&env));
        added.retain(|folder| !own.contains(folder));
        if !added.is_empty() {
            env.insert(ADDED_FOLDERS.to_owned(), added.join(PATH_SEPARATOR));
        }
        Ok((env, missing))
    }
}
