//! Finds or starts the sidecar and talks to it. Every front end goes through this crate.

mod connection;
mod home;
mod relay;
mod start;

pub use connection::{Client, Events};
pub use home::Home;
pub use relay::relay;
pub use start::{caller, connect, connect_as, connect_at, connect_if_running, greeting_of, stop};
