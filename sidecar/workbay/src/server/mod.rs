//! The sidecar: one process for each home, which owns the engine and serves any number of clients.

mod connection;
mod far_terminal;
mod language;
mod logging;
mod routes;

use std::{
    collections::HashMap,
    fs::{self, File},
    io::Write,
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use tokio::sync::{Notify, watch};
use workbay_client::Home;
use workbay_engine::Engine;
use workbay_protocol::{
    IoContext, Result,
    methods::{Greeting, Viewed},
};

use workbay_system::{daemon, signals::Terminated, socket::Listener};

const PATIENCE_WITH_GIT: Duration = Duration::from_secs(10);

struct Sidecar {
    engine: Engine,
    home: Home,
    greeting: Greeting,
    clients: watch::Sender<u32>,
    /// By process id.
    tabs: watch::Sender<HashMap<u32, Viewed>>,
    exit: Notify,
}

/// Tells the client that started it of a failure on standard output, or ends a line there when ready.
pub fn main() -> ExitCode {
    daemon::detach();
    let target = std::env::var("WORKBAY_TARGET").ok();
    // SAFETY: no thread has been started yet.
    unsafe { workbay_process::login::forget_the_client() };
    let Err(error) = run(target) else { return ExitCode::SUCCESS };
    tracing::error!(%error, "the sidecar cannot run");
    _ = serde_json::to_writer(std::io::stdout(), &error);
    ExitCode::FAILURE
}

fn run(target: Option<String>) -> Result<()> {
    let home = Home::locate()?;
    let path = home.lock();
    let mut lock = File::options()
        .create(true)
        .write(true)
        .truncate(false)
        .open(&path)
        .context("open", &path)?;
    match lock.try_lock() {
        Err(fs::TryLockError::WouldBlock) => return Ok(()),
        locked => locked.context("lock", &path)?,
    }
    _ = lock.set_len(0).and_then(|()| writeln!(lock, "{}", std::process::id()));
    logging::start(&home);

    let runtime = tokio::runtime::Runtime::new().context("start threads in", &home.dir)?;
    let served = runtime.block_on(serve(home, target));
    runtime.shutdown_timeout(Duration::from_secs(1));
    served
}

async fn serve(home: Home, target: Option<String>) -> Result<()> {
    let mut listener = Listener::bind(&home.dir).context("listen in", &home.dir)?;
    let mut terminated = Terminated::listen().context("handle signals in", &home.dir)?;
    let engine = Engine::open(home.dir.clone(), home.workspaces.clone(), target.as_deref()).await?;
    let greeting = workbay_client::greeting_of(&std::env::current_exe().unwrap_or_default());
    tracing::info!(pid = std::process::id(), version = greeting.version, "ready");
    _ = writeln!(std::io::stdout());

    let (clients, exit) = (watch::Sender::new(0), Notify::new());
    let sidecar =
        Arc::new(Sidecar { engine, home, greeting, clients, tabs: Default::default(), exit });
    tokio::select! {
        () = sidecar.accept(&mut listener) => {}
        () = sidecar.until_long_idle() => {}
        () = sidecar.give_back_memory() => {}
        () = sidecar.exit.notified() => {}
        () = terminated.next() => {}
    }
    drop(listener);
    if tokio::time::timeout(PATIENCE_WITH_GIT, sidecar.engine.shut_down()).await.is_err() {
        // A git hook may hang.
        daemon::end_own_programs();
        sidecar.engine.shut_down().await;
    }
    tracing::info!("stopped");
    Ok(())
}

impl Sidecar {
    async fn accept(self: &Arc<Self>, listener: &mut Listener) {
        loop {
            match listener.accept().await {
                Ok((stream, pid)) => {
                    self.clients.send_modify(|count| *count += 1);
                    let sidecar = Arc::clone(self);
                    tokio::spawn(async move {
                        _ = tokio::spawn(connection::serve(Arc::clone(&sidecar), stream, pid))
                            .await;
                        sidecar.clients.send_modify(|count| *count -= 1);
                    });
                }

                Err(error) => {
                    tracing::warn!(%error, "could not accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    async fn give_back_memory(&self) {
        loop {
            self.engine.until_a_lull().await;
            daemon::give_back_memory();
        }
    }

    async fn until_long_idle(&self) {
        let mut clients = self.clients.subscribe();
        loop {
            _ = clients.wait_for(|count| *count == 0).await;
            let unused = async {
                self.engine.until_idle().await;
                let seconds = self.engine.user_settings().unwrap_or_default().idle_exit_seconds;
                tokio::time::sleep(Duration::from_secs(seconds.max(1))).await;
            };
            tokio::select! {
                () = unused => if self.engine.is_idle() && !self.engine.has_runs_on_hosts() { return },
                _ = clients.changed() => {}
            }
        }
    }
}
