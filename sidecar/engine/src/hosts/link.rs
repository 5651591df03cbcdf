//! Keeps one host connected: its sidecar's socket and its proxy are forwarded to this machine.

use std::{
    collections::HashMap,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, BufReader},
    sync::Notify,
};
use workbay_client::{Client, Events};
use workbay_protocol::{
    Caller, Error, Hosting, IoContext, Result,
    methods::{self, Event},
};

use super::ssh::Ssh;
use crate::Engine;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_secs(60);

/// One host's standing.
#[derive(Default)]
pub(crate) struct Link {
    pub open: Option<Arc<Open>>,
    pub problem: Option<Error>,
    /// How many attempts to connect have ended.
    attempts: u64,
    wake: Arc<Notify>,
    /// Dropping it ends `ssh`.
    task: tokio::task::JoinSet<()>,
}

pub(crate) struct Open {
    pub(super) client: Client,
    pub(super) ssh: Ssh,
    socket: PathBuf,
    /// The host's proxy as it is reached from here, and the port that it has there.
    pub proxy: Option<(SocketAddr, u16)>,
    /// By repository id, what the host has been told, and where its copy is.
    pub(super) told: tokio::sync::Mutex<HashMap<String, (Hosting, PathBuf)>>,
    /// A call that nobody waits for any more is still unanswered.
    pub(super) is_slow: AtomicBool,
}

impl Open {
    /// A connection of its own.
    pub(super) async fn connect(&self, caller: Caller) -> Result<(Client, Events)> {
        workbay_client::connect_at(&self.socket, caller).await.map_err(|_| self.ssh.failure(""))
    }
}

impl Engine {
    pub(super) async fn ssh(&self, name: &str, destination: &str) -> Ssh {
        Ssh {
            name: name.to_owned(),
            destination: destination.to_owned(),
            env: self.login.get().await.env,
        }
    }

    pub(super) fn keep_connected(&self, name: &str) {
        let mut model = self.model();
        if model.shutting_down {
            return;
        }
        let link = model.links.entry(name.to_owned()).or_default();
        match link.task.is_empty() {
            true => _ = link.task.spawn(self.clone().stay(name.to_owned(), Arc::clone(&link.wake))),
            false => link.wake.notify_waiters(),
        }
    }

    /// If it is not connected, waits for one attempt.
    pub(super) async fn reach(&self, name: &str) -> Result<Arc<Open>> {
        self.host_called(name)?;
        let before = self.model().links.get(name).map_or(0, |link| link.attempts);
        self.keep_connected(name);
        self.until(|model| match model.links.get(name) {
            Some(Link { open: Some(open), .. }) => Some(Ok(Arc::clone(open))),
            Some(link) => link.problem.clone().filter(|_| link.attempts > before).map(Err),
            None => Some(Err(Client::lost())),
        })
        .await
    }

    async fn stay(self, name: String, wake: Arc<Notify>) {
        let mut pause = FIRST_PAUSE;
        loop {
            let problem = self.follow(&name).await;
            let was_open = self.update(|model| {
                let link = model.links.get_mut(&name)?;
                let open = link.open.take();
                // A link that has dropped says nothing yet of the next attempt.
                (link.attempts, link.problem) =
                    (link.attempts + u64::from(open.is_none()), Some(problem));
                open
            });
            pause = if was_open.is_some() { FIRST_PAUSE } else { (pause * 2).min(LONGEST_PAUSE) };
            _ = tokio::time::timeout(pause, wake.notified()).await;
        }
    }

    /// Returns when the connection has ended, or could not be made.
    async fn follow(&self, name: &str) -> Error {
        let follow = async {
            let ssh = self.ssh(name, &self.host_called(name)?.destination).await;
            let greeting = ssh.greet(&self.layout.program()?, false).await?;
            // Not under the home, whose path may be too long for a socket.
            let folder = tempfile::Builder::new()
                .prefix("workbay-")
                .tempdir_in("/tmp")
                .context("write in", "/tmp".as_ref())?;
            crate::files::set_mode(folder.path(), 0o700).context("protect", folder.path())?;
            let socket = folder.path().join("host.sock");
            let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr());
            let proxy = free.ok().zip(greeting.proxy_port);
            let mut forwards = vec![format!("{}:{}", socket.display(), greeting.socket.display())];
            forwards.extend(proxy.map(|(here, there)| format!("{here}:127.0.0.1:{there}")));

            let mut child =
                ssh.forwarding(&forwards).spawn().map_err(|it| ssh.failure(&it.to_string()))?;
            let (_input, output, errors) =
                (child.stdin.take(), child.stdout.take(), child.stderr.take());
            let (output, errors) = output.zip(errors).ok_or_else(|| ssh.failure(""))?;
            let (mut output, mut errors) =
                (BufReader::new(output).lines(), BufReader::new(errors).lines());
            let last_words = async {
                let mut last = String::new();
                while let Ok(Some(line)) = errors.next_line().await {
                    last = line;
                }
                last
            };
            let connected = async {
                while output.next_line().await.ok()?? != "workbay-ready" {}
                let (client, events) =
                    workbay_client::connect_at(&socket, Caller::default()).await.ok()?;
                client.call(methods::Subscribe { folders: Vec::new() }).await.ok()?;
                Some((client, events))
            };
            let mut last_words = std::pin::pin!(last_words);
            let (client, mut events) = tokio::select! {
                Ok(Some(connected)) = tokio::time::timeout(PATIENCE, connected) => connected,
                said = &mut last_words => return Err(ssh.failure(&said)),
                () = tokio::time::sleep(Duration::from_secs(15)) => return Err(ssh.failure("it does not forward a socket, which its sshd may forbid")),
            };
            let open = Arc::new(Open {
                client,
                ssh,
                socket,
                proxy,
                told: Default::default(),
                is_slow: false.into(),
            });
            let mirror = async {
                while let Some(event) = events.recv().await {
                    let Event::State { state } = event else { continue };
                    self.mirror(name, &open, state.repositories);
                    let was_closed = self.update(|model| {
                        let link = model.links.get_mut(name)?;
                        link.problem = None;
                        Some(link.open.replace(Arc::clone(&open)).is_none())
                    });
                    if was_closed == Some(true) {
                        self.inform_hosts();
                    }
                }
            };
            let said = tokio::select! { () = mirror => String::new(), said = last_words => said };
            open.client.close().await;
            Result::<std::convert::Infallible>::Err(open.ssh.failure(&said))
        };
        let Err(problem) = follow.await;
        problem
    }
}
