//! Hashing the weights ourselves, where they are on this machine.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{gguf, process};
use crate::digest::sha256_of_file;
use crate::error::{Error, Result};
use crate::server::{ModelFacts, ModelInfo, Server};

/// Each file is read once, unless its size or time changes.
#[derive(Default)]
pub(super) struct Weights(RefCell<HashMap<(PathBuf, u64, SystemTime), String>>);

impl Weights {
    /// Checks the server's word against the file or, where the server gives none, lets the file speak.
    pub fn attest(&self, server: &dyn Server, model: &str, info: ModelInfo) -> Result<ModelFacts> {
        let mut facts = info.facts;
        let path = match (info.weights_path, &facts.weights_sha256) {
            (path, Some(_)) => path,
            (path, None) => path.and_then(|path| process::loaded_file(server, &path)),
        };
        let Some((path, actual)) = path.and_then(|path| self.hash(&path).map(|hash| (path, hash))) else {
            return Ok(facts);
        };
        match &facts.weights_sha256 {
            Some(claimed) if *claimed != actual => {
                return Err(Error::drift(format!("the weights of `{model}` are damaged or were replaced"))
                    .detail(format!("weights   named {claimed}, found {actual}"))
                    .help(format!("delete {} and pull or create the model again", path.display())));
            }
            Some(_) => {}
            None => gguf::describe(&path, &mut facts),
        }
        Ok(ModelFacts { weights_sha256: Some(actual), weights_hashed: true, ..facts })
    }

    fn hash(&self, path: &Path) -> Option<String> {
        let file = path.metadata().ok().filter(|file| file.is_file())?;
        let version = (path.to_owned(), file.len(), file.modified().ok()?);
        if let Some(known) = self.0.borrow().get(&version) {
            return Some(known.clone());
        }
        let hash = sha256_of_file(path).ok()?;
        self.0.borrow_mut().insert(version, hash.clone());
        Some(hash)
    }
}
