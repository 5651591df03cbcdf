//! A container's ports are held by its engine, which is none of the script's processes.

use std::net::SocketAddr;

use workbay_preview::{answering, listening};

const ENGINES: [&str; 9] =
    ["docker", "podman", "rootless", "pasta", "gvproxy", "orbstack", "lima", "vpnkit", "wslrelay"];

/// The workspace's ports that were free before a script that may start containers.
pub(super) struct Published(Vec<u16>);

pub(super) fn names_an_engine(text: &str) -> bool {
    let text = text.to_lowercase();
    ENGINES.iter().any(|name| text.contains(name))
}

impl Published {
    pub fn expect(
        command: &str,
        named: Option<u16>,
        unnamed: impl Iterator<Item = u16>,
    ) -> Option<Self> {
        let ports = named
            .map(|port| vec![port])
            .or_else(|| names_an_engine(command).then(|| unnamed.collect()))?;
        Some(Self(ports.into_iter().filter(|port| answering(*port).is_none()).collect()))
    }

    /// Those that an engine holds now. One that runs as root cannot be seen, only reached.
    pub fn find(&self, claimed: &[u16]) -> Vec<SocketAddr> {
        let seen = listening();
        let reach = |port: &u16| match seen.iter().find(|it| it.address.port() == *port) {
            Some(holder) => names_an_engine(&holder.name).then_some(holder.address),
            None => answering(*port)
                .filter(|_| !listening().iter().any(|it| it.address.port() == *port)),
        };
        self.0.iter().filter(|port| !claimed.contains(port)).filter_map(reach).collect()
    }
}
