//! The settings in effect.

use std::collections::BTreeMap;

use workbay_protocol::{
    Diagnostic, Entry, Error, ErrorKind, Origin, Preview, Ready, Result, RunScript, Script,
    ScriptKey, Settings, Severity, Variable,
};

use crate::{
    Server, USER_FILE, VariableFiles,
    layer::Layer,
    merged::{Kind, Merged, RunFields, Set, Variables, is},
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
    /// `None` leaves the default.
    pub include_globs: Option<String>,
    /// The default run script starts after setup.
    pub auto_run: bool,
    /// Their variables are yet to be expanded.
    pub previews: Vec<Preview>,
    pub variable_files: Option<VariableFiles>,
    /// The variables of the tools whose files are present, each with Workbay's of the same value.
    pub aliases: Vec<(&'static str, &'static str)>,
    /// By the id of their run script.
    pub servers: BTreeMap<String, Server>,
    /// Likewise, the errors that stop only that script and those that depend on it.
    pub mistakes: BTreeMap<String, String>,
}

pub(crate) fn script(command: Option<&Set<String>>) -> Option<Script> {
    command.map(|set| Script { command: set.value.clone(), origin: set.origin() })
}

pub(crate) fn variables(variables: &Variables) -> Vec<Variable> {
    let variable = |(name, set): (&String, &Set<Option<String>>)| Variable {
        name: name.clone(),
        value: set.value.clone(),
        origin: set.origin(),
    };
    variables.iter().map(variable).collect()
}

pub(crate) fn named_ports(reader: &mut Reader<'_>, merged: &Merged) -> Vec<(String, u16)> {
    let is_free = |offset: &u16| !merged.ports.values().any(|set| set.value == Some(*offset));
    let mut free = (1..PORTS_PER_WORKSPACE).filter(is_free);
    let named = merged.ports.iter().filter_map(|(name, set)| {
        let offset = set.value.or_else(|| free.next());
        if offset.is_none() {
            let message = format!("`{name}` gets no port: a workspace has {PORTS_PER_WORKSPACE}");
            reader.report_in(set.layer, Severity::Warning, &set.span, message);
        }
        Some((name.clone(), offset?))
    });
    named.collect()
}

pub(crate) fn run_scripts(merged: &Merged) -> Vec<RunScript> {
    let runs: Vec<_> = merged.run.iter().filter(|(_, run)| run.in_effect().is_some()).collect();
    let marked = runs.iter().enumerate().filter_map(|(index, (_, run))| {
        let default = run.default.as_ref().filter(|set| set.value)?;
        // Whoever hides the shared default on their machine does not want Run to start it.
        let hidden_above = run.hide.as_ref().is_some_and(|h| h.value && h.layer < default.layer);
        (!hidden_above).then_some((default.layer, default.line, index))
    });
    let default = (marked.min().map(|(_, _, index)| index))
        .or_else(|| runs.iter().position(|(_, run)| !is(&run.hide, true)));
    let runs = runs.into_iter().enumerate();
    runs.filter_map(|(index, (id, run))| run_script(id, run, default == Some(index))).collect()
}

fn run_script(id: &str, run: &RunFields, default: bool) -> Option<RunScript> {
    let mut script = script(run.in_effect())?;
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
        ("icon", run.icon.as_ref().map(Set::origin)),
        ("available_in", run.available.as_ref().map(Set::origin)),
        ("depends_on", run.depends_on.as_ref().map(Set::origin)),
        ("ready.http", run.ready_http.as_ref().map(Set::origin)),
        ("ready.port", run.ready_port.as_ref().map(Set::origin)),
        ("ready.log", run.ready_log.as_ref().map(Set::origin)),
        ("ready_timeout", run.ready_timeout.as_ref().map(Set::origin)),
        ("stop_timeout", run.stop_timeout.as_ref().map(Set::origin)),
    ];
    let origins = origins.into_iter().filter_map(|(key, origin)| Some((key.to_owned(), origin?)));
    let text = |field: &Option<Set<String>>| field.as_ref().map(|set| set.value.clone());
    Some(RunScript {
        id: id.to_owned(),
        script,
        default,
        hidden: is(&run.hide, true),
        icon: text(&run.icon),
        cwd: text(&run.cwd),
        variables: variables(&run.variables),
        depends_on: run.depends_on.as_ref().map(|set| set.value.clone()).unwrap_or_default(),
        ready: Ready {
            http: text(&run.ready_http),
            port: text(&run.ready_port),
            log: text(&run.ready_log),
        },
        ready_timeout: run.ready_timeout.as_ref().map_or(READY_TIMEOUT, |set| set.value),
        stop_timeout: run.stop_timeout.as_ref().map_or(STOP_TIMEOUT, |set| set.value),
        origins: origins.collect(),
    })
}

impl Resolved {
    /// The script to start, unless a broken file might have replaced or supplied it.
    pub fn script(&self, key: &ScriptKey) -> Result<Option<&Script>> {
        let (kind, script) = match key {
            ScriptKey::Setup => (Kind::Setup, self.settings.setup.as_ref()),
            ScriptKey::Archive => (Kind::Archive, self.settings.archive.as_ref()),
            ScriptKey::Check => (Kind::Check, self.settings.check.as_ref()),
            ScriptKey::Agent(_) => return Ok(None),
            ScriptKey::Run(_) => (Kind::Run, self.run_script(key).map(|run| &run.script)),
        };
        self.refuse_errors_in(|layer| {
            layer.format().supplies.contains(&kind)
                && script.is_none_or(|script| layer <= Layer::named(&script.origin.source))
        })?;
        Ok(script)
    }

    pub fn run_script(&self, key: &ScriptKey) -> Option<&RunScript> {
        self.settings.run.iter().find(|run| key.is_run() && run.id == key.id())
    }

    pub fn default_script(&self) -> Option<ScriptKey> {
        let default = self.settings.run.iter().find(|run| run.default)?;
        Some(ScriptKey::Run(default.id.clone()))
    }

    /// Refuses settings that cannot tell how a workspace is to be prepared.
    pub fn refuse_if_broken(&self) -> Result<()> {
        self.refuse_errors_in(|layer| !layer.format().is_fallback)?;
        self.script(&ScriptKey::Setup).map(drop)
    }

    fn refuse_errors_in(&self, matters: impl Fn(Layer) -> bool) -> Result<()> {
        let stops = |d: &&Diagnostic| {
            d.severity == Severity::Error
                && !self.mistakes.values().any(|it| *it == d.message)
                && matters(Layer::named(&d.file))
        };
        let Some(broken) = self.settings.diagnostics.iter().find(stops) else { return Ok(()) };
        let hint = match &broken.path {
            Some(path) => format!("Fix {}, then try again.", path.display()),
            None => format!("Fix {} and commit it, then try again.", broken.file),
        };
        Err(Error::new(ErrorKind::Settings, format!("{broken}."), hint))
    }

    /// Other tools' values are literal; Workbay's own may use variables.
    pub fn expands(variable: &Variable) -> bool {
        Layer::named(&variable.origin.source).is_workbays_own()
    }

    /// Whether the user wrote it outside any repository.
    pub fn is_users_own(origin: &Origin) -> bool {
        origin.is_override() || origin.source == USER_FILE
    }

    /// Whether it is for this machine alone, and so must not be copied into a shared file.
    pub fn is_personal(origin: &Origin) -> bool {
        Self::is_users_own(origin) || Layer::named(&origin.source).is_personal()
    }

    pub fn entry(&self, script: &ScriptKey) -> Option<&Entry> {
        self.settings.entries.iter().find(|entry| entry.script.as_ref() == Some(script))
    }

    /// Whether run scripts written into Workbay's own file would take the place of these.
    pub fn has_fallback_run_scripts(&self) -> bool {
        self.settings
            .run
            .iter()
            .any(|run| Layer::named(&run.script.origin.source).format().is_fallback)
    }
}
