//! Listening ports, asking a server whether it is well, and the proxy. Knows no workspace.

mod health;
mod page;
mod ports;
mod proxy;

pub use health::is_healthy;
pub use page::Page;
pub use ports::{Listening, answering, is_free, listening};
pub use proxy::{Destination, Proxy, Routes};
