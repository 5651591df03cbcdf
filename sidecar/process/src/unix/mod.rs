//! Scripts on Linux and macOS: a keeper process, a session and signals.

mod child;
pub(crate) mod family;
mod keeper;
mod line;
mod out_of_memory;
mod shell;
mod survivors;

pub use child::Process;
pub use family::Tree;
pub use keeper::keep;
pub use shell::{program_command, script_shell};
pub use survivors::stop_survivors;
