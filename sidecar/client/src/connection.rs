//! JSON-RPC with LSP framing, from the client's side.

use std::{
    collections::HashMap,
    io,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{
        UnixStream,
        unix::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::{mpsc, oneshot},
};
use workbay_protocol::{
    Error, ErrorKind, Result,
    methods::{Event, Input, Method},
};

/// Ends when the sidecar goes. While it is not read, the sidecar sends no more of anything.
pub type Events = mpsc::Receiver<Event>;

/// `None` once the connection has ended.
type Pending = Arc<Mutex<Option<HashMap<u64, oneshot::Sender<Result<Value>>>>>>;

pub struct Client {
    writer: tokio::sync::Mutex<OwnedWriteHalf>,
    pending: Pending,
    next_id: AtomicU64,
}

#[derive(Deserialize)]
struct Message {
    id: Option<u64>,
    params: Option<Event>,
    #[serde(default)]
    result: Value,
    error: Option<RpcError>,
}

#[derive(Deserialize)]
struct RpcError {
    message: String,
    #[serde(default)]
    data: Value,
}

fn lost() -> Error {
    let hint = "Try again. Its log is in the `logs` folder of ~/.workbay or WORKBAY_HOME.";
    Error::new(ErrorKind::Sidecar, "The connection to the sidecar was lost.", hint)
}

fn misunderstood(cause: impl std::fmt::Display) -> Error {
    let message = format!("The sidecar and this client do not understand each other: {cause}.");
    Error::new(ErrorKind::Sidecar, message, "Run `workbay sidecar stop`, then try again.")
}

impl Client {
    pub(crate) fn over(stream: UnixStream) -> (Self, Events) {
        let (reader, writer) = stream.into_split();
        let pending = Pending::new(Mutex::new(Some(HashMap::new())));
        let (sender, events) = mpsc::channel(1);
        tokio::spawn(dispatch(BufReader::new(reader), Arc::clone(&pending), sender));
        (Self { writer: writer.into(), pending, next_id: AtomicU64::new(1) }, events)
    }

    pub async fn call<M: Method>(&self, params: M) -> Result<M::Output> {
        let params = serde_json::to_value(params).map_err(|error| {
            Error::new(ErrorKind::Usage, format!("Cannot send that: {error}."), "Use UTF-8 paths.")
        })?;
        serde_json::from_value(self.call_by_name(M::NAME, params).await?).map_err(misunderstood)
    }

    pub async fn call_by_name(&self, method: &str, params: Value) -> Result<Value> {
        let (id, (answer, answered)) =
            (self.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        {
            let mut pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner);
            pending.as_mut().ok_or_else(lost)?.insert(id, answer);
        }
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))
            .await?;
        answered.await.map_err(|_| lost())?
    }

    pub async fn input(&self, input: Input) -> Result<()> {
        self.send(json!({ "jsonrpc": "2.0", "method": Input::NAME, "params": input })).await
    }

    pub async fn close(&self) {
        _ = self.writer.lock().await.shutdown().await;
    }

    /// For a front end whose events have ended before it expected.
    pub fn lost() -> Error {
        lost()
    }

    async fn send(&self, message: Value) -> Result<()> {
        let body = message.to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.writer.lock().await.write_all(frame.as_bytes()).await.map_err(|_| lost())
    }
}

async fn dispatch(
    mut reader: BufReader<OwnedReadHalf>,
    pending: Pending,
    events: mpsc::Sender<Event>,
) {
    let pending = || pending.lock().unwrap_or_else(PoisonError::into_inner);
    while let Ok(body) = read_frame(&mut reader).await {
        // A newer sidecar may have events that this client has no use for.
        let Ok(message) = serde_json::from_slice::<Message>(&body) else { continue };
        if let Some(event) = message.params {
            _ = events.send(event).await;
        } else if let Some(answer) = message.id.and_then(|id| pending().as_mut()?.remove(&id)) {
            _ = answer.send(match message.error {
                Some(e) => {
                    Err(serde_json::from_value(e.data).unwrap_or_else(|_| misunderstood(e.message)))
                }
                None => Ok(message.result),
            });
        }
    }
    *pending() = None;
}

async fn read_frame(reader: &mut BufReader<OwnedReadHalf>) -> io::Result<Vec<u8>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        reader.read_line(&mut line).await?;
        match line.trim_end().split_once(": ") {
            Some(("Content-Length", value)) => length = value.parse().ok(),
            Some(_) => {}
            None => break,
        }
    }
    let mut body = vec![0; length.ok_or(io::ErrorKind::UnexpectedEof)?];
    reader.read_exact(&mut body).await?;
    Ok(body)
}
