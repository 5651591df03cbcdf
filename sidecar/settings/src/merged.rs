//! What the layers add up to. They are read lowest first, so merging is overwriting.

use indexmap::IndexMap;
use workbay_protocol::{Origin, RunMode};

use crate::layer::Layer;

#[derive(Clone, Debug)]
pub(crate) struct Set<T> {
    pub value: T,
    pub layer: Layer,
    pub line: u32,
}

impl<T> Set<T> {
    pub fn origin(&self) -> Origin {
        self.layer.origin(self.line)
    }

    pub fn with<U>(self, value: U) -> Set<U> {
        Set { value, layer: self.layer, line: self.line }
    }
}

pub(crate) type Field<T> = Option<Set<T>>;

/// Leaves the lower layer's value alone when this layer has none.
pub(crate) fn overwrite<T>(field: &mut Field<T>, new: Field<T>) {
    if new.is_some() {
        *field = new;
    }
}

#[derive(Debug, Default)]
pub(crate) struct Merged {
    pub setup: ScriptFields,
    pub archive: ScriptFields,
    pub check: ScriptFields,
    pub run: IndexMap<String, RunFields>,
    pub run_mode: Field<RunMode>,
    pub variables: IndexMap<String, Set<Option<String>>>,
    pub ports: IndexMap<String, u16>,
    pub include_globs: Field<String>,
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
    pub available: Field<bool>,
    pub ready_timeout: Field<u32>,
    pub stop_timeout: Field<u32>,
    pub rank: Option<Rank>,
}

/// A run script's place in menus: the highest shared file that names it decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    pub personal: bool,
    pub layer: Layer,
    pub position: usize,
}
