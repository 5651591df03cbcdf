//! Windows has no login shell: every program starts with the user's variables.

use std::path::PathBuf;

use super::Manner;
use crate::{Environment, script_shell};

pub(super) fn shell(inherited: &Environment) -> Result<PathBuf, String> {
    script_shell(inherited).map_err(|error| error.message)
}

pub(super) async fn capture(
    inherited: &Environment,
    _: Manner,
) -> (Result<Environment, String>, String) {
    (Ok(inherited.clone()), String::new())
}
