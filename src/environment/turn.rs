//! Runs and probes on one machine take turns at a server, so that none spoils another's timings.

use std::fs::{File, TryLockError};

use crate::digest::sha256;
use crate::server::Server;

/// Once taken, it is held until it is dropped.
pub struct Turn {
    address: String,
    file: File,
}

impl Turn {
    /// Nothing for a server of our own, which nobody shares.
    pub fn at(server: &dyn Server) -> Option<Self> {
        let address = server.managed().is_none().then(|| server.endpoint().identity())?;
        let path = std::env::temp_dir().join(format!("jsonassay-{}.lock", &sha256(&address)[..16]));
        // Another user may own the file. Reading is enough to lock it, and never changes it.
        let file = File::create_new(&path).or_else(|_| File::open(&path)).ok()?;
        Some(Self { address, file })
    }

    /// False while someone else has it.
    pub fn take(&self) -> bool {
        !matches!(self.file.try_lock(), Err(TryLockError::WouldBlock))
    }

    /// What is being waited for.
    pub fn rival(&self) -> String {
        format!("another jsonassay run on {}", self.address)
    }
}
