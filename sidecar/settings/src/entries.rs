//! The settings as a list for people: each value, where it is from and what it shadows.

use workbay_protocol::{
    Entry, EntryGroup, EntryState, Preview, RunMode, RunScript, ScriptKey, Shadowed,
};

use crate::{
    Overrides,
    merged::{Field, Merged, ScriptFields, Set, is},
    overrides::key_part,
    resolve::PassedOver,
};

pub(crate) fn list(
    merged: &Merged,
    runs: &[RunScript],
    ports: &[(String, u16)],
    passed_over: &PassedOver,
    overrides: &Overrides,
) -> Vec<Entry> {
    let named = [
        (ScriptKey::Setup, &merged.setup),
        (ScriptKey::Archive, &merged.archive),
        (ScriptKey::Check, &merged.check),
    ];
    let mut entries: Vec<_> =
        named.into_iter().filter_map(|(key, fields)| script(key, fields)).collect();
    entries.extend(run_scripts(merged, runs, passed_over));
    entries.extend(variables(merged, runs));
    entries.extend(options(merged, ports));
    let overridden = overrides.prefixes();
    for entry in &mut entries {
        entry.overridden = entry.key.as_ref().is_some_and(|key| overridden.contains(key));
    }
    entries
}

fn shadowed<T>(set: &Set<T>, show: impl Fn(&T) -> String) -> Shadowed {
    Shadowed { value: show(&set.value), origin: set.origin() }
}

fn entry<T>(
    group: EntryGroup,
    key: String,
    title: &str,
    set: &Set<T>,
    show: fn(&T) -> String,
) -> Entry {
    Entry {
        group,
        key: Some(key),
        title: title.to_owned(),
        value: show(&set.value),
        origin: set.origin(),
        script: None,
        state: EntryState::InEffect,
        remarks: Vec::new(),
        overridden: false,
        shadows: set.shadowed().map(|lower| shadowed(lower, show)).collect(),
    }
}

fn script(script: ScriptKey, fields: &ScriptFields) -> Option<Entry> {
    let (key, title) = match &script {
        ScriptKey::Run(id) => (format!("scripts.run.{}", key_part(id)), format!("run {id}")),
        other => (format!("scripts.{other}"), other.to_string()),
    };
    let switch = fields.enabled.as_ref().filter(|enabled| !enabled.value);
    let nothing = switch.map(|switch| switch.with(String::new()));
    let command = fields.command.as_ref().or(nothing.as_ref())?;
    Some(Entry {
        script: Some(script),
        state: if switch.is_some() { EntryState::Off } else { EntryState::InEffect },
        remarks: switch.iter().map(|set| format!("switched off by {}", set.origin())).collect(),
        ..entry(EntryGroup::Scripts, key, &title, command, String::clone)
    })
}

fn run_scripts(merged: &Merged, runs: &[RunScript], passed_over: &PassedOver) -> Vec<Entry> {
    let mut entries = indexmap::IndexMap::new();
    for (id, fields) in &merged.run {
        let Some(mut entry) = script(ScriptKey::Run(id.clone()), &fields.script) else { continue };
        if is(&fields.available, false) {
            (entry.state, entry.remarks) =
                (EntryState::Unused, vec!["not for this machine".into()]);
        }
        entries.insert(id, entry);
    }
    for run in runs {
        let entry = &mut entries[&run.id];
        entry.value.clone_from(&run.script.command);
        entry.remarks.extend((run.default && runs.len() > 1).then(|| "the default".to_owned()));
        entry.remarks.extend(run.hidden.then(|| "hidden".to_owned()));
        entry.remarks.extend(
            (!run.depends_on.is_empty()).then(|| format!("after {}", run.depends_on.join(", "))),
        );
        entry.remarks.extend(run.cwd.iter().map(|cwd| format!("in {cwd}")));
    }
    for (id, command) in passed_over {
        let unused = || Entry {
            key: None,
            state: EntryState::Unused,
            remarks: vec!["a higher file has run scripts".to_owned()],
            ..entry(
                EntryGroup::Scripts,
                String::new(),
                &format!("run {id}"),
                command,
                String::clone,
            )
        };
        (entries.entry(id))
            .and_modify(|entry| entry.shadows.push(shadowed(command, String::clone)))
            .or_insert_with(unused);
    }
    entries.into_values().collect()
}

fn variables(merged: &Merged, runs: &[RunScript]) -> Vec<Entry> {
    let variable = |name: &str, set| {
        let key = format!("environment_variables.{}", key_part(name));
        let show = |value: &Option<String>| value.clone().unwrap_or_else(|| "<none>".to_owned());
        entry(EntryGroup::Variables, key, &format!("${name}"), set, show)
    };
    let mut entries: Vec<_> = merged.variables.iter().map(|(n, set)| variable(n, set)).collect();
    for run in runs {
        entries.extend(merged.run[&run.id].variables.iter().map(|(name, set)| Entry {
            key: None,
            remarks: vec![format!("for {} only", run.id)],
            ..variable(name, set)
        }));
    }
    entries
}

fn options(merged: &Merged, ports: &[(String, u16)]) -> Vec<Entry> {
    fn option<T>(key: &str, field: &Field<T>, show: fn(&T) -> String) -> Option<Entry> {
        let title = key.trim_start_matches("scripts.");
        Some(entry(EntryGroup::Options, key.to_owned(), title, field.as_ref()?, show))
    }
    let options = [
        option("scripts.run_mode", &merged.run_mode, |mode| match mode {
            RunMode::Concurrent => "concurrent".to_owned(),
            RunMode::Nonconcurrent => "nonconcurrent".to_owned(),
        }),
        option("scripts.auto_run_after_setup", &merged.auto_run, bool::to_string),
        option("environment_variable_files", &merged.variable_files, |files| files.join("\n")),
        option("file_include_globs", &merged.include_globs, String::clone),
        option("preview_urls", &merged.previews, |previews: &Vec<Preview>| {
            previews.iter().map(|preview| preview.url.as_str()).collect::<Vec<_>>().join("\n")
        }),
    ];
    let ports = ports.iter().filter_map(|(name, offset)| {
        let set = Some(merged.ports[name].clone());
        let show = |offset: &Option<u16>| offset.map_or("any".to_owned(), |n| n.to_string());
        let entry = option(&format!("ports.{}", name.to_lowercase()), &set, show)?;
        Some(Entry { value: offset.to_string(), ..entry })
    });
    options.into_iter().flatten().chain(ports).collect()
}
