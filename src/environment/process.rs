//! Whether the server runs on this machine. A loopback address does not show that: a tunnel has one too.

use std::net::{IpAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use listeners::{Protocol, SocketState};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::server::Server;

/// The id of the server's process, if it is seen here. For a managed server it is our own: the server is our child.
pub(super) fn find(server: &dyn Server) -> Option<u32> {
    if server.managed().is_some() {
        return Some(std::process::id());
    }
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

/// Whose a process is.
pub(super) enum Owner {
    Server,
    /// With the process's name.
    Other(String),
    /// It has ended, or belongs to a part of the machine that we cannot see.
    Unseen,
}

pub(super) fn owner(server: u32, id: u32) -> Owner {
    let Ok(mut system) = System::new() else { return Owner::Unseen };
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    match system.process(Pid::from_u32(id)) {
        Some(process) if descends_from(&system, process.pid(), &[Pid::from_u32(server)]) => Owner::Server,
        Some(process) => Owner::Other(process.name().display().to_string()),
        None => Owner::Unseen,
    }
}

pub(super) fn descends_from(system: &System, id: Pid, roots: &[Pid]) -> bool {
    let ancestors = std::iter::successors(Some(id), |&id| system.process(id)?.parent());
    ancestors.take(8).any(|ancestor| roots.contains(&ancestor))
}

fn read<T>(server: &dyn Server, take: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
    let (id, mut system) = (Pid::from_u32(find(server)?), System::new().ok()?);
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[id]),
        true,
        ProcessRefreshKind::everything(),
    );
    take(system.process(id)?)
}

/// The file on this machine that a server means by `path`, unless it was written after the server started.
pub(super) fn loaded_file(server: &dyn Server, path: &Path) -> Option<PathBuf> {
    if server.managed().is_some() {
        return Some(path.to_owned());
    }
    read(server, |process| {
        let path = if path.is_absolute() { path.to_owned() } else { process.cwd()?.join(path) };
        let written = path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        // A start time is rounded down twice: at boot, and since.
        (written.as_secs() <= process.start_time() + 2).then_some(path)
    })
}

/// The server's program, if it is one that we may run: anyone can give a process a server's name.
pub(super) fn binary(server: &dyn Server) -> Option<PathBuf> {
    // Another user's process shows only its command line.
    let path = read(server, |process| {
        let seen = process.exe().filter(|path| path.is_absolute());
        seen.or(process.cmd().first().map(Path::new)).filter(|path| path.is_absolute())?.canonicalize().ok()
    })?;
    (server.is_own_process(path.file_name()?.to_str()?) && is_ours_or_the_systems(&path)).then_some(path)
}

#[cfg(unix)]
fn is_ours_or_the_systems(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    const ANYONE_WRITES: u32 = 0o002;
    let Ok(us) = tempfile::tempfile().and_then(|file| file.metadata()).map(|file| file.uid()) else {
        return false;
    };
    let is_owned = |path: &Path| path.metadata().is_ok_and(|entry| [0, us].contains(&entry.uid()));
    path.ancestors().all(is_owned) && path.metadata().is_ok_and(|file| file.mode() & ANYONE_WRITES == 0)
}

#[cfg(not(unix))]
fn is_ours_or_the_systems(_: &Path) -> bool {
    false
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
