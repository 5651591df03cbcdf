//! The Rust client, for the extension. It lives in the extension host, so it keeps no state of
//! its own. A failure is thrown as an `Error` whose message is the protocol's error as JSON.
//! Values cross as JSON text, which Node parses faster than objects are built one field at a time.

use std::path::Path;

use napi_derive::napi;
use tokio::sync::Mutex;
use workbay_client::{Client, Events, Home};

#[napi]
pub struct Connection {
    client: Client,
    events: Mutex<Events>,
    home: Home,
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
    Ok(Connection { client, events: Mutex::new(events), home })
}

#[napi]
pub async fn stop_sidecar() -> napi::Result<bool> {
    workbay_client::stop(&Home::locate().map_err(thrown)?).await.map_err(thrown)
}

#[napi]
impl Connection {
    #[napi]
    pub async fn call(&self, method: String, params: String) -> napi::Result<String> {
        let answer = self.client.call_by_name(&method, serde_json::from_str(&params)?).await;
        Ok(answer.map_err(thrown)?.to_string())
    }

    /// `null` once the connection has ended.
    #[napi]
    pub async fn next_event(&self) -> napi::Result<String> {
        Ok(serde_json::to_string(&self.events.lock().await.recv().await)?)
    }

    /// Connecting again would bring back what the user has removed.
    #[napi]
    pub fn is_uninstalled(&self) -> bool {
        !self.home.lock().exists()
    }

    #[napi]
    pub async fn close(&self) {
        self.client.close().await;
    }
}
