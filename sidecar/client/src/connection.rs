//! JSON-RPC with LSP framing, from the client's side.

use std::{
    collections::HashMap,
    io,
    sync::atomic::{AtomicU64, Ordering},
};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{
        AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, ReadHalf, WriteHalf,
    },
    sync::{mpsc, oneshot, watch},
};
use workbay_protocol::{
    Error, ErrorKind, Result,
    methods::{Event, Input, Method},
};

use workbay_system::Stream;

/// While it is not read, the sidecar sends no more.
pub struct Events {
    queue: mpsc::UnboundedReceiver<Event>,
    inbox: Inbox,
}

type Inbox = watch::Sender<Waiting>;

#[derive(Default)]
struct Waiting {
    calls: HashMap<u64, oneshot::Sender<Result<Value>>>,
    unread_events: usize,
    has_ended: bool,
}

impl Events {
    /// `None` once the sidecar has gone.
    pub async fn recv(&mut self) -> Option<Event> {
        let event = self.queue.recv().await?;
        self.inbox.send_modify(|waiting| waiting.unread_events -= 1);
        Some(event)
    }
}

pub struct Client {
    writer: tokio::sync::Mutex<Option<WriteHalf<Stream>>>,
    inbox: Inbox,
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
    pub(crate) fn over(stream: Stream) -> (Self, Events) {
        let (reader, writer) = tokio::io::split(stream);
        let (inbox, (sender, queue)) = (Inbox::default(), mpsc::unbounded_channel());
        tokio::spawn(dispatch(BufReader::new(reader), inbox.clone(), sender));
        let events = Events { queue, inbox: inbox.clone() };
        (Self { writer: Some(writer).into(), inbox, next_id: AtomicU64::new(1) }, events)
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
        self.inbox.send_modify(|waiting| {
            waiting.calls.extend((!waiting.has_ended).then_some((id, answer)));
        });
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))
            .await?;
        answered.await.map_err(|_| lost())?
    }

    pub async fn input(&self, input: Input) -> Result<()> {
        self.send(json!({ "jsonrpc": "2.0", "method": Input::NAME, "params": input })).await
    }

    pub async fn close(&self) {
        // A named pipe has no half to shut, so both are dropped.
        self.inbox.send_modify(|waiting| waiting.has_ended = true);
        self.writer.lock().await.take();
    }

    /// For a front end whose events have ended before it expected.
    pub fn lost() -> Error {
        lost()
    }

    async fn send(&self, message: Value) -> Result<()> {
        let mut writer = self.writer.lock().await;
        writer
            .as_mut()
            .ok_or_else(lost)?
            .write_all(frame(&message).as_bytes())
            .await
            .map_err(|_| lost())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.inbox.send_modify(|waiting| waiting.has_ended = true);
    }
}

async fn dispatch(
    mut reader: BufReader<ReadHalf<Stream>>,
    inbox: Inbox,
    events: mpsc::UnboundedSender<Event>,
) {
    let mut changes = inbox.subscribe();
    loop {
        let body = tokio::select! {
            body = read_frame(&mut reader) => body,
            _ = changes.wait_for(|waiting| waiting.has_ended) => break,
        };
        let Ok(body) = body else { break };
        // A newer sidecar may have events that this client has no use for.
        let Ok(Message { id, params, result, error }) = serde_json::from_slice(&body) else {
            continue;
        };
        inbox.send_modify(|waiting| {
            if let Some(event) = params {
                waiting.unread_events += usize::from(events.send(event).is_ok());
            } else if let Some(answer) = id.and_then(|id| waiting.calls.remove(&id)) {
                let failure = |e: RpcError| {
                    serde_json::from_value(e.data).unwrap_or_else(|_| misunderstood(e.message))
                };
                _ = answer.send(error.map(failure).map_or(Ok(result), Err));
            }
        });
        // An answer may be behind any number of events, so a call in flight keeps us reading.
        _ = changes
            .wait_for(|waiting| {
                waiting.unread_events == 0 || !waiting.calls.is_empty() || waiting.has_ended
            })
            .await;
    }
    inbox.send_modify(|waiting| {
        waiting.has_ended = true;
        waiting.calls.clear();
    });
}

pub(crate) fn frame(message: &Value) -> String {
    let body = message.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

pub(crate) async fn read_frame(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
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
