//! Turns the merged layers into the settings in effect.

use std::collections::BTreeMap;

use workbay_protocol::{
    Diagnostic, Error, ErrorKind, Origin, Result, RunScript, Script, ScriptKey, Settings, Severity,
    Variable,
};

use crate::{
    FILES, File, Overrides, Target,
    document::{SyntaxError, Text},
    layer::Layer,
    merged::{Field, Merged, RunFields, ScriptFields, Set},
    reader::Reader,
};

pub const PORTS_PER_WORKSPACE: u16 = 10;
/// Seconds between SIGINT and SIGKILL, unless a run script sets its own.
pub const STOP_TIMEOUT: u32 = 5;
const READY_TIMEOUT: u32 = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resolved {
    pub settings: Settings,
    /// Offsets in the workspace's block of ports, by the name that their variable ends in.
    pub ports: Vec<(String, u16)>,
    pub include_globs: Option<String>,
}

pub fn resolve(overrides: &Overrides, files: &[Option<File>], target: Target) -> Resolved {
    let mut merged = Merged::default();
    let mut diagnostics = Vec::new();
    for (index, file) in files.iter().enumerate().rev() {
        let Some(file) = file else { continue };
        let mut reader = Reader::new(Layer::File(index), target, file.path.as_deref());
        if let Err(error) = read(&mut reader, FILES[index], file, &mut merged) {
            reader.report(Severity::Error, error.line, error.message);
        }
        diagnostics.splice(0..0, reader.diagnostics);
    }
    let mut reader = Reader::new(Layer::Overrides, target, None);
    for document in overrides.documents() {
        reader.settings_toml(&document, &mut merged);
    }
    diagnostics.splice(0..0, reader.diagnostics);

    let variables = merged.variables.into_iter().map(|(name, set)| Variable {
        name,
        origin: set.origin(),
        value: set.value,
    });
    let settings = Settings {
        setup: script(&merged.setup),
        archive: script(&merged.archive),
        check: script(&merged.check),
        run_mode: merged.run_mode.as_ref().map(|set| set.value).unwrap_or_default(),
        run_mode_origin: merged.run_mode.as_ref().map(Set::origin),
        run: run_scripts(merged.run.into_iter().collect()),
        variables: variables.collect(),
        overrides: overrides.keys(),
        diagnostics,
    };
    Resolved {
        settings,
        ports: merged.ports.into_iter().collect(),
        include_globs: merged.include_globs.map(|set| set.value),
    }
}

fn read(
    reader: &mut Reader<'_>,
    name: &str,
    file: &File,
    merged: &mut Merged,
) -> std::result::Result<(), SyntaxError> {
    let bytes = file.bytes.as_ref().map_err(|error| SyntaxError {
        line: 1,
        message: format!("the file cannot be read: {error}"),
    })?;
    let text = Text::decode(bytes)?;
    if name.ends_with(".json") {
        reader.conductor_json(&text.parse_json()?, merged);
    } else {
        reader.settings_toml(&text.parse_toml()?, merged);
    }
    Ok(())
}

fn is(flag: &Field<bool>, value: bool) -> bool {
    flag.as_ref().is_some_and(|set| set.value == value)
}

fn script(fields: &ScriptFields) -> Option<Script> {
    let command = fields.command.as_ref().filter(|_| !is(&fields.enabled, false))?;
    Some(Script { command: command.value.clone(), origin: command.origin() })
}

fn run_scripts(mut entries: Vec<(String, RunFields)>) -> Vec<RunScript> {
    entries.retain(|(_, run)| script(&run.script).is_some() && !is(&run.available, false));
    entries.sort_by_key(|(_, run)| run.rank);
    let marked = entries.iter().enumerate().filter_map(|(index, (_, run))| {
        let default = run.default.as_ref().filter(|set| set.value)?;
        // Whoever hides the shared default on their machine does not want Run to start it.
        let hidden_above = run.hide.as_ref().is_some_and(|h| h.value && h.layer < default.layer);
        (!hidden_above).then_some((default.layer, default.line, index))
    });
    let default = marked
        .min()
        .map(|(_, _, index)| index)
        .or_else(|| entries.iter().position(|(_, run)| !is(&run.hide, true)));
    let scripts = entries.into_iter().enumerate();
    scripts.filter_map(|(index, (id, run))| run_script(id, run, default == Some(index))).collect()
}

fn run_script(id: String, run: RunFields, default: bool) -> Option<RunScript> {
    let mut script = script(&run.script)?;
    for argument in run.args.iter().flat_map(|args| &args.value) {
        script.command.truncate(script.command.trim_end().len());
        script.command += &format!(" '{}'", argument.replace('\'', r"'\''"));
    }
    let origins = [
        ("command", Some(script.origin.clone())),
        ("args", run.args.as_ref().map(Set::origin)),
        ("options.cwd", run.cwd.as_ref().map(Set::origin)),
        ("default", run.default.as_ref().map(Set::origin)),
        ("hide", run.hide.as_ref().map(Set::origin)),
        ("available_in", run.available.as_ref().map(Set::origin)),
        ("ready_timeout", run.ready_timeout.as_ref().map(Set::origin)),
        ("stop_timeout", run.stop_timeout.as_ref().map(Set::origin)),
    ];
    let origins: BTreeMap<_, _> =
        origins.into_iter().filter_map(|(key, origin)| Some((key.to_owned(), origin?))).collect();
    Some(RunScript {
        id,
        script,
        default,
        hidden: is(&run.hide, true),
        cwd: run.cwd.map(|set| set.value),
        ready_timeout: run.ready_timeout.map_or(READY_TIMEOUT, |set| set.value),
        stop_timeout: run.stop_timeout.map_or(STOP_TIMEOUT, |set| set.value),
        origins,
    })
}

impl Resolved {
    /// The script to start, unless a broken file might have replaced or supplied it.
    pub fn script(&self, key: &ScriptKey) -> Result<Option<&Script>> {
        let script = match key {
            ScriptKey::Setup => self.settings.setup.as_ref(),
            ScriptKey::Archive => self.settings.archive.as_ref(),
            ScriptKey::Check => self.settings.check.as_ref(),
            ScriptKey::Run(_) => self.run_script(key).map(|run| &run.script),
        };
        self.refuse_if_broken_above(script.map(|script| &script.origin))?;
        Ok(script)
    }

    pub fn run_script(&self, key: &ScriptKey) -> Option<&RunScript> {
        self.settings.run.iter().find(|run| key.is_run() && run.id == key.id())
    }

    pub fn default_script(&self) -> Option<ScriptKey> {
        let default = self.settings.run.iter().find(|run| run.default)?;
        Some(ScriptKey::Run(default.id.clone()))
    }

    pub fn refuse_if_broken(&self) -> Result<()> {
        self.refuse_if_broken_above(None)
    }

    fn refuse_if_broken_above(&self, origin: Option<&Origin>) -> Result<()> {
        let shadows = |diagnostic: &&Diagnostic| {
            let layer = Layer::of(&Origin { source: diagnostic.file.clone(), line: None });
            diagnostic.severity == Severity::Error && origin.is_none_or(|o| layer <= Layer::of(o))
        };
        let Some(broken) = self.settings.diagnostics.iter().find(shadows) else { return Ok(()) };
        let hint = match &broken.path {
            Some(path) => format!("Fix {}, then try again.", path.display()),
            None => format!("Fix {} and commit it, then try again.", broken.file),
        };
        Err(Error::new(ErrorKind::Settings, format!("{broken}."), hint))
    }

    /// Other tools' values are literal; Workbay's own may use variables.
    pub fn expands(variable: &Variable) -> bool {
        Layer::of(&variable.origin).is_workbays_own()
    }
}
