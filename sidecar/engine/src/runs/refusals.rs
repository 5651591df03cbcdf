//! Why there is nothing to start or show, and what to do about it.

use workbay_protocol::{Entry, EntryState, Error, ErrorKind, ScriptKey, Severity};

use crate::model::Context;

pub(super) fn no_such_script(context: &Context, key: Option<&ScriptKey>) -> Error {
    let resolved = &context.facts.settings;
    let ids: Vec<_> = resolved.settings.run.iter().map(|run| run.id.as_str()).collect();
    let name_one = format!("Name one of its run scripts: {}.", ids.join(", "));
    let is_meant = |entry: &&Entry| {
        entry.script.as_ref().is_some_and(|own| key.map_or(own.is_run(), |key| own == key))
    };
    if let Some(entry) = resolved.settings.entries.iter().find(is_meant).filter(|it| {
        key.is_some() || resolved.settings.run.is_empty() || it.state == EntryState::Off
    }) {
        let message = format!(
            "In {}, {} is not used: {}.",
            context.workspace.name,
            entry.title,
            entry.remarks.join(", ")
        );
        let hint = match (&entry.key, entry.state) {
            (Some(key), EntryState::Off) => {
                format!("`workbay settings set {key}.enabled true` switches it on.")
            }
            _ if ids.is_empty() => "`workbay settings` shows what is.".to_owned(),
            _ => name_one,
        };
        return Error::new(ErrorKind::NotFound, message, hint);
    }

    let (what, key) = match key {
        Some(ScriptKey::Run(id)) => (format!("run script called {id}"), "run"),
        Some(key) => (format!("{key} script"), key.id()),
        None => ("run script to start by default".to_owned(), "run"),
    };
    let hint = if key == "run" && !ids.is_empty() {
        format!("{name_one} Another workspace is named with `-w`.")
    } else if let Some(warning) =
        resolved.settings.diagnostics.iter().find(|it| it.severity == Severity::Warning)
    {
        format!("See {warning}")
    } else {
        format!(
            "Run `workbay init`, or add `{key} = \"…\"` under `[scripts]` in .workbay/settings.toml."
        )
    };
    Error::new(ErrorKind::NotFound, format!("{} has no {what}.", context.workspace.name), hint)
}

pub(super) fn never_ran(workspace: &str, key: &ScriptKey) -> Error {
    let message = format!("{key} has not run in {workspace}.");
    Error::new(ErrorKind::NotFound, message, "Name a script that has; `workbay status` shows them.")
}

/// Without `key`, for any program.
pub(crate) fn held(context: &Context, key: Option<&ScriptKey>) -> Error {
    let name = &context.workspace.name;
    let message = match key {
        Some(key) if !context.is_unapproved_fork() => {
            format!("In {name}, {key} is held for review.")
        }
        _ => format!("{name} is from a fork, so nothing runs in it until you have approved it."),
    };
    Error::new(ErrorKind::Untrusted, message, format!("Review it with `workbay -w {name} trust`."))
}
