//! What clients and the sidecar say to each other. Depends on no other Workbay crate.

mod agent;
mod doctor;
mod error;
mod host;
mod machine;
pub mod methods;
mod run;
mod secret;
mod settings;
mod standby;
mod suggestion;
mod trust;
#[cfg(test)]
mod typescript;
mod workspace;

pub use agent::{Agent, McpServer};
pub use doctor::{Diagnosis, Finding};
pub use error::{Error, ErrorKind, IoContext, Result};
pub use host::{Host, HostGreeting, Hosting};
pub use machine::{CommandLine, Inventory};
pub use run::{
    Exit, ExitReason, PortHolder, Run, RunStatus, ScriptKey, SparedProcess, TerminalSize, Usage,
};
pub use secret::{Organisation, Secret, SecretKey, SecretScope, SecretTarget};
pub use settings::{
    Diagnostic, Entry, EntryGroup, EntryState, Origin, Position, Preview, Ready, RunMode,
    RunScript, Script, Settings, Severity, Shadowed, Variable,
};
pub use standby::{Standby, StandbyMode};
pub use suggestion::{Suggestion, SuggestionKind, Suggestions};
pub use trust::{Caller, Difference, Review, ReviewItem};
pub use workspace::{
    Activity, Additions, ArchivedMerged, Changes, Choice, Imported, Loss, Place, Repository,
    ScriptSummary, State, Workspace, WorkspaceKind, WorkspaceState,
};

/// Raised whenever a client and a sidecar of different numbers would misread each other.
pub const PROTOCOL: u32 = 5;
