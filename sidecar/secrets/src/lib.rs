//! Secrets at rest: files that age has encrypted, and the user's key to them.

mod key;
mod vault;

pub use key::{Key, write_privately};
pub use vault::{Stored, Vault};
