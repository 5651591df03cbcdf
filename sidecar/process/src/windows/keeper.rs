//! Enters the script's job, then starts its shell. portable-pty cannot start a process inside a job,
//! and a shell that was added afterwards might have started others by then.

use std::{env, io, path::PathBuf, process::Command};

use workbay_system::{JobObject, programs};

pub(super) const JOB: &str = "WORKBAY_KEEPER_JOB";
pub(super) const SHELL: &str = "WORKBAY_KEEPER_SHELL";

pub fn keep() -> io::Result<()> {
    let named = |name| env::var(name).map_err(io::Error::other);
    JobObject::new(Some(&named(JOB)?))?.join()?;
    let shell = PathBuf::from(named(SHELL)?);
    let mut command = Command::new(&shell);
    command.args(super::shell::arguments(&shell)).env_remove(JOB).env_remove(SHELL);
    let error = programs::become_program(&mut command);
    eprintln!("workbay: could not start {}: {error}", shell.display());
    Err(error)
}
