//! Listening ports: which are free, and which a set of processes holds.

use std::{
    collections::BTreeSet,
    io::ErrorKind,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener},
};

use listeners::{Protocol, SocketState};

/// Whether a server could listen on `port` however it binds: IPv4 or IPv6, loopback or all.
pub fn is_free(port: u16) -> bool {
    let addresses: [IpAddr; 4] = [
        Ipv4Addr::UNSPECIFIED.into(),
        Ipv4Addr::LOCALHOST.into(),
        Ipv6Addr::UNSPECIFIED.into(),
        Ipv6Addr::LOCALHOST.into(),
    ];
    // Any other error means that the machine lacks that address, so nobody holds it.
    let is_taken =
        |ip| TcpListener::bind((ip, port)).is_err_and(|e| e.kind() == ErrorKind::AddrInUse);
    !addresses.into_iter().any(is_taken)
}

/// The TCP ports that `pids` listen on, as (port, pid) in order of port.
pub fn held_by(pids: &[u32]) -> BTreeSet<(u16, u32)> {
    let sockets = listeners::get_all().unwrap_or_default().into_iter();
    sockets
        .filter(|socket| socket.protocol == Protocol::TCP && socket.state == SocketState::Listen)
        .filter(|socket| pids.contains(&socket.process.pid))
        .map(|socket| (socket.socket.port(), socket.process.pid))
        .collect()
}

/// The name and id of a process that listens on `port`.
pub fn holder_of(port: u16) -> Option<String> {
    let mut sockets = listeners::get_all().ok()?.into_iter();
    let socket = sockets.find(|s| s.state == SocketState::Listen && s.socket.port() == port)?;
    Some(format!("{} (pid {})", socket.process.name, socket.process.pid))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listening_port_is_taken_and_found_under_its_process_only() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, pid) = (listener.local_addr().unwrap().port(), std::process::id());
        assert!(!is_free(port));
        assert!(held_by(&[pid]).contains(&(port, pid)));
        assert!(held_by(&[]).is_empty());
    }
}
