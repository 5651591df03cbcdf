//! The language toolchains that a checkout asks for, and getting them through mise.
//!
//! Only [`provision`] runs anything, and it is a process of its own.

mod mise;
mod mise_files;
mod needs;
pub mod provision;
mod readers;
mod table;
#[cfg(test)]
mod tests;
mod version;

pub use mise::find as find_mise;
pub use needs::{Need, Needs};
pub use provision::{Provided, Request};
