//! Runs the binary in an empty folder, as a user would.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Workspace {
    folder: TempDir,
    /// Given to the binary as `OLLAMA_HOST`.
    pub url: String,
}

pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Workspace {
    pub fn new(url: &str) -> Self {
        Self { folder: TempDir::new().unwrap(), url: url.to_owned() }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn write_lines(&self, relative: &str, lines: impl IntoIterator<Item = Value>) {
        self.write(relative, &lines.into_iter().map(|line| format!("{line}\n")).collect::<String>());
    }

    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Writes the folder `suite`: displacement's contract, with cases whose input is their id and whose key is 10 mm.
    pub fn suite(&self, ids: impl IntoIterator<Item = impl AsRef<str>>) {
        let built_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("suites/displacement");
        for file in ["suite.toml", "schema.json"] {
            self.write(&format!("suite/{file}"), &std::fs::read_to_string(built_in.join(file)).unwrap());
        }
        let case = |id: &str| json!({"id": id, "input": id, "expected": {"value": 10, "unit": "mm"}});
        self.write_lines("suite/cases.jsonl", ids.into_iter().map(|id| case(id.as_ref())));
    }

    /// `arguments` is split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jsonassay"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.folder.path())
            .env("OLLAMA_HOST", &self.url)
            .env("XDG_STATE_HOME", self.path("state"))
            .env_remove("JSONASSAY_API_KEY");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Finished {
        Finished::of(self.spawn(arguments))
    }

    /// The JSON summary of a command that must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --format json")).exits(0).json()
    }

    /// The rows of the latest run.
    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        let report = self.run("report latest --format jsonl");
        assert!(report.code != Some(2), "{}", report.stderr);
        report.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The folder of the latest run.
    pub fn latest(&self) -> Option<PathBuf> {
        let folders = std::fs::read_dir(self.path("runs")).ok()?.map(|entry| entry.unwrap().path());
        folders.filter(|folder| folder.join("plan.json").exists()).max()
    }
}

impl Finished {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Either stream has these words, however they were wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let text =
            format!("{} {}", self.stdout, self.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(text.contains(words), "no `{words}` in stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|cause| panic!("{cause}:\n{}\n{}", self.stdout, self.stderr))
    }
}

/// The kinds of a summary's doubts.
pub fn doubts(summary: &Value) -> Vec<&str> {
    summary["doubts"].as_array().unwrap().iter().map(|doubt| doubt["kind"].as_str().unwrap()).collect()
}

/// Waits for something that another process brings about.
#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let start = std::time::Instant::now();
    while !condition() {
        assert!(start.elapsed().as_secs() < 120, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

#[cfg(unix)]
pub fn signal(name: &str, target: impl ToString) {
    assert!(Command::new("kill").args(["-s", name, "--", &target.to_string()]).status().unwrap().success());
}
