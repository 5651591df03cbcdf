//! A run's output: a bounded log, a terminal model, and viewers that never slow the script.

mod censor;
mod console;
mod log;
mod plain;
mod screen;
mod viewer;

pub use censor::SHORTEST_SECRET;
pub use console::Console;
pub(crate) use console::pty_size;
pub use log::LogFile;
pub use viewer::Viewer;
