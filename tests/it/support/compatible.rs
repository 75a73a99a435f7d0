//! A scripted server with OpenAI's API and one model, `m`.

use std::io::{BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::scripted::{CANARY, read_request};

#[derive(Clone)]
pub struct Call {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

impl Call {
    pub fn texts(&self) -> Vec<&str> {
        let messages = self.body["messages"].as_array().into_iter().flatten();
        messages.filter_map(|message| message["content"].as_str()).collect()
    }

    /// The case that is asked, where its input is an id that starts with `case-`.
    pub fn case(&self) -> Option<&str> {
        self.texts().into_iter().find(|text| text.starts_with("case-"))
    }
}

pub struct Compatible {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Compatible {
    /// `model` is its entry in the list, and `script` gives the status and body for each chat but the canary.
    pub fn start(model: Value, script: impl Fn(&Call) -> (u16, String) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let calls = Arc::<Mutex<Vec<Call>>>::default();
        let server =
            Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), calls: calls.clone() };
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(Some((head, body))) = read_request(&mut BufReader::new(&stream)) else { continue };
                let call = Call { head: head.join("\n"), body };
                calls.lock().unwrap().push(call.clone());
                let (status, body) = match head[0].split(' ').nth(1).unwrap() {
                    "/v1/models" => (200, json!({"object": "list", "data": [model]}).to_string()),
                    "/version" => (200, json!({"version": "0.11.0"}).to_string()),
                    _ if call.body.to_string().contains("qzv") => says(CANARY),
                    _ => script(&call),
                };
                _ = write!(stream, "HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n{body}", body.len());
                // The worst moment to close a connection: when the next request is already on it.
                std::thread::spawn(move || stream.peek(&mut [0]));
            }
        });
        server
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

pub fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta, "finish_reason": null}]})
}

pub fn finish(reason: &str) -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": reason}]})
}

pub fn usage(prompt_tokens: usize, completion_tokens: usize) -> Value {
    json!({"choices": [], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}})
}

pub fn events(chunks: &[Value]) -> (u16, String) {
    let lines: String = chunks.iter().map(|chunk| format!("data: {chunk}\r\n\r\n")).collect();
    (200, format!(": keep-alive\n\n{lines}data: [DONE]\n\n"))
}

pub fn says(text: &str) -> (u16, String) {
    events(&[delta(json!({"content": text})), finish("stop")])
}
