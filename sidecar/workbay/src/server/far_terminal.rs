//! A terminal of a workspace on a host, carried over a connection of its own.

use std::time::Duration;

use tokio::sync::mpsc;
use workbay_client::{Client, Events};
use workbay_engine::Engine;
use workbay_protocol::{
    Caller, ErrorKind,
    methods::{self, Event, Input, View},
};

const BETWEEN_ATTEMPTS: Duration = Duration::from_secs(2);

pub(super) struct FarTerminal {
    pub engine: Engine,
    pub caller: Caller,
    pub host: String,
    pub call: methods::Attach,
}

impl FarTerminal {
    /// One that stays outlasts a lost connection.
    pub async fn stream<F: Future<Output = ()>>(
        mut self,
        (mut client, mut events): (Client, Events),
        mut inputs: mpsc::UnboundedReceiver<Input>,
        send: impl Fn(Event) -> F,
    ) {
        loop {
            let event = tokio::select! {
                event = events.recv() => event,
                Some(input) = inputs.recv() => {
                    if let (Input::Resize { size: new }, View::Terminal { size, .. }) = (&input, &mut self.call.view) {
                        *size = *new;
                    }
                    _ = client.input(input).await;
                    continue;
                }
            };
            match event {
                Some(Event::Detached) => break,
                Some(event) => send(event).await,
                None => {
                    let line = format!(
                        "workbay: {} is disconnected. The script goes on there.",
                        self.host
                    );
                    send(Event::Output { text: format!("\r\n{line}\r\n") }).await;
                    let Some(again) = self.attach_again().await else { break };
                    (client, events) = again;
                    // What was typed meanwhile was typed blind.
                    while inputs.try_recv().is_ok() {}
                    send(Event::Output { text: "\x1b[H\x1b[2J\x1b[3J".to_owned() }).await;
                }
            }
        }
        send(Event::Detached).await;
    }

    async fn attach_again(&self) -> Option<(Client, Events)> {
        let View::Terminal { stay: true, .. } = self.call.view else { return None };
        loop {
            match self.engine.attach_on_host(self.caller, self.call.clone()).await {
                Err(error) if error.kind == ErrorKind::Disconnected => {
                    tokio::time::sleep(BETWEEN_ATTEMPTS).await
                }
                attached => return attached.ok(),
            }
        }
    }
}
