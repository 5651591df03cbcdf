//! A run is ready once one of its own processes listens.

use std::time::Duration;

use tokio::time::Instant;
use workbay_process::PortFinder;
use workbay_protocol::{Run, RunStatus};

use crate::model::Context;

const FASTEST_POLL: Duration = Duration::from_millis(20);
const SLOWEST_POLL: Duration = Duration::from_secs(2);
/// A script with several servers has opened them all by then.
const SETTLED_AFTER: Duration = Duration::from_secs(60);

/// Calls `report` with each new set of ports, until they have settled.
pub(super) async fn follow(mut finder: PortFinder, report: impl Fn(&[u16])) {
    let (started, mut known) = (Instant::now(), Vec::new());
    while known.is_empty() || started.elapsed() < SETTLED_AFTER {
        let pause = started.elapsed() / if known.is_empty() { 16 } else { 1 };
        tokio::time::sleep(pause.clamp(FASTEST_POLL, SLOWEST_POLL)).await;
        // On another thread, so that a Stop does not wait for it.
        let look = tokio::task::spawn_blocking(move || (finder.find().to_vec(), finder));
        let Ok((found, back)) = look.await else { return };
        finder = back;
        if found != known && !found.is_empty() {
            report(&found);
            known = found;
        }
    }
}

/// Of several ports, the address is on the one that the script's file names, else the one that the
/// script was told, else one of the workspace's.
pub(super) fn mark(run: &mut Run, ports: &[u16], context: &Context) {
    let (resolved, first) = (&context.facts.settings, context.workspace.port.unwrap_or_default());
    let server = resolved.server(&run.script);
    let named = server
        .into_iter()
        .flat_map(|it| it.declared.into_iter().chain([resolved.port_of(it, first)]));
    let mut preferred = named.chain(crate::ports::block(first));
    let main = preferred.find(|port| ports.contains(port)).or(ports.first().copied());
    let own_url = |port| server.and_then(|server| server.url_on(port));
    run.url = main.map(|port| own_url(port).unwrap_or_else(|| format!("http://localhost:{port}")));
    (run.status, run.ports) = (RunStatus::Ready, ports.to_vec());
}
