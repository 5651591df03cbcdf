//! What one layer says, and what several add up to.

use indexmap::IndexMap;
use workbay_protocol::{Origin, Preview, RunMode};

use crate::{Server, layer::Layer, text::Span};

#[derive(Clone, Debug)]
pub(crate) struct Set<T> {
    pub value: T,
    pub layer: Layer,
    pub line: u32,
    pub span: Span,
    /// What the next lower layer has for the same field.
    pub shadows: Option<Box<Set<T>>>,
}

impl<T> Set<T> {
    pub fn origin(&self) -> Origin {
        self.layer.origin(self.line)
    }

    pub fn with<U>(&self, value: U) -> Set<U> {
        Set { value, layer: self.layer, line: self.line, span: self.span.clone(), shadows: None }
    }

    pub fn shadowed(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(self.shadows.as_deref(), |set| set.shadows.as_deref())
    }

    fn over(self, lower: Field<T>) -> Self {
        Self { shadows: lower.map(Box::new), ..self }
    }
}

pub(crate) type Field<T> = Option<Set<T>>;

/// Within one layer: a later value takes the place of an earlier one.
pub(crate) fn overwrite<T>(field: &mut Field<T>, new: Field<T>) {
    if new.is_some() {
        *field = new;
    }
}

pub(crate) fn is(flag: &Field<bool>, value: bool) -> bool {
    flag.as_ref().is_some_and(|set| set.value == value)
}

/// Between layers: the lower value is remembered.
fn cover<T>(field: &mut Field<T>, higher: Field<T>) {
    if let Some(higher) = higher {
        *field = Some(higher.over(field.take()));
    }
}

fn cover_each<T>(map: &mut IndexMap<String, Set<T>>, higher: IndexMap<String, Set<T>>)
where
    T: Clone,
{
    for (name, set) in higher {
        let set = set.over(map.get(&name).cloned());
        map.insert(name, set);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Setup,
    Archive,
    Check,
    Run,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Setup, Self::Archive, Self::Check, Self::Run];
}

/// A variable that is `None` is removed from the environment.
pub(crate) type Variables = IndexMap<String, Set<Option<String>>>;

#[derive(Debug, Default)]
pub(crate) struct Merged {
    pub setup: ScriptFields,
    pub archive: ScriptFields,
    pub check: ScriptFields,
    pub run: IndexMap<String, RunFields>,
    pub run_mode: Field<RunMode>,
    pub auto_run: Field<bool>,
    pub variables: Variables,
    pub variable_files: Field<Vec<String>>,
    /// `None` takes any offset that is free.
    pub ports: IndexMap<String, Set<Option<u16>>>,
    pub include_globs: Field<String>,
    pub previews: Field<Vec<Preview>>,
}

#[derive(Debug, Default)]
pub(crate) struct ScriptFields {
    pub command: Field<String>,
    pub enabled: Field<bool>,
}

#[derive(Debug, Default)]
pub(crate) struct RunFields {
    pub script: ScriptFields,
    pub args: Field<Vec<String>>,
    pub cwd: Field<String>,
    pub default: Field<bool>,
    pub hide: Field<bool>,
    pub icon: Field<String>,
    pub available: Field<bool>,
    pub depends_on: Field<Vec<String>>,
    pub ready_http: Field<String>,
    pub ready_port: Field<String>,
    pub ready_log: Field<String>,
    pub ready_timeout: Field<u32>,
    pub stop_timeout: Field<u32>,
    pub variables: Variables,
    pub server: Option<Server>,
    pub rank: Option<Rank>,
}

/// A run script's place in menus: the highest shared file that names it decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    pub personal: bool,
    pub layer: Layer,
    pub position: usize,
}

impl Merged {
    pub fn cover_with(&mut self, higher: Self) {
        self.setup.cover_with(higher.setup);
        self.archive.cover_with(higher.archive);
        self.check.cover_with(higher.check);
        for (id, run) in higher.run {
            self.run.entry(id).or_default().cover_with(run);
        }
        cover(&mut self.run_mode, higher.run_mode);
        cover(&mut self.auto_run, higher.auto_run);
        cover_each(&mut self.variables, higher.variables);
        cover(&mut self.variable_files, higher.variable_files);
        cover_each(&mut self.ports, higher.ports);
        cover(&mut self.include_globs, higher.include_globs);
        cover(&mut self.previews, higher.previews);
    }

    /// `None` for run scripts, of which there are many.
    pub fn script_mut(&mut self, kind: Kind) -> Option<&mut ScriptFields> {
        match kind {
            Kind::Setup => Some(&mut self.setup),
            Kind::Archive => Some(&mut self.archive),
            Kind::Check => Some(&mut self.check),
            Kind::Run => None,
        }
    }

    pub fn scripts(&self, kind: Kind) -> Vec<&ScriptFields> {
        match kind {
            Kind::Setup => vec![&self.setup],
            Kind::Archive => vec![&self.archive],
            Kind::Check => vec![&self.check],
            Kind::Run => {
                let here = self.run.values().filter(|run| !is(&run.available, false));
                here.map(|run| &run.script).collect()
            }
        }
    }
}

impl ScriptFields {
    fn cover_with(&mut self, higher: Self) {
        // Another tool's switch is for its own command.
        if higher.command.is_some() {
            self.enabled.take_if(|enabled| enabled.layer.format().is_fallback);
        }
        cover(&mut self.command, higher.command);
        cover(&mut self.enabled, higher.enabled);
    }

    pub fn in_effect(&self) -> Option<&Set<String>> {
        self.command.as_ref().filter(|_| !is(&self.enabled, false))
    }
}

impl RunFields {
    fn cover_with(&mut self, higher: Self) {
        self.script.cover_with(higher.script);
        cover(&mut self.args, higher.args);
        cover(&mut self.cwd, higher.cwd);
        cover(&mut self.default, higher.default);
        cover(&mut self.hide, higher.hide);
        cover(&mut self.icon, higher.icon);
        cover(&mut self.available, higher.available);
        cover(&mut self.depends_on, higher.depends_on);
        cover(&mut self.ready_http, higher.ready_http);
        cover(&mut self.ready_port, higher.ready_port);
        cover(&mut self.ready_log, higher.ready_log);
        cover(&mut self.ready_timeout, higher.ready_timeout);
        cover(&mut self.stop_timeout, higher.stop_timeout);
        cover_each(&mut self.variables, higher.variables);
        self.server = higher.server.or(self.server.take());
        if self.rank.is_none() || higher.rank.is_some_and(|rank| !rank.personal) {
            self.rank = higher.rank;
        }
    }

    pub fn in_effect(&self) -> Option<&Set<String>> {
        self.script.in_effect().filter(|_| !is(&self.available, false))
    }
}
