//! Settings files in, one resolved model out, each value with its origin. Runs nothing.

mod document;
pub mod editing;
mod entries;
mod files;
mod formats;
mod keys;
mod layer;
mod macos;
mod merged;
mod order;
mod overrides;
mod reader;
mod resolve;
mod resolved;
mod schema;
mod servers;
pub mod shell;
#[cfg(test)]
mod tests;
mod text;
mod user;
mod variable_files;

pub use document::parse_json;
pub use files::{
    DEFAULT_INCLUDE_GLOBS, File, Files, Folder, INCLUDE_FILE, MAX_FILE_BYTES, Source, in_home,
};
pub use formats::conductor::SCRIPT_KEYS;
pub use layer::{Machine, OWN_FILE, Target, USER_FILE, file_names};
pub use overrides::Overrides;
pub use reader::{IN_ROOT, TWINS};
pub use resolve::resolve;
pub use resolved::{PORTS_PER_WORKSPACE, Resolved, STOP_TIMEOUT};
pub use schema::json_schema;
pub use servers::Server;
pub use user::UserSettings;
pub use variable_files::{VariableFiles, dotenv_values};
