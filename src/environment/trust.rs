//! A manifest or a run may come from anyone, so no file alone can start a program or send a secret.
//!
//! What the user asked for on a command line is remembered on this machine, and a file may then ask for the same.

use std::io::Write;
use std::path::PathBuf;

use super::ServerSpec;
use crate::error::{Error, Result};

/// Fails unless the user has allowed what this server needs. Its URL must be free of credentials.
pub(super) fn check(spec: &ServerSpec) -> Result<()> {
    let wish = match (&spec.managed, &spec.api_key_env) {
        // Quoted, so that no path can pass for several lines of the list.
        (Some(launch), _) => format!("start the program {:?}", launch.binary),
        (None, Some(variable)) => format!("send ${variable} to {}", spec.url),
        (None, None) => return Ok(()),
    };
    let list = list();
    let allowed = list.as_ref().and_then(|list| std::fs::read_to_string(list).ok()).unwrap_or_default();
    if allowed.lines().any(|line| line == wish) {
        return Ok(());
    }
    if !spec.trusted {
        return Err(Error::input(format!("the manifest asks to {wish}, which you have not allowed"))
            .help("if you want that, add --trust once: it is remembered on this machine"));
    }
    // Where it cannot be remembered, the next command asks again.
    _ = list.map(|list| {
        std::fs::create_dir_all(list.parent().unwrap_or(&list))?;
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(&list)?
            .write_all(format!("{wish}\n").as_bytes())
    });
    Ok(())
}

fn list() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("jsonassay/trusted"))
}
