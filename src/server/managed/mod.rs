//! A server that we start from a binary, with known settings, and stop with all its children.
//!
//! It starts when it is first needed. One that dies stays dead until [`Managed::revive`], so that a crash is seen.
//! llama-server holds one model for its whole life, so there loading is starting, and unloading is stopping.

mod group;
mod launch;
mod running;
mod weights;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde_json::Value;

pub use launch::{KvCache, Launch};

use self::running::Running;
use super::ollama::Ollama;
use super::openai::OpenAi;
use super::{
    Chat, Endpoint, Hazard, ModelInfo, Options, Outcome, PromptCache, Reply, Resident, Server, ServerKind,
    Settings,
};
use crate::digest::sha256_of_file;
use crate::error::{Error, Result};

const LIVENESS_LIMIT: Duration = Duration::from_secs(10);

pub struct Managed {
    kind: ServerKind,
    launch: Launch,
    /// The binary's hash when it was first read. No other is ever started.
    pinned: OnceCell<String>,
    log: RefCell<Option<PathBuf>>,
    starting: tokio::sync::Mutex<()>,
    running: RefCell<Option<Running>>,
    /// The client of the latest start.
    client: RefCell<Rc<dyn Server>>,
    /// The model and context that llama-server is started with.
    occupant: RefCell<(String, u32)>,
    /// The file of a model that is named neither by its path nor by a tag.
    alias: Option<(String, PathBuf)>,
    /// What llama-server said of itself and its models, since asking again would cost a load.
    version: RefCell<Option<String>>,
    described: RefCell<HashMap<String, ModelInfo>>,
}

impl Managed {
    /// Nothing is started yet. `first` is the model for a server that cannot start without one.
    pub fn new(kind: ServerKind, launch: Launch, first: &Settings) -> Result<Self> {
        Ok(Self {
            client: RefCell::new(client(kind, &launch, Endpoint::parse("127.0.0.1:0")?)?),
            kind,
            launch,
            pinned: OnceCell::new(),
            log: RefCell::default(),
            starting: tokio::sync::Mutex::new(()),
            running: RefCell::default(),
            occupant: RefCell::new((first.model.clone(), first.context)),
            alias: None,
            version: RefCell::default(),
            described: RefCell::default(),
        })
    }

    /// Tells llama-server which file a name stands for.
    pub fn find_at(&mut self, model: &str, weights: PathBuf) {
        self.alias = Some((model.to_owned(), weights));
    }

    /// Hashes the binary, and fails if that has changed since the first time.
    pub fn binary_sha256(&self) -> Result<String> {
        let binary = &self.launch.binary;
        if !binary.is_file() {
            return Err(Error::input(format!("there is no program at {}", binary.display()))
                .help("give the path of `ollama` or `llama-server`"));
        }
        let found = sha256_of_file(binary).map_err(|cause| Error::cannot_read(binary, &cause))?;
        let pinned = self.pinned.get_or_init(|| found.clone());
        if found != *pinned {
            return Err(Error::drift(format!("{} was replaced, so it was not started", binary.display()))
                .detail(format!("server binary   frozen {pinned}, found {found}")));
        }
        Ok(found)
    }

    /// Stops the server, so that all it writes from here on goes to `log`.
    pub fn log_to(&self, log: &Path) {
        self.stop();
        self.log.replace(Some(log.to_owned()));
    }

    /// Ends the server and its children. It starts again when it is needed.
    pub fn stop(&self) {
        self.running.take();
    }

    /// Brings the server back, with no model loaded, if it has died or hangs. True if it had.
    pub async fn revive(&self) -> Result<bool> {
        let was_started = self.running.borrow().is_some();
        let is_dead =
            was_started && !matches!(tokio::time::timeout(LIVENESS_LIMIT, self.version()).await, Ok(Ok(_)));
        if is_dead {
            self.stop();
            self.version().await?;
        }
        Ok(is_dead)
    }

    fn holds_one_model(&self) -> bool {
        self.kind == ServerKind::LlamaCpp
    }

    fn is_stopped(&self) -> bool {
        self.running.borrow().is_none()
    }

    fn latest(&self) -> Rc<dyn Server> {
        Rc::clone(&self.client.borrow())
    }

    /// The client of the running server, and how long that took to start, if it had to.
    async fn live(&self) -> Result<(Rc<dyn Server>, Option<Duration>)> {
        let _alone = self.starting.lock().await;
        if let Some(running) = self.running.borrow_mut().as_mut() {
            // Its port may be someone else's by now.
            return if running.has_exited() {
                Err(running.failure("has died"))
            } else {
                Ok((self.latest(), None))
            };
        }
        self.binary_sha256()?;
        let start = Instant::now();
        let scratch = tempfile::Builder::new().prefix("jsonassay-server-").tempdir();
        let scratch = scratch.map_err(|cause| Error::cannot_write(&std::env::temp_dir(), &cause))?;
        let command = if self.holds_one_model() {
            let (model, context) = &*self.occupant.borrow();
            self.launch.llama_server(scratch.path(), &self.weights(model)?, *context)
        } else {
            self.launch.ollama(scratch.path())?
        };
        let mut running = Running::spawn(command, scratch, self.log.borrow().as_deref())?;
        let client = client(self.kind, &self.launch, running.listening().await?)?;
        self.version.replace(client.version().await.map_err(|_| running.failure("does not answer"))?);
        self.running.replace(Some(running));
        self.client.replace(Rc::clone(&client));
        Ok((client, Some(start.elapsed())))
    }

    /// The same, for a server that is to answer with these settings.
    async fn serving(&self, model: &str, context: u32) -> Result<(Rc<dyn Server>, Option<Duration>)> {
        let wanted = (model.to_owned(), context);
        if self.holds_one_model() && self.occupant.replace(wanted.clone()) != wanted {
            self.stop();
        }
        self.live().await
    }

    fn weights(&self, model: &str) -> Result<PathBuf> {
        match &self.alias {
            Some((name, weights)) if name == model => Ok(weights.clone()),
            _ => weights::find(model, self.launch.models_dir.as_deref()),
        }
    }

    /// Asks llama-server about a model once, and leaves the memory free again for other candidates.
    async fn describe(&self, model: &str) -> Result<ModelInfo> {
        let weights = self.weights(model)?;
        let known = self.described.borrow().get(model).cloned();
        if let Some(info) = known.filter(|info| info.weights_path.as_ref() == Some(&weights)) {
            return Ok(info);
        }
        let context = self.occupant.borrow().1;
        let (client, started) = self.serving(model, context).await?;
        let mut info = client.inspect(&weights.to_string_lossy()).await?;
        if started.is_some() {
            self.stop();
        }
        // We choose the context and the slots.
        (info.facts.context_limit, info.facts.context_fixed) = (info.trained_context, false);
        info.facts.slots = None;
        self.described.borrow_mut().insert(model.to_owned(), info.clone());
        Ok(info)
    }
}

fn client(kind: ServerKind, launch: &Launch, endpoint: Endpoint) -> Result<Rc<dyn Server>> {
    match kind {
        ServerKind::Ollama => Ok(Rc::new(Ollama::new(endpoint)?)),
        ServerKind::LlamaCpp => {
            // It is started without its cache in RAM, so a slot holds only its latest prompt.
            let cache = if launch.slots() == 1 { PromptCache::Latest } else { PromptCache::UntilUnload };
            Ok(Rc::new(OpenAi::llama_cpp(endpoint, Some(cache))?))
        }
        ServerKind::OpenAi => Err(Error::input("only Ollama and llama-server can be started from a binary")
            .help("set the server's kind to ollama or llama.cpp, or start it yourself and give its URL")),
    }
}

#[async_trait(?Send)]
impl Server for Managed {
    fn endpoint(&self) -> Endpoint {
        self.latest().endpoint()
    }

    fn managed(&self) -> Option<&Managed> {
        Some(self)
    }

    async fn version(&self) -> Result<Option<String>> {
        if self.holds_one_model() && self.is_stopped() {
            let model = self.occupant.borrow().0.clone();
            self.describe(&model).await?;
            return Ok(self.version.borrow().clone());
        }
        self.live().await?.0.version().await
    }

    fn prompt_cache(&self) -> PromptCache {
        self.latest().prompt_cache()
    }

    fn is_own_process(&self, name: &str) -> bool {
        self.latest().is_own_process(name)
    }

    fn check_options(&self, options: &Options) -> Result<()> {
        self.latest().check_options(options)
    }

    fn hazard(&self, schema: &Value) -> Option<Hazard> {
        self.latest().hazard(schema)
    }

    async fn inspect(&self, model: &str) -> Result<ModelInfo> {
        if self.holds_one_model() {
            return self.describe(model).await;
        }
        let mut info =
            self.live().await?.0.inspect(model).await.map_err(|error| match &self.launch.models_dir {
                Some(folder) => {
                    let address = format!("the server at {}", self.endpoint());
                    Error { message: error.message.replace(&address, &folder.display().to_string()), ..error }
                }
                None => error,
            })?;
        // The server's own path leads through its scratch folder.
        let blob = info.weights_path.as_deref().and_then(Path::file_name);
        info.weights_path =
            self.launch.models_dir.as_ref().zip(blob).map(|(dir, blob)| dir.join("blobs").join(blob));
        Ok(info)
    }

    async fn digest(&self, model: &str) -> Result<Option<String>> {
        if self.holds_one_model() { Ok(None) } else { self.live().await?.0.digest(model).await }
    }

    async fn residents(&self) -> Result<Vec<Resident>> {
        if self.is_stopped() { Ok(Vec::new()) } else { self.live().await?.0.residents().await }
    }

    async fn load(&self, settings: &Settings) -> Result<Option<Resident>> {
        let resident = self.serving(&settings.model, settings.context).await?.0.load(settings).await?;
        let log = self.running.borrow_mut().as_mut().map(Running::log).unwrap_or_default();
        match self.launch.dropped(&log) {
            Some(warning) => Err(Error::input(format!(
                "the server cannot run `{}` with the frozen settings",
                settings.model
            ))
            .detail(warning)
            .help("change `flash_attention`, `kv_cache` or `parallel`")),
            None => Ok(resident),
        }
    }

    async fn unload(&self, settings: &Settings) -> Result<()> {
        if self.holds_one_model() {
            self.stop();
        }
        if self.is_stopped() { Ok(()) } else { self.live().await?.0.unload(settings).await }
    }

    fn request_body(&self, chat: &Chat) -> String {
        self.latest().request_body(chat)
    }

    async fn chat(&self, chat: &Chat) -> Reply {
        match self.serving(&chat.settings.model, chat.settings.context).await {
            Ok((client, started)) => {
                let mut reply = client.chat(chat).await;
                if let Some(load) = started.filter(|_| self.holds_one_model()) {
                    reply.add_load(load);
                }
                reply
            }
            Err(error) => {
                let mut reply = Reply { unreachable: true, ..Reply::default() };
                reply.fail(Outcome::ServerError, &error.message);
                reply
            }
        }
    }
}
