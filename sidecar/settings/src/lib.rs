//! Settings files in, one resolved model out, each value with its origin. Runs nothing.

mod conductor;
mod document;
mod files;
mod layer;
mod merged;
mod overrides;
mod reader;
mod resolved;
#[cfg(test)]
mod tests;
mod user;

pub use files::{File, Folder, MAX_FILE_BYTES, Source, gather};
pub use layer::{FILES, Target};
pub use overrides::Overrides;
pub use resolved::{PORTS_PER_WORKSPACE, Resolved, STOP_TIMEOUT, resolve};
pub use user::UserSettings;
