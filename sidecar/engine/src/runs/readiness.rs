//! Follows where a run listens, and says when it is ready.

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use tokio::{sync::watch, task::spawn_blocking, time::Instant};
use workbay_process::{Console, PortFinder, Tree};
use workbay_protocol::{Ready, Run, RunMode, RunStatus};

use super::{containers::Published, drive::Driver};
use crate::ports;

const FASTEST_POLL: Duration = Duration::from_millis(20);
const SLOWEST_POLL: Duration = Duration::from_secs(2);
/// A script with several servers has opened them all by then.
const SETTLED_AFTER: Duration = Duration::from_secs(60);
/// How long a script that is passed a port gets to open that one, after it has opened another.
const PATIENCE_FOR_ITS_PORT: Duration = Duration::from_secs(3);
/// Those of Node, Java, debugpy and Delve.
const DEBUGGER_PORTS: [u16; 4] = [9229, 5005, 5678, 2345];

/// What has to be in place before the script starts.
pub(super) struct Lookouts {
    printed: Option<std::pin::Pin<Box<dyn Future<Output = ()> + Send>>>,
    published: Option<Published>,
    is_passed_a_port: bool,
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
        let settings = &self.context.facts.settings;
        let named = settings.settings.run.iter().filter_map(|it| it.ready.port.as_ref());
        let named: Vec<_> =
            named.filter_map(|name| settings.named_port(name, self.first_port())).collect();
        let unnamed = ports::block(self.first_port()).filter(|port| !named.contains(port));
        let published =
            self.key().is_run().then(|| Published::expect(command, self.named_port(), unnamed));
        Lookouts {
            printed: self.ready().log.and_then(|it| printed(&self.console, &it)),
            published: published.flatten(),
            is_passed_a_port: command.contains("_PORT"),
        }
    }

    pub(super) async fn follow_readiness(&self, tree: Tree, lookouts: Lookouts) -> Infallible {
        if self.key().is_run() {
            let addresses = watch::Sender::default();
            tokio::join!(self.follow_ports(tree, lookouts.published, &addresses), async {
                if let Some((printed, pattern)) = lookouts.printed.zip(self.ready().log) {
                    self.wait_for(format!("a line that matches {pattern}"));
                    printed.await;
                }
                loop {
                    self.until_serving(addresses.subscribe(), lookouts.is_passed_a_port).await;
                    self.change(|run| (run.status, run.waiting_for) = (RunStatus::Ready, None));
                    // Under a watcher, a script outlives its server.
                    for is_listening in [true, false] {
                        let is_so = |all: &Vec<_>| self.main_of(all).is_some() == is_listening;
                        _ = addresses.subscribe().wait_for(is_so).await;
                    }
                    if self.goes_by_listening() {
                        self.wait_for("it to listen again".to_owned());
                    }
                }
            });
        }
        std::future::pending().await
    }

    fn wait_for(&self, what: String) {
        self.change(|run| (run.status, run.waiting_for) = (RunStatus::Running, Some(what)));
    }

    fn goes_by_listening(&self) -> bool {
        let ready = self.ready();
        ready.log.is_none() || ready.http.is_some() || self.named_port().is_some()
    }

    /// For a script that says when it is ready, and whose shell has left a server starting.
    pub(super) async fn until_ready(&self) {
        if self.ready() != Ready::default() {
            let is_ready = |run: &Run| run.status == RunStatus::Ready;
            self.engine
                .until(|model| {
                    model.run(self.context.id(), self.key()).is_none_or(is_ready).then_some(())
                })
                .await;
        }
    }

    /// For a server that the script has left in the background.
    pub(super) async fn follow_background_ports(&self, tree: Tree) -> Infallible {
        if self.key().is_run() {
            self.follow_ports(tree, None, &watch::Sender::default()).await;
        }
        std::future::pending().await
    }

    async fn until_serving(
        &self,
        mut addresses: watch::Receiver<Vec<SocketAddr>>,
        is_passed_a_port: bool,
    ) {
        let (ready, named, began) = (self.ready(), self.named_port(), Instant::now());
        if !self.goes_by_listening() {
            return;
        }
        named.iter().for_each(|port| self.wait_for(format!("it to listen on {port}")));
        let fits = |main: SocketAddr| named.is_none_or(|port| main.port() == port);
        loop {
            _ = addresses.wait_for(|all| self.main_of(all).is_some_and(fits)).await;
            let Some(path) = &ready.http else {
                if is_passed_a_port {
                    let has_opened_it = addresses.wait_for(|all| self.meant_of(all).is_some());
                    _ = tokio::time::timeout(PATIENCE_FOR_ITS_PORT, has_opened_it).await;
                }
                return;
            };
            self.wait_for(format!("{path} to answer with success"));
            let main = self.main_of(&addresses.borrow());
            if let Some(main) = main
                && workbay_preview::is_healthy(main, path).await
            {
                return;
            }
            tokio::time::sleep((began.elapsed() / 16).clamp(FASTEST_POLL * 2, SLOWEST_POLL)).await;
        }
    }

    /// Once they have settled, it looks again only when the proxy is used.
    async fn follow_ports(
        &self,
        tree: Tree,
        published: Option<Published>,
        known: &watch::Sender<Vec<SocketAddr>>,
    ) {
        let (mut finder, mut began, published) =
            (PortFinder::new(tree.clone()), Instant::now(), published.map(Arc::new));
        loop {
            let (is_found, is_meant) = {
                let known = known.borrow();
                let fits = |it: SocketAddr| self.named_port().is_none_or(|port| port == it.port());
                (self.main_of(&known).is_some(), self.meant_of(&known).is_some_and(fits))
            };
            let (age, printed) = (began.elapsed(), self.console.bytes_printed());
            self.with_owner(|owner| owner.are_ports_settled = is_found && age > SETTLED_AFTER);
            let next_look = async {
                let pause = (age / if is_meant { 1 } else { 16 }).clamp(FASTEST_POLL, SLOWEST_POLL);
                tokio::time::sleep(pause).await;
                if age > SETTLED_AFTER && is_meant {
                    std::future::pending::<()>().await;
                }
                // A server that comes late nearly always says so.
                while age > SETTLED_AFTER
                    && self.console.bytes_printed() == printed
                    && (is_found || began.elapsed() < age + age / 4)
                {
                    tokio::time::sleep(SLOWEST_POLL).await;
                }
            };
            tokio::select! {
                () = next_look => {}
                () = self.look_again.notified() => {
                    began = Instant::now();
                    tokio::time::sleep(FASTEST_POLL * 5).await;
                }
            }
            // On another thread, so that a Stop does not wait for it.
            let (published, claimed) = (published.clone(), self.ports_of_other_runs());
            let look = spawn_blocking(move || {
                let mut found = finder.find().to_vec();
                found.extend(published.iter().flat_map(|it| it.find(&claimed)));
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

    fn ports_of_other_runs(&self) -> Vec<u16> {
        let model = self.engine.model();
        let runs = model.runs.get(self.context.id()).into_iter().flat_map(|runs| runs.all());
        runs.filter(|run| run.script != *self.key()).flat_map(|run| run.ports.clone()).collect()
    }

    fn main_of(&self, addresses: &[SocketAddr]) -> Option<SocketAddr> {
        let other = addresses.iter().find(|it| !DEBUGGER_PORTS.contains(&it.port()));
        self.meant_of(addresses).or(other.copied())
    }

    /// The one that the script's file names, else the one that the script was told, else one of the
    /// workspace's.
    fn meant_of(&self, addresses: &[SocketAddr]) -> Option<SocketAddr> {
        let mut preferred = self.named_port().into_iter().chain(self.meant_ports());
        preferred.find_map(|port| addresses.iter().find(|it| it.port() == port).copied())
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
