//! A run's output as plain text.

use regex_lite::RegexBuilder;
use workbay_protocol::{
    Caller, Error, ErrorKind, Result,
    methods::{self, Log},
};

use super::{
    records::LINES_REDACTED,
    redaction::{Redaction, without_private_keys},
    refusals::never_ran,
};
use crate::{Engine, blocking, model::Context, trust::ApprovedEnvironment};

impl Engine {
    pub async fn logs(self, caller: Caller, call: methods::Logs) -> Result<Log> {
        let context = self.locate(&call.place)?;
        let key = self.model().script_in_question(&context, call.script)?;
        if key.is_agent() {
            crate::trust::refuse_agent(caller, "read an agent's terminal")?;
        }
        let run = self.model().run(context.id(), &key).cloned();
        let run = run.ok_or_else(|| never_ran(&context.workspace.name, &key))?;
        let pattern = call.pattern.map(|it| RegexBuilder::new(&it).case_insensitive(true).build());
        let pattern = pattern.transpose().map_err(|error| {
            let message = format!("The pattern is not a regular expression: {error}.");
            Error::new(
                ErrorKind::Usage,
                message,
                "Put a backslash before each of ()[]{}*+? that is meant as it is.",
            )
        })?;
        let then = self
            .model()
            .runs
            .get(context.id())
            .and_then(|it| Some(it.slots.get(&key)?.redaction.clone()));
        let redaction = match caller.agent {
            true => Some(self.redaction_for(&context).await?.and(&then.unwrap_or_default())),
            false => None,
        };

        let (log, wanted) =
            (self.layout.log(context.id(), &run.instance), call.lines.map(|it| it as usize));
        let since = call.since.iter().flatten().find_map(|it| it.strip_prefix(&run.instance));
        Ok(blocking(|| {
            let cursor = format!("{}{}", run.instance, log.position());
            let mut text = match (since, &pattern) {
                (Some(position), _) => log.text_since(position),
                (None, Some(_)) => log.text(None),
                (None, None) => log.text(wanted.map(|lines| lines + LINES_REDACTED)),
            };
            if redaction.is_some() {
                text = without_private_keys(&text);
            }
            let fits = |line: &&str| {
                pattern.as_ref().is_none_or(|it| it.is_match(line.trim_end_matches('\n')))
            };
            let found =
                text.split_inclusive('\n').rev().filter(fits).map(|line| match &redaction {
                    Some(redaction) => redaction.apply(line),
                    None => line.to_owned(),
                });
            // Again, or a search would tell what has been taken out.
            let mut found = found.filter(|line| fits(&line.as_str()));
            let mut lines: Vec<_> = found.by_ref().take(wanted.unwrap_or(usize::MAX)).collect();
            lines.reverse();
            let has_more = found.next().is_some();
            Log { id: run.id.clone(), text: lines.concat(), cursor, has_more, run: run.clone() }
        }))
    }

    pub(crate) async fn redaction_for(&self, context: &Context) -> Result<Redaction> {
        let login = self.login.get().await.env;
        // Nothing is run with it, so what is held may count too.
        let approved = ApprovedEnvironment::new(self, context, &Default::default(), None)?;
        let mut env =
            approved.over(&login, &Default::default()).map_or((*login).clone(), |(env, _)| env);
        let own = context.facts.settings.settings.run.iter().flat_map(|run| &run.variables);
        // Under names of their own, as two scripts may each have one name.
        env.extend(
            own.enumerate()
                .filter_map(|(n, it)| Some((format!("{n}_{}", it.name), it.value.clone()?))),
        );
        Ok(blocking(|| Redaction::new(context, &env)))
    }
}
