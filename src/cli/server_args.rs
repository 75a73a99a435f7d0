//! The flags that name a server.

use std::path::{Path, PathBuf};

use crate::environment::{Candidate, Manifest, ServerChoice, ServerSpec};
use crate::error::{Error, Result};
use crate::server::ServerKind;

/// Its key goes only to the server that the command line names for all candidates.
const KEY_VARIABLE: &str = "JSONASSAY_API_KEY";

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct ServerArgs {
    /// The server's address [default: the manifest's, or else OLLAMA_HOST]
    #[arg(long)]
    url: Option<String>,
    /// The kind of server: ollama, llama.cpp or openai [default: ollama]
    #[arg(long, value_name = "KIND")]
    server: Option<ServerKind>,
    /// Start a private server from this ollama or llama-server program
    #[arg(long, value_name = "PATH", conflicts_with_all = ["url", "api_key_env"])]
    binary: Option<PathBuf>,
    /// Ollama's models folder, for the servers that are started [default: where Ollama looks]
    #[arg(long, value_name = "DIR")]
    models_dir: Option<PathBuf>,
    /// The environment variable that holds the server's API key [default: JSONASSAY_API_KEY, if set]
    #[arg(long, value_name = "NAME")]
    api_key_env: Option<String>,
    /// Let the manifest or run start the programs and send the keys that it names, now and later
    #[arg(long)]
    trust: bool,
}

impl ServerArgs {
    /// A manifest, still to be frozen, from `--model` specs.
    pub fn manifest_of(&self, specs: &[String], concurrency: Option<u32>) -> Result<Manifest> {
        self.manifest_on(ServerSpec { concurrency: concurrency.unwrap_or(1), ..ServerSpec::default() }, specs)
    }

    /// The same, where `server` holds for whatever the flags and specs leave open.
    pub fn manifest_on(&self, server: ServerSpec, specs: &[String]) -> Result<Manifest> {
        let flags = ServerChoice { models_dir: self.models_dir.clone(), ..self.choice(&server) };
        let candidates = specs.iter().map(|spec| Candidate::from_spec(spec, &flags, server.concurrency));
        let candidates = candidates.collect::<Result<_>>()?;
        let mut manifest = Manifest::new(server, candidates)?;
        self.override_shared(&mut manifest.server)?;
        manifest.share_common_server();
        manifest.locate(Path::new(""));
        Ok(manifest)
    }

    /// A manifest from a file or a run, with what the flags override.
    pub fn applied_to(&self, mut manifest: Manifest) -> Result<Manifest> {
        manifest.share_common_server();
        let names_a_server = self.url.is_some()
            || self.server.is_some()
            || self.binary.is_some()
            || self.api_key_env.is_some();
        if names_a_server && manifest.candidates.iter().all(|candidate| candidate.server.is_some()) {
            return Err(Error::input("every candidate has a server of its own, so the flags name none")
                .help("leave out --url, --server, --binary and --api-key-env, or give the candidates with --model"));
        }
        self.override_shared(&mut manifest.server)?;
        let mut own = manifest.candidates.iter_mut().filter_map(|candidate| candidate.server.as_mut());
        own.try_for_each(|server| self.override_any(server))?;
        Ok(manifest)
    }

    fn override_shared(&self, server: &mut ServerSpec) -> Result<()> {
        self.choice(server).apply(server)?;
        self.override_any(server)
    }

    fn override_any(&self, server: &mut ServerSpec) -> Result<()> {
        server.trusted |= self.trust;
        let models_dir = self.models_dir.clone().filter(|_| server.managed.is_some());
        ServerChoice { models_dir, ..ServerChoice::default() }.apply(server)
    }

    fn choice(&self, over: &ServerSpec) -> ServerChoice {
        let file_chose_address = self.url.is_none() && !over.address().is_empty();
        let has_key = std::env::var_os(KEY_VARIABLE).is_some_and(|key| !key.is_empty());
        let wants_key = self.binary.is_none() && over.api_key_env.is_none() && !file_chose_address;
        let usual_key = (has_key && wants_key).then(|| KEY_VARIABLE.to_owned());
        ServerChoice {
            kind: self.server,
            url: self.url.clone(),
            binary: self.binary.clone(),
            api_key_env: self.api_key_env.clone().or(usual_key),
            ..ServerChoice::default()
        }
    }
}
