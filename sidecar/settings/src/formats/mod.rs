//! One adapter for each tool's files, into the one model.

pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod conductor;
pub(crate) mod cursor;
pub(crate) mod hoplite;
pub(crate) mod paseo;
pub(crate) mod superset;

use crate::{
    merged::{Kind, Merged},
    reader::Reader,
};

/// The id of a run script that its format gives none.
pub(crate) const SINGLE_RUN_ID: &str = "default";

pub(crate) struct Format {
    pub read: fn(&mut Reader<'_>, &mut Merged),
    /// It is used only for the kinds of script that no higher file has a command for.
    pub is_fallback: bool,
    pub supplies: &'static [Kind],
    /// The tool copies no `.env` into a worktree, and its setup scripts count on that.
    pub copies_its_own_files: bool,
    /// The tool's variables, each with Workbay's of the same value.
    pub variables: &'static [(&'static str, &'static str)],
    /// Dotted keys, where `*` is any name, with what each means. One that means nothing to Workbay
    /// has no text. `None` stands for the keys of the schema.
    pub keys: Option<&'static [(&'static str, &'static str)]>,
}
