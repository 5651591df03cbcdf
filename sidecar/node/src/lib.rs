//! The Rust client, for the extension. It lives in the extension host, so it keeps no state of
//! its own. A failure is thrown as an `Error` whose message is the protocol's error as JSON.

use std::path::Path;

use napi_derive::napi;
use serde_json::Value;
use tokio::sync::Mutex;
use workbay_client::{Client, Events, Home};

#[napi]
pub struct Connection {
    client: Client,
    events: Mutex<Events>,
}

fn thrown(error: workbay_protocol::Error) -> napi::Error {
    napi::Error::from_reason(serde_json::to_string(&error).unwrap_or_default())
}

/// Connects to the sidecar, starting `program` as one if need be.
#[napi]
pub async fn connect(program: String) -> napi::Result<Connection> {
    let home = Home::locate().map_err(thrown)?;
    let (client, events) =
        workbay_client::connect(&home, Path::new(&program)).await.map_err(thrown)?;
    Ok(Connection { client, events: Mutex::new(events) })
}

#[napi]
impl Connection {
    #[napi]
    pub async fn call(&self, method: String, params: Value) -> napi::Result<Value> {
        self.client.call_by_name(&method, params).await.map_err(thrown)
    }

    /// `null` once the connection has ended.
    #[napi]
    pub async fn next_event(&self) -> napi::Result<Value> {
        Ok(serde_json::to_value(self.events.lock().await.recv().await)?)
    }

    #[napi]
    pub async fn close(&self) {
        self.client.close().await;
    }
}
