//! A second server from the binary and models of the user's own, for requests that may kill it.

use std::path::Path;
use std::rc::Rc;

use super::{Stack, process};
use crate::error::{Error, Result};
use crate::server::{Launch, Managed, Server, ServerKind};

impl Stack {
    /// A managed copy of a candidate's server, with default settings. The error says why there can be none.
    pub async fn private_copy(&self, index: usize) -> Result<Rc<dyn Server>> {
        let (server, spec) = (self.server(index), self.server_spec(index));
        let settings = self.manifest.candidates[index].settings();
        let impossible = |why: &str| {
            Error::unavailable(format!("no private copy of the server can be started: {why}"))
                .help("name the server's program with --binary")
        };
        if spec.kind == ServerKind::OpenAi {
            return Err(impossible("an OpenAI-compatible server does not say where its weights are"));
        }
        let binary = match &spec.managed {
            Some(launch) => launch.binary.clone(),
            None => {
                process::binary(server).ok_or_else(|| impossible("its program is not on this machine"))?
            }
        };
        let original = server.inspect(&settings.model).await?;
        let weights = original.weights_path.and_then(|path| match spec.kind {
            ServerKind::Ollama => std::fs::File::open(&path).is_ok().then_some(path),
            _ => process::loaded_file(server, &path),
        });
        let weights = weights.ok_or_else(|| impossible("its weights cannot be read here"))?;
        let models_dir = weights.parent().and_then(Path::parent).map(Path::to_owned);
        let mut copy =
            Managed::new(spec.kind, Launch { binary, models_dir, ..Launch::default() }, &settings)?;
        copy.find_at(&settings.model, weights);
        if copy.version().await?.as_deref() != spec.version() {
            return Err(impossible("its program was replaced after it started"));
        }
        if copy.inspect(&settings.model).await?.facts.weights_sha256 != original.facts.weights_sha256 {
            return Err(impossible("its models folder holds other weights"));
        }
        Ok(Rc::new(copy))
    }
}
