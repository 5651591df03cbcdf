//! Scripts on Windows: a Job Object, which ends with the sidecar, and ConPTY.

mod child;
mod keeper;
mod line;
mod shell;

pub use child::{Process, Tree};
pub use keeper::keep;
pub use shell::{program_command, script_shell};

/// There are none: a job ends with the last handle to it.
pub fn stop_survivors(_: &crate::Territory, _: &[crate::Identity]) {}
