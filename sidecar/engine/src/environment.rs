//! A workspace's environment, for programs that Workbay does not start itself.

use std::collections::BTreeMap;

use workbay_process::Environment;
use workbay_protocol::{Additions, Caller, Result, methods};

use crate::{
    Engine, blocking,
    model::Context,
    runs,
    trust::{ApprovedEnvironment, refuse_agent},
};

impl Engine {
    pub async fn environment(
        self,
        caller: Caller,
        call: methods::Environment,
    ) -> Result<Environment> {
        let (context, approved) = self.approved_environment(self.locate(&call.place)?).await?;
        if call.to_run && context.is_unapproved_fork() {
            return Err(runs::held(&context, None));
        }
        let mut env = self.whole_environment(&context, &approved).await?;
        if call.to_run {
            blocking(|| self.write_secret_files(context.id(), approved.secrets()))?;
            return Ok(env);
        }
        for secret in approved.secrets() {
            env.get_mut(&secret.key.name).into_iter().for_each(|it| runs::MARK.clone_into(it));
        }
        if caller.agent {
            let redaction = self.redaction_for(&context).await?;
            for (name, value) in &mut env {
                *value = match runs::is_a_secrets_name(name) {
                    true => runs::MARK.to_owned(),
                    false => redaction.apply(value),
                };
            }
        }
        Ok(env)
    }

    pub async fn additions(self, caller: Caller, call: methods::GetAdditions) -> Result<Additions> {
        refuse_agent(caller, "read secrets")?;
        let context = self.locate(&call.place)?;
        // An editor opens many repositories that have no use for Workbay.
        if context.workspace.port.is_none() && context.facts.settings.settings.entries.is_empty() {
            return Ok(Additions::default());
        }
        let (context, mut approved) = self.approved_environment(context).await?;
        blocking(|| self.write_secret_files(context.id(), approved.secrets()))?;
        let mut left_out = Vec::new();
        if !call.secrets {
            let variables = approved.secrets().iter().filter(|it| !it.key.file);
            left_out.extend(variables.map(|it| it.key.name.clone()));
            approved = approved.with_secrets(Vec::new());
        }
        let (mut env, login) =
            (self.whole_environment(&context, &approved).await?, self.login.get().await.env);
        // What a secret overrides is not the workspace's value either.
        env.retain(|name, _| !left_out.contains(name) || login.contains_key(name));
        Ok(Additions { left_out, ..difference(&login, env) })
    }

    async fn approved_environment(
        &self,
        context: Context,
    ) -> Result<(Context, ApprovedEnvironment)> {
        context.require_folder()?;
        let context = self.put_to_use(context).await?;
        let clearance = self.clearance(&context).await?;
        let approved = ApprovedEnvironment::new(self, &context, &clearance, None)?;
        Ok((context, approved))
    }

    async fn whole_environment(
        &self,
        context: &Context,
        approved: &ApprovedEnvironment,
    ) -> Result<Environment> {
        let login = self.login.get().await;
        let toolchains = self.toolchains_quietly(context.id(), approved, &login.env).await?;
        Ok(approved.over(&login.env, &toolchains)?.0)
    }
}

fn difference(login: &Environment, env: Environment) -> Additions {
    let removed = login.keys().filter(|name| !env.contains_key(*name));
    let mut variables: BTreeMap<_, _> = removed.map(|name| (name.clone(), None)).collect();
    let changed = env.into_iter().filter(|(name, value)| login.get(name) != Some(value));
    variables.extend(changed.map(|(name, value)| (name, Some(value))));
    let path = variables.get("PATH").cloned().flatten().zip(login.get("PATH"));
    let path_prefix = path.and_then(|(path, own)| Some(path.strip_suffix(own)?.to_owned()));
    if path_prefix.is_some() {
        variables.remove("PATH");
    }
    Additions { variables, path_prefix, left_out: Vec::new() }
}
