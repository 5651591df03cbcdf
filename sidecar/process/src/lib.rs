//! Shells, the login environment, terminals, process trees and output. Knows no workspace.

mod job;
mod listening;
pub mod login;
mod output;
mod own_program;
#[cfg(unix)]
mod unix;
mod usage;
#[cfg(windows)]
mod windows;

pub use job::{Ending, Identity, Job, KEEPER_ARGUMENT, Territory};
pub use listening::PortFinder;
pub use output::{Console, LogFile, SHORTEST_SECRET, Viewer};
pub use own_program::{helper_command, hold_own_program, lasting_program};
#[cfg(unix)]
use unix as platform;
pub use usage::{Usage, identify, inside, measure};
#[cfg(windows)]
use windows as platform;

pub use self::platform::{Process, Tree, keep, program_command, script_shell, stop_survivors};

pub type Environment = std::collections::BTreeMap<String, String>;
