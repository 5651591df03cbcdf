//! Puts suggestions into the text of Workbay's own file, and keeps all that it has.

use toml_edit::{DocumentMut, Item, Table, TableLike, Value};
use workbay_protocol::{Error, ErrorKind, Result, Script, Suggestion, SuggestionKind};
use workbay_settings::{DEFAULT_INCLUDE_GLOBS, OWN_FILE, Resolved, SCRIPT_KEYS, shell};

use crate::{copy, setup};

/// `text` is the file as it is, and `resolved` the settings that it is part of.
pub fn with_suggestions(text: &str, resolved: &Resolved, picked: &[Suggestion]) -> Result<String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let message = format!("{OWN_FILE} cannot be read: {}.", error.message());
        Error::new(ErrorKind::Settings, message, "Fix it, then try again.")
    })?;
    // In a file of comments alone they count as its end, and would land under the new keys.
    let mut heading = String::new();
    if document.is_empty() && !text.trim().is_empty() {
        (heading, document) = (format!("{}\n\n", text.trim_end()), DocumentMut::new());
    }
    let of_kind = |kind| picked.iter().filter(move |suggestion| suggestion.kind == kind);
    let top = document.as_table_mut();

    if of_kind(SuggestionKind::Copy).next().is_some() {
        let is_shared =
            crate::copy_list(resolved).is_none_or(|it| !Resolved::is_personal(&it.origin));
        let listed = resolved
            .include_globs
            .as_deref()
            .filter(|_| is_shared)
            .unwrap_or(DEFAULT_INCLUDE_GLOBS);
        let mut lines: Vec<_> = listed.trim().lines().collect();
        let new = of_kind(SuggestionKind::Copy).map(|copy| copy.value.as_str());
        lines.extend(new.filter(|pattern| !lines.contains(pattern)).collect::<Vec<_>>());
        set(top, "file_include_globs", &lines.join("\n"));
    } else if of_kind(SuggestionKind::Setup).next().is_some()
        && crate::copy_list(resolved).is_none()
        && resolved.include_globs.is_some()
    {
        // The script that moves here counts on nothing being copied.
        top.insert("file_include_globs", toml_edit::value(toml_edit::Array::new()));
    }

    let (settings, keeps_modules) = (&resolved.settings, picked.iter().any(copy::is_node_modules));
    for (kind, existing) in [
        (SuggestionKind::Setup, &settings.setup),
        (SuggestionKind::Check, &settings.check),
        (SuggestionKind::Archive, &settings.archive),
    ] {
        let step = |s: &Suggestion| {
            if keeps_modules { setup::incremental(&s.value) } else { s.value.clone() }
        };
        let steps: Vec<_> = of_kind(kind).map(step).collect();
        if !steps.is_empty() {
            append(
                table(top, "scripts"),
                kind.name(),
                existing.as_ref().filter(|it| !Resolved::is_personal(&it.origin)),
                steps,
            );
        }
    }

    for run in of_kind(SuggestionKind::Run) {
        let scripts = table(top, "scripts");
        give_single_run_an_id(scripts);
        set(table(table(scripts, "run"), run.id.trim_start_matches("run:")), "command", &run.value);
    }
    Ok(heading + &document.to_string())
}

fn table<'t>(parent: &'t mut dyn TableLike, key: &str) -> &'t mut dyn TableLike {
    if parent.get(key).is_none_or(|item| !item.is_table_like()) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).expect("it was just made a table")
}

/// Keeps the comments around a value that is there.
fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    let mut value = Value::from(if text.contains('\n') {
        format!("{}\n", text.trim_end())
    } else {
        text.to_owned()
    });
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => _ = table.insert(key, Item::Value(value)),
    }
}

fn append(
    scripts: &mut dyn TableLike,
    key: &str,
    existing: Option<&Script>,
    mut steps: Vec<String>,
) {
    steps.splice(0..0, existing.map(|script| script.command.clone()));
    let command = shell::in_sequence(&steps);
    match scripts.get_mut(key).and_then(Item::as_table_like_mut) {
        Some(split) if split.contains_key("local") => set(split, "local", &command),
        Some(fields) => match fields.get_mut("command").and_then(Item::as_table_like_mut) {
            Some(split) => set(split, "local", &command),
            None => set(fields, "command", &command),
        },
        None => set(scripts, key, &command),
    }
}

/// `run = "…"` becomes `run.default = "…"`, which leaves room for others.
fn give_single_run_an_id(scripts: &mut dyn TableLike) {
    let has_fields = |run: &dyn TableLike| {
        SCRIPT_KEYS.iter().any(|key| run.get(key).is_some_and(|it| !it.is_table_like()))
    };
    let Some((key, run)) = scripts.get_key_value("run") else { return };
    if run.as_table_like().is_none_or(has_fields) {
        let name = toml_edit::Key::new("default").with_leaf_decor(key.leaf_decor().clone());
        let mut by_id = Table::new();
        by_id.set_implicit(true);
        by_id.insert_formatted(&name, run.clone());
        scripts.remove("run");
        scripts.insert("run", Item::Table(by_id));
    }
}
