//! Whether the server runs on this machine. A loopback address does not show that: a tunnel has one too.

use std::net::{IpAddr, UdpSocket};

use listeners::{Protocol, SocketState};

use crate::server::Server;

/// The id of the server's process, if it is seen here.
pub(super) fn find(server: &dyn Server) -> Option<u32> {
    let endpoint = server.endpoint();
    let is_own_address = |ip: IpAddr| UdpSocket::bind((ip, 0)).is_ok();
    if !(endpoint.is_loopback() || endpoint.ip().is_some_and(is_own_address)) {
        return None;
    }
    let owners: Vec<_> = listeners::get_all()
        .ok()?
        .into_iter()
        .filter(|listener| listener.protocol == Protocol::TCP && listener.state == SocketState::Listen)
        .filter(|listener| listener.socket.port() == endpoint.port())
        .map(|listener| listener.process)
        .collect();
    match owners.first() {
        Some(owner) => owners.iter().all(|owner| server.is_own_process(&owner.name)).then_some(owner.pid),
        None => service_of_another_user(server),
    }
}

/// Linux hides another user's sockets from us, but tells whose the port is. That user must run the server.
#[cfg(target_os = "linux")]
fn service_of_another_user(server: &dyn Server) -> Option<u32> {
    use std::fs::{read_dir, read_to_string};
    use std::os::unix::fs::MetadataExt;

    const LISTENING: &str = "0A";
    let port = format!(":{:04X}", server.endpoint().port());
    let sockets = ["tcp", "tcp6"]
        .map(|table| read_to_string(format!("/proc/net/{table}")).unwrap_or_default())
        .concat();
    let user: u32 =
        sockets.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, local, _, LISTENING, _, _, _, user, ..] if local.ends_with(&port) => user.parse().ok(),
            _ => None,
        })?;
    let servers = read_dir("/proc").ok()?.flatten().filter_map(|process| {
        let id = process.file_name().to_str()?.parse().ok()?;
        let name = read_to_string(process.path().join("comm")).ok()?;
        (process.metadata().ok()?.uid() == user && server.is_own_process(name.trim())).then_some(id)
    });
    servers.min()
}

#[cfg(not(target_os = "linux"))]
fn service_of_another_user(_: &dyn Server) -> Option<u32> {
    None
}
