//! The real Ollama releases and models that `scripts/test.sh` installs.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use super::workspace::eventually;

/// Give it `num_thread=1`: several threads wait on each other for ages while other tests keep the cores busy.
pub const SMALL_MODEL: &str = "smollm2-135m:q8_0";

/// Two models at once would fight over the cores.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub fn take_turn() -> MutexGuard<'static, ()> {
    ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run scripts/test.sh"))
}

/// The binaries, oldest release first.
pub fn ollamas() -> Vec<PathBuf> {
    std::env::split_paths(&setting("JSONASSAY_TEST_OLLAMAS")).collect()
}

/// A private server, which stops with its runners when it is dropped.
pub struct RealOllama {
    pub url: String,
    binary: PathBuf,
    home: TempDir,
    process: Child,
    _turn: MutexGuard<'static, ()>,
}

impl RealOllama {
    pub fn newest() -> Self {
        Self::start(ollamas().pop().unwrap())
    }

    /// For requests that cannot choose their context.
    pub fn with_context(tokens: u32) -> Self {
        Self::start_with(ollamas().pop().unwrap(), &[("OLLAMA_CONTEXT_LENGTH", &tokens.to_string())])
    }

    pub fn start(binary: PathBuf) -> Self {
        Self::start_with(binary, &[])
    }

    fn start_with(binary: PathBuf, settings: &[(&str, &str)]) -> Self {
        let (turn, home) = (take_turn(), TempDir::new().unwrap());
        let (process, url) = serve(&binary, &home, "127.0.0.1:0", settings);
        Self { url, binary, home, process, _turn: turn }
    }

    /// As a power cut would: the server and its runners at once.
    pub fn kill(&mut self) {
        #[cfg(unix)]
        super::workspace::signal("KILL", format!("-{}", self.process.id()));
        _ = self.process.kill();
        self.process.wait().unwrap();
    }

    pub fn restart(&mut self) {
        self.process = serve(&self.binary, &self.home, &self.url, &[]).0;
    }
}

impl Drop for RealOllama {
    fn drop(&mut self) {
        if matches!(self.process.try_wait(), Ok(None)) {
            self.kill();
        }
    }
}

fn serve(binary: &PathBuf, home: &TempDir, address: &str, settings: &[(&str, &str)]) -> (Child, String) {
    let log = home.path().join("log");
    let file = File::create(&log).unwrap();
    let mut command = Command::new(binary);
    command.arg("serve").env_clear().env("HOME", home.path()).env("OLLAMA_HOST", address);
    command
        .env("OLLAMA_MODELS", setting("JSONASSAY_TEST_MODELS"))
        .envs([("OLLAMA_NO_CLOUD", "1"), ("OLLAMA_NOPRUNE", "1")]);
    command.envs(settings.iter().copied());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let process = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
    let listening = || {
        let text = std::fs::read_to_string(&log).ok()?;
        Some(format!("http://{}", text.split_once("Listening on ")?.1.split_once(' ')?.0))
    };
    eventually(|| listening().is_some());
    (process, listening().unwrap())
}
