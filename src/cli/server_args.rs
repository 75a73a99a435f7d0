//! The flags that name a server.

use crate::environment::{Candidate, Manifest, ServerSpec};
use crate::error::Result;
use crate::server::ServerKind;

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct ServerArgs {
    /// The server's address [default: the manifest's, or else OLLAMA_HOST]
    #[arg(long)]
    url: Option<String>,
    /// The kind of server: ollama
    #[arg(long, value_name = "KIND")]
    server: Option<ServerKind>,
}

impl ServerArgs {
    /// A manifest, still to be frozen, from `--model` specs.
    pub fn manifest_of(&self, specs: &[String], concurrency: Option<u32>) -> Result<Manifest> {
        let candidates = specs.iter().map(|spec| spec.parse::<Candidate>()).collect::<Result<_>>()?;
        let server = ServerSpec { concurrency: concurrency.unwrap_or(1), ..ServerSpec::default() };
        Ok(self.applied_to(Manifest::new(server, candidates)?))
    }

    pub fn applied_to(&self, mut manifest: Manifest) -> Manifest {
        let server = &mut manifest.server;
        server.kind = self.server.unwrap_or(server.kind);
        if let Some(url) = &self.url {
            server.url.clone_from(url);
        } else if server.url.is_empty() {
            server.url = std::env::var("OLLAMA_HOST").unwrap_or_default();
        }
        manifest
    }
}
