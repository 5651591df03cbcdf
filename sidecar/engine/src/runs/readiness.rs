//! Follows where a run listens, and says when it is ready.

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use tokio::{sync::watch, task::spawn_blocking, time::Instant};
use workbay_process::{Console, PortFinder, Tree};
use workbay_protocol::{Ready, RunMode, RunStatus};

use super::{containers::Published, drive::Driver};
use crate::ports;

const FASTEST_POLL: Duration = Duration::from_millis(20);
const SLOWEST_POLL: Duration = Duration::from_secs(2);
/// A script with several servers has opened them all by then.
const SETTLED_AFTER: Duration = Duration::from_secs(60);

/// What has to be in place before the script starts.
pub(super) struct Lookouts {
    printed: Option<std::pin::Pin<Box<dyn Future<Output = ()> + Send>>>,
    published: Option<Published>,
}

fn printed(
    console: &Console,
    pattern: &str,
) -> Option<std::pin::Pin<Box<dyn Future<Output = ()> + Send>>> {
    let pattern = regex_lite::Regex::new(pattern).ok()?;
    Some(Box::pin(console.printed(move |line| pattern.is_match(line))))
}

impl Driver {
    fn ready(&self) -> Ready {
        self.context
            .facts
            .settings
            .run_script(self.key())
            .map(|run| run.ready.clone())
            .unwrap_or_default()
    }

    fn first_port(&self) -> u16 {
        self.context.workspace.port.unwrap_or_default()
    }

    fn named_port(&self) -> Option<u16> {
        self.context.facts.settings.named_port(&self.ready().port?, self.first_port())
    }

    pub(super) fn post_lookouts(&self, command: &str) -> Lookouts {
        let published = self
            .key()
            .is_run()
            .then(|| Published::expect(command, self.named_port(), self.first_port()));
        Lookouts {
            printed: self.ready().log.and_then(|it| printed(&self.console, &it)),
            published: published.flatten(),
        }
    }

    pub(super) async fn follow_readiness(&self, tree: Tree, lookouts: Lookouts) -> Infallible {
        if self.key().is_run() {
            let addresses = watch::Sender::default();
            tokio::join!(self.follow_ports(tree, lookouts.published, &addresses), async {
                if let Some(printed) = lookouts.printed {
                    printed.await;
                }
                self.until_serving(addresses.subscribe()).await;
                self.change(|run| run.status = RunStatus::Ready);
            });
        }
        std::future::pending().await
    }

    async fn until_serving(&self, mut addresses: watch::Receiver<Vec<SocketAddr>>) {
        let (ready, named, began) = (self.ready(), self.named_port(), Instant::now());
        if ready.log.is_some() && ready.http.is_none() && named.is_none() {
            return;
        }
        let fits = |address: &SocketAddr| named.is_none_or(|port| address.port() == port);
        loop {
            let listening =
                addresses.wait_for(|all| all.iter().any(fits)).await.map(|all| all.clone());
            let Some(path) = &ready.http else { return };
            let main = self.main_of(&listening.unwrap_or_default());
            if let Some(main) = main
                && workbay_preview::is_healthy(main, path).await
            {
                return;
            }
            tokio::time::sleep((began.elapsed() / 16).clamp(FASTEST_POLL * 2, SLOWEST_POLL)).await;
        }
    }

    /// Once they have settled, it looks again only when the proxy finds the server gone.
    async fn follow_ports(
        &self,
        tree: Tree,
        published: Option<Published>,
        known: &watch::Sender<Vec<SocketAddr>>,
    ) {
        let (mut finder, mut began, published) =
            (PortFinder::new(tree.clone()), Instant::now(), published.map(Arc::new));
        loop {
            let is_found = self
                .main_of(&known.borrow())
                .is_some_and(|it| self.named_port().is_none_or(|port| port == it.port()));
            let pause =
                (began.elapsed() / if is_found { 1 } else { 16 }).clamp(FASTEST_POLL, SLOWEST_POLL);
            tokio::select! {
                () = tokio::time::sleep(pause), if !is_found || began.elapsed() < SETTLED_AFTER => {}
                () = self.look_again.notified(), if is_found => {
                    began = Instant::now();
                    tokio::time::sleep(FASTEST_POLL * 5).await;
                }
            }
            // On another thread, so that a Stop does not wait for it.
            let published = published.clone();
            let look = spawn_blocking(move || {
                let mut found = finder.find().to_vec();
                found.extend(published.iter().flat_map(|it| it.find()));
                (found, finder)
            });
            let Ok((found, back)) = look.await else { return };
            finder = back;
            if found != *known.borrow() {
                self.mark(&found, &tree);
                known.send_replace(found);
            }
        }
    }

    /// Of several, the one that the script's file names, else the one that the script was told, else
    /// one of the workspace's.
    fn main_of(&self, addresses: &[SocketAddr]) -> Option<SocketAddr> {
        let mut preferred = self.named_port().into_iter().chain(self.meant_ports());
        let on = |port| addresses.iter().find(|address| address.port() == port);
        preferred.find_map(on).or(addresses.first()).copied()
    }

    fn meant_ports(&self) -> impl Iterator<Item = u16> {
        let (resolved, first) = (&self.context.facts.settings, self.first_port());
        let server = resolved.server(self.key()).into_iter();
        server
            .flat_map(move |it| it.declared.into_iter().chain([resolved.port_of(it, first)]))
            .chain(ports::block(first))
    }

    /// While a server restarts under its watcher, the run keeps its address.
    fn mark(&self, addresses: &[SocketAddr], tree: &Tree) {
        let Some(main) = self.main_of(addresses) else {
            return self.with_owner(|owner| owner.server = None);
        };
        let mut ports: Vec<_> = addresses.iter().map(SocketAddr::port).collect();
        ports.dedup();
        let origin = format!("http://localhost:{}", main.port());
        let own =
            self.context.facts.settings.server(self.key()).and_then(|it| it.url_on(main.port()));
        let direct = own.unwrap_or_else(|| origin.clone());
        let address = self.engine.model().address(&self.context, self.key());
        let url = address
            .zip(direct.strip_prefix(&origin))
            .map_or(direct.clone(), |(address, path)| address + path);
        let warning = self.stray_warning(&ports);
        self.with_owner(|owner| owner.server = Some(main));
        self.change(|run| {
            warning
                .iter()
                .filter(|it| run.warning.as_ref() != Some(it))
                .for_each(|it| self.console.say(it));
            (run.ports, run.url, run.direct_url, run.warning) =
                (ports, Some(url), Some(direct), warning);
        });
        self.remember_processes(tree);
    }

    /// A second workspace's copy of such a run would find the port taken.
    fn stray_warning(&self, ports: &[u16]) -> Option<String> {
        let resolved = &self.context.facts.settings;
        let told =
            resolved.server(self.key()).map(|server| resolved.port_of(server, self.first_port()));
        let is_meant =
            |port: &u16| ports::block(self.first_port()).contains(port) || told == Some(*port);
        if resolved.settings.run_mode == RunMode::Nonconcurrent || ports.iter().any(is_meant) {
            return None;
        }
        let advice = self
            .port_holder("")
            .map_or("Pass it $WORKBAY_PORT".to_owned(), |holder| format!("Its {}", holder.text));
        Some(format!(
            "{} listens on {}, which is not this workspace's port. {advice}.",
            self.key(),
            ports.first()?
        ))
    }
}
