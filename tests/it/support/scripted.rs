//! A scripted Ollama, for faults and timing. It can hang, cut a stream and die.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use jsonassay::digest::sha256;
use serde_json::{Value, json};

pub const RIGHT: &str = r#"{"value":10,"unit":"mm"}"#;
pub const CANARY: &str = r#"{"qzv":"k7x"}"#;

/// What the script does with one chat request.
#[derive(Clone)]
pub enum Answer {
    Text(String),
    Thinking(&'static str, &'static str),
    /// Text that the output limit has cut.
    Limit(&'static str),
    /// The stream ends properly, but without `done`.
    Cut(&'static str),
    ErrorInside(&'static str, &'static str),
    Http(u16, &'static str),
    Redirect(String),
    /// Silence until the client gives up.
    Hang,
    Endless,
    /// The connection closes with no answer.
    Drop,
    After(Duration, Box<Answer>),
}

impl Answer {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn right() -> Self {
        Self::text(RIGHT)
    }
}

#[derive(Clone)]
pub struct Model {
    pub weights: String,
    pub blob_folder: String,
    pub template: &'static str,
    pub thinks: bool,
    pub remote_host: Option<&'static str>,
}

/// A load, an unload or a chat, in the order of arrival.
#[derive(Debug, Clone)]
pub struct Seen {
    pub body: Value,
}

impl Seen {
    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap()
    }

    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    pub fn is_unload(&self) -> bool {
        self.body["keep_alive"] == 0
    }

    pub fn is_load(&self) -> bool {
        self.messages().is_empty() && !self.is_unload()
    }

    pub fn is_constrained(&self) -> bool {
        !self.body["format"].is_null()
    }

    /// The case that is asked, where its input is an id that starts with `case-`.
    pub fn case(&self) -> Option<&str> {
        self.messages()
            .iter()
            .filter_map(|message| message["content"].as_str())
            .find(|text| text.starts_with("case-"))
    }

    /// Whether the model is shown an earlier reply to the case.
    pub fn is_correction(&self) -> bool {
        self.case().is_some_and(|case| self.messages().last().unwrap()["content"] != case)
    }
}

pub struct State {
    pub version: &'static str,
    /// `a:latest`, `b:latest` and `c:latest` at first.
    pub models: BTreeMap<String, Model>,
    pub loaded: Vec<String>,
    pub gpu_bytes: u64,
    /// How many more requests are dropped unanswered, as by a server that is gone.
    pub down_for: u32,
    pub seen: Vec<Seen>,
    /// What the canary gets. It never reaches the script or `seen`.
    pub canary: Answer,
    /// For each canary, how many requests had been seen before it.
    pub canaries: Vec<usize>,
}

type Script = dyn Fn(&Seen, &mut State) -> Answer + Send + Sync;

pub struct Scripted {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Scripted {
    /// The script answers every chat, warm-ups included.
    pub fn start(script: impl Fn(&Seen, &mut State) -> Answer + Send + Sync + 'static) -> Self {
        let model = |name: &str| Model {
            weights: sha256(name),
            blob_folder: "/nowhere".into(),
            template: "chat",
            thinks: false,
            remote_host: None,
        };
        let models = ["a", "b", "c"].map(|name| (format!("{name}:latest"), model(name))).into();
        let state = State {
            version: "0.24.0",
            models,
            loaded: Vec::new(),
            gpu_bytes: 0,
            down_for: 0,
            seen: Vec::new(),
            canary: Answer::text(CANARY),
            canaries: Vec::new(),
        };
        let (state, script) = (Arc::new(Mutex::new(state)), Arc::new(script) as Arc<Script>);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::clone(&state) };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (state, script) = (Arc::clone(&state), Arc::clone(&script));
                std::thread::spawn(move || serve(stream, &state, &*script));
            }
        });
        server
    }

    pub fn always_right() -> Self {
        Self::start(|_, _| Answer::right())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state().seen.clone()
    }

    /// The chats that ask a case.
    pub fn asked(&self) -> Vec<Seen> {
        self.seen().into_iter().filter(|seen| seen.case().is_some()).collect()
    }
}

impl State {
    pub fn model(&mut self, name: &str) -> &mut Model {
        self.models.get_mut(&tagged(name)).unwrap()
    }

    fn describe(&mut self, path: &str, body: &Value) -> Value {
        match path {
            "/api/version" => json!({"version": self.version}),
            "/api/tags" => json!({"models": Vec::from_iter(self.models.iter().map(|(name, model)| {
                let digest = sha256(format!("{}{}", model.weights, model.template));
                json!({"name": name, "digest": digest, "size": 1000, "remote_host": model.remote_host})
            }))}),
            "/api/ps" => json!({"models": Vec::from_iter(self.loaded.iter().map(|name| {
                json!({"name": name, "size": 2000, "size_vram": self.gpu_bytes})
            }))}),
            _ => {
                let model = self.model(body["model"].as_str().unwrap());
                json!({
                    "modelfile": format!("FROM {}/sha256-{}", model.blob_folder, model.weights),
                    "template": model.template,
                    "license": "Apache License 2.0",
                    "details": {"quantization_level": "Q8_0"},
                    "model_info": {"general.architecture": "llama", "general.parameter_count": 1000, "llama.context_length": 16384},
                    "capabilities": if model.thinks { vec!["completion", "thinking"] } else { vec!["completion"] },
                })
            }
        }
    }
}

fn tagged(name: &str) -> String {
    if name.contains(':') { name.to_owned() } else { format!("{name}:latest") }
}

/// The lines of a request's head, and its body. None when the client has gone.
pub fn read_request(reader: &mut impl BufRead) -> io::Result<Option<(Vec<String>, Value)>> {
    let head: Vec<String> =
        reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let is_whole = head.first().is_some_and(|line| line.contains(' '));
    Ok(is_whole.then(|| (head, serde_json::from_slice(&body).unwrap_or_default())))
}

fn serve(mut stream: TcpStream, state: &Mutex<State>, script: &Script) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream.try_clone()?);
    loop {
        let Some((head, body)) = read_request(&mut reader)? else { return Ok(()) };
        let (path, seen) = (head[0].split(' ').nth(1).unwrap(), Seen { body });

        let mut state = state.lock().unwrap();
        if state.down_for > 0 {
            state.down_for -= 1;
            return Ok(());
        }
        if path != "/api/chat" {
            whole(&mut stream, 200, "", &state.describe(path, &seen.body))?;
            continue;
        }
        if seen.body["format"]["required"] == json!(["qzv"]) {
            let (before, answer) = (state.seen.len(), state.canary.clone());
            state.canaries.push(before);
            drop(state);
            send(&mut stream, answer)?;
            continue;
        }
        state.seen.push(seen.clone());
        state.loaded.retain(|name| *name != tagged(seen.model()));
        state.loaded.extend((!seen.is_unload()).then(|| tagged(seen.model())));
        if seen.messages().is_empty() {
            whole(&mut stream, 200, "", &json!({"done": true}))?;
            continue;
        }
        let answer = script(&seen, &mut state);
        drop(state);
        send(&mut stream, answer)?;
    }
}

fn whole(stream: &mut TcpStream, status: u16, headers: &str, body: &Value) -> io::Result<()> {
    let body = body.to_string();
    stream.write_all(
        format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len()).as_bytes(),
    )
}

fn send(stream: &mut TcpStream, answer: Answer) -> io::Result<()> {
    const HEAD: &str = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n";
    let chunk = |line: &Value| format!("{:x}\r\n{line}\n\r\n", line.to_string().len() + 1);
    let say = |text: &str| json!({"message": {"content": text}, "done": false});
    let done = |reason| json!({"done": true, "done_reason": reason, "prompt_eval_count": 100, "eval_count": 10, "prompt_eval_duration": 2_000_000});
    let lines = match answer {
        Answer::Text(text) => {
            let (start, end) = text.split_at(text.floor_char_boundary(text.len() / 2));
            vec![say(start), say(end), done("stop")]
        }
        Answer::Thinking(thinking, text) => {
            vec![json!({"message": {"thinking": thinking}}), say(text), done("stop")]
        }
        Answer::Limit(text) => vec![say(text), done("length")],
        Answer::Cut(text) => vec![say(text)],
        Answer::ErrorInside(text, error) => vec![say(text), json!({"error": error})],
        Answer::Http(status, error) => return whole(stream, status, "", &json!({"error": error})),
        Answer::Redirect(url) => return whole(stream, 307, &format!("location: {url}\r\n"), &json!({})),
        Answer::Hang => return stream.read_exact(&mut [0]),
        Answer::Drop => return Err(io::ErrorKind::ConnectionAborted.into()),
        Answer::Endless => {
            stream.write_all(HEAD.as_bytes())?;
            loop {
                stream.write_all(chunk(&say(&"[".repeat(4096))).as_bytes())?;
            }
        }
        Answer::After(delay, answer) => {
            std::thread::sleep(delay);
            return send(stream, *answer);
        }
    };
    stream.write_all(format!("{HEAD}{}0\r\n\r\n", lines.iter().map(chunk).collect::<String>()).as_bytes())
}
