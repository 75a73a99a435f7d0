//! From a server in a manifest to a client for it. Nothing is sent or started here.

use std::rc::Rc;

use super::{Candidate, ServerSpec, trust};
use crate::error::{Error, Result};
use crate::server::{self, Endpoint, Managed, Server, ServerKind};

/// Writes the defaults into `spec`, and takes the credentials out of its URL.
pub(super) fn connect(spec: &mut ServerSpec, first: &Candidate) -> Result<Rc<dyn Server>> {
    if let Some(launch) = &mut spec.managed {
        launch.settle(spec.kind, spec.concurrency)?;
        let managed = Managed::new(spec.kind, launch.clone(), &first.settings())?;
        trust::check(spec)?;
        return Ok(Rc::new(managed));
    }
    let url = if spec.url.is_empty() { default_url(spec.kind) } else { spec.url.clone() };
    let mut endpoint = Endpoint::parse(&url)?;
    spec.url = endpoint.to_string();
    trust::check(spec)?;
    if let Some(variable) = &spec.api_key_env {
        let key = std::env::var(variable).unwrap_or_default();
        endpoint = endpoint.with_key(key.trim()).ok_or_else(|| {
            Error::input(format!("the environment variable {variable} holds no API key"))
                .help(format!("set it to the key of the server at {}", spec.url))
        })?;
    }
    let server = server::client(spec.kind, endpoint)?;
    if let Some(dialect) = spec.observed.as_ref().and_then(|facts| facts.software) {
        server.assume(dialect);
    }
    Ok(server)
}

fn default_url(kind: ServerKind) -> String {
    let usual = if kind == ServerKind::LlamaCpp { "127.0.0.1:8080" } else { "" };
    std::env::var("OLLAMA_HOST").ok().filter(|host| !host.is_empty()).unwrap_or_else(|| usual.to_owned())
}
