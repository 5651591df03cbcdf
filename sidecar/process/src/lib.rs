//! Shells, the login environment, terminals, process trees and output. Knows no workspace.

mod child;
pub mod keeper;
mod listening;
pub mod login;
mod output;
mod own_program;
mod shell;
mod tree;

pub use child::{Ending, Process};
pub use keeper::Job;
pub use listening::PortFinder;
pub use output::{Console, LogFile, Viewer};
pub use own_program::{close_inherited_files, helper_command};
pub use shell::script_shell;

pub type Environment = std::collections::BTreeMap<String, String>;
