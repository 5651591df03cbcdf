//! One client's JSON-RPC session. Its own methods are those that stream, or concern the sidecar itself.

use std::{
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

use tokio::{
    sync::mpsc,
    task::{JoinSet, block_in_place},
};
use tower_lsp_server::{Client, LspService, Server, ls_types::notification::Notification};
use workbay_engine::Attachment;
use workbay_protocol::{
    Caller, Result,
    methods::{self, Event, Input, View},
};

use super::{Sidecar, far_terminal::FarTerminal, language::Documents, routes};

/// tower-lsp's default of four would let a few waits block a Stop.
const CALLS_AT_ONCE: usize = 1024;
/// An editor that is opened again starts its old tabs anew, and asks about them at once.
const TAB_START: Duration = Duration::from_secs(2);
const TIME_TO_ANSWER: Duration = Duration::from_millis(250);
/// Lets a burst of changes reach a window as one.
const STATE_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub(super) struct Connection(pub Arc<Session>);

pub(super) struct Session {
    pub sidecar: Arc<Sidecar>,
    pub client: Client,
    pub caller: OnceLock<Caller>,
    pub documents: Documents,
    pid: u32,
    streams: Mutex<Streams>,
}

impl Drop for Session {
    fn drop(&mut self) {
        self.sidecar.tabs.send_if_modified(|tabs| tabs.remove(&self.pid).is_some());
        self.sidecar.engine.forget_window(self.pid);
    }
}

/// Dropping a set of tasks ends them.
#[derive(Default)]
struct Streams {
    state: JoinSet<()>,
    output: JoinSet<()>,
    attachment: Option<Arc<Attachment>>,
    far_input: Option<mpsc::UnboundedSender<Input>>,
}

enum EventNotification {}

impl Notification for EventNotification {
    type Params = Event;
    const METHOD: &'static str = Event::NAME;
}

pub(super) async fn serve(sidecar: Arc<Sidecar>, stream: workbay_system::Stream, pid: u32) {
    let builder = LspService::build(|client| {
        let (caller, documents, streams) = Default::default();
        Connection(Arc::new(Session { sidecar, client, pid, caller, documents, streams }))
    });
    let (service, socket) = routes::added_to(builder).finish();

    // tower-lsp would wait for running calls after the client has gone, so the end of input is
    // watched for here.
    let (mut reader, writer) = tokio::io::split(stream);
    let (mut relay, relayed) = tokio::io::duplex(64 << 10);
    let server = Server::new(relayed, writer, socket).concurrency_level(CALLS_AT_ONCE);
    tokio::select! {
        () = server.serve(service) => {}
        _ = tokio::io::copy(&mut reader, &mut relay) => {}
    }
}

impl Connection {
    pub fn caller(&self) -> Caller {
        Caller { pid: Some(self.0.pid), ..self.0.caller.get().copied().unwrap_or_default() }
    }

    fn streams(&self) -> MutexGuard<'_, Streams> {
        self.0.streams.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn subscribe(self, call: methods::Subscribe) -> Result<()> {
        let mut subscription =
            block_in_place(|| self.0.sidecar.engine.subscribe(self.caller(), call));
        let (client, mut tasks) = (self.0.client.clone(), JoinSet::new());
        tasks.spawn(async move {
            loop {
                let state = subscription.next().await.into();
                client.send_notification::<EventNotification>(Event::State { state }).await;
                tokio::time::sleep(STATE_INTERVAL).await;
            }
        });
        self.streams().state = tasks;
        Ok(())
    }

    async fn attach_on_host(self, host: String, call: methods::Attach) -> Result<()> {
        let (engine, caller, client) =
            (self.0.sidecar.engine.clone(), self.caller(), self.0.client.clone());
        let attached = engine.attach_on_host(caller, call.clone()).await?;
        if let (View::Terminal { stay: true, .. }, Some(workspace), Some(script)) =
            (call.view, call.place.workspace.clone(), call.script.clone())
        {
            self.0.sidecar.tabs.send_modify(|tabs| {
                _ = tabs.insert(self.0.pid, methods::Viewed { workspace, script })
            });
        }
        let ((far_input, inputs), mut streams) = (mpsc::unbounded_channel(), self.streams());
        (streams.output, streams.attachment, streams.far_input) =
            (JoinSet::new(), None, Some(far_input));
        streams.output.spawn(async move {
            let send = |event| client.send_notification::<EventNotification>(event);
            FarTerminal { engine, caller, host, call }.stream(attached, inputs, send).await;
        });
        Ok(())
    }

    pub async fn attach(self, call: methods::Attach) -> Result<()> {
        if let Some(host) = self.0.sidecar.engine.host_of(&call.place) {
            return self.attach_on_host(host, call).await;
        }
        let attachment = Arc::new(self.0.sidecar.engine.attach(self.caller(), call)?);
        self.0
            .sidecar
            .tabs
            .send_modify(|tabs| tabs.extend(attachment.as_tab().map(|tab| (self.0.pid, tab))));
        let (client, mut streams) = (self.0.client.clone(), self.streams());
        (streams.output, streams.attachment) = (JoinSet::new(), Some(Arc::clone(&attachment)));
        streams.output.spawn(async move {
            attachment.stream(|event| client.send_notification::<EventNotification>(event)).await;
        });
        Ok(())
    }

    pub async fn find_viewer(self, call: methods::FindViewer) -> Result<Option<methods::Viewed>> {
        let mut tabs = self.0.sidecar.tabs.subscribe();
        _ = tokio::time::timeout(TAB_START, tabs.wait_for(|tabs| tabs.contains_key(&call.pid)))
            .await;
        Ok(tabs.borrow().get(&call.pid).cloned())
    }

    /// Acts before it returns its future, which keeps keystrokes in order.
    pub fn input(&self, input: Input) -> std::future::Ready<()> {
        let streams = self.streams();
        streams.attachment.iter().for_each(|attachment| attachment.input(input.clone()));
        streams.far_input.iter().for_each(|far| _ = far.send(input.clone()));
        std::future::ready(())
    }

    pub async fn status(self, _: methods::SidecarStatus) -> Result<methods::Sidecar> {
        let sidecar = &self.0.sidecar;
        Ok(methods::Sidecar {
            pid: std::process::id(),
            version: sidecar.greeting.version.clone(),
            home: sidecar.home.dir.clone(),
            clients: *sidecar.clients.borrow(),
            runs: sidecar.engine.live_runs() as u32,
            proxy_port: sidecar.engine.proxy_port(),
        })
    }

    pub async fn uninstall(self, call: methods::Uninstall) -> Result<()> {
        self.0.sidecar.engine.clone().uninstall(self.caller(), call).await?;
        tokio::spawn(async move {
            tokio::time::sleep(TIME_TO_ANSWER).await;
            self.0.sidecar.exit.notify_one();
        });
        Ok(())
    }

    /// The sidecar may exit before the answer is sent; a client takes the end of the connection as yes.
    pub async fn stop(self, call: methods::SidecarStop) -> Result<bool> {
        let sidecar = &self.0.sidecar;
        // A tab with no run to show is no reason to stay.
        let others =
            (*sidecar.clients.borrow() as usize).saturating_sub(1 + sidecar.tabs.borrow().len());
        let stops = !call.only_if_idle || (sidecar.engine.is_idle() && others == 0);
        if stops {
            sidecar.exit.notify_one();
        }
        Ok(stops)
    }
}
