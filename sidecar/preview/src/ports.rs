//! Which ports are free, and who holds the others.

use std::{
    io::ErrorKind,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream},
    time::Duration,
};

use listeners::{Protocol, SocketState};

pub(crate) const LOOPBACKS: [IpAddr; 2] =
    [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listening {
    /// One that can be connected to.
    pub address: SocketAddr,
    pub pid: u32,
    pub name: String,
}

/// Whether a server could listen on `port` however it binds: IPv4 or IPv6, loopback or all.
pub fn is_free(port: u16) -> bool {
    let mut addresses =
        LOOPBACKS.into_iter().chain([Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()]);
    // Any other error means that the machine lacks that address, so nobody holds it.
    !addresses
        .any(|ip| TcpListener::bind((ip, port)).is_err_and(|e| e.kind() == ErrorKind::AddrInUse))
}

/// Also finds another user's listener and, unlike [`is_free`], keeps no server from binding.
pub fn answering(port: u16) -> Option<SocketAddr> {
    let mut addresses = LOOPBACKS.into_iter().map(|ip| SocketAddr::new(ip, port));
    addresses.find(|address| TcpStream::connect_timeout(address, Duration::from_millis(20)).is_ok())
}

/// The TCP listeners of the processes that this user can see, by port.
pub fn listening() -> Vec<Listening> {
    let sockets = listeners::get_all().unwrap_or_default().into_iter();
    let sockets =
        sockets.filter(|it| it.protocol == Protocol::TCP && it.state == SocketState::Listen);
    let reachable = |address: SocketAddr| match address.ip().to_canonical() {
        ip if ip.is_unspecified() => {
            // Node listens on `::` even where that has no loopback, as in many containers.
            let is_ipv6 = ip.is_ipv6() && TcpListener::bind((Ipv6Addr::LOCALHOST, 0)).is_ok();
            SocketAddr::new(LOOPBACKS[usize::from(is_ipv6)], address.port())
        }
        ip => SocketAddr::new(ip, address.port()),
    };
    let mut found: Vec<_> = sockets
        .map(|it| Listening {
            address: reachable(it.socket),
            pid: it.process.pid,
            name: it.process.name,
        })
        .collect();
    found.sort_by(|a, b| (a.address.port(), a).cmp(&(b.address.port(), b)));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listening_port_is_taken_and_found_under_its_process() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        assert!(!is_free(address.port()));
        assert_eq!(answering(address.port()), Some(address));
        assert!(listening().iter().any(|it| (it.address, it.pid) == (address, std::process::id())));
    }
}
