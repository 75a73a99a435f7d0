//! HTTP to the named server and nowhere else: no proxy, no redirect, no retry behind our back.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;

use super::{Endpoint, Outcome, Reply};
use crate::error::{Error, Result};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// For questions that need no model, such as the version.
pub(super) const QUESTION_LIMIT: Duration = Duration::from_secs(30);
pub(super) const LOAD_LIMIT: Duration = Duration::from_mins(15);
const MAX_ERROR_BYTES: usize = 2000;
const MAX_LINE_BYTES: usize = 16 << 20;

pub(super) struct Http {
    pub endpoint: Endpoint,
    client: Client,
    /// The remedy when the server does not answer.
    start_hint: &'static str,
}

/// Whether a connection serves more than one request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Connections {
    Reused,
    /// For a server that may close one unannounced, which would fail the next request.
    Fresh,
}

impl Http {
    pub fn new(endpoint: Endpoint, connections: Connections, start_hint: &'static str) -> Result<Self> {
        let mut builder = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(CONNECT_LIMIT);
        if connections == Connections::Fresh {
            builder = builder.pool_max_idle_per_host(0);
        }
        if !endpoint.is_encrypted() {
            // Reading the system's certificates would take longer than the rest of start-up.
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build().map_err(|cause| {
            Error::unavailable(format!("cannot set up HTTPS: {}", root_cause(cause)))
                .help("install the system's CA certificates")
        })?;
        Ok(Self { endpoint, client, start_hint })
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, self.endpoint.join(path));
        self.endpoint.key().into_iter().fold(request, RequestBuilder::bearer_auth)
    }

    /// The error for an answer that this kind of server would not give.
    pub fn unexpected(&self, path: &str, what: &str) -> Error {
        Error::unavailable(format!("{}{path} answered {}", self.endpoint, self.storable(what)))
            .help("check that the URL and --server name the right server, and read its log")
    }

    /// A server's words with no secret in them. They are cut afterwards, so that no part of one is left.
    fn storable(&self, words: &str) -> String {
        let mut words = self.endpoint.redact(words);
        words.truncate(words.floor_char_boundary(MAX_ERROR_BYTES));
        words
    }

    pub fn make_storable(&self, reply: &mut Reply) {
        reply.error = reply.error.take().map(|error| self.storable(&error));
    }

    fn describe_failure(&self, status: StatusCode, body: &[u8]) -> String {
        let text = match serde_json::from_slice::<Value>(body) {
            Ok(json) if !json["error"].is_null() => error_text(&json["error"]),
            Ok(json) if json["message"].is_string() => error_text(&json),
            _ if status.is_redirection() => "a redirect, which is never followed".to_owned(),
            _ => self.endpoint.redact(String::from_utf8_lossy(body).trim()).chars().take(300).collect(),
        };
        format!("HTTP {}: {text}", status.as_u16())
    }

    pub fn post(&self, path: &str, body: String) -> RequestBuilder {
        self.request(Method::POST, path).header(CONTENT_TYPE, "application/json").body(body)
    }

    /// An untimed GET, or a POST where there is a body, that is answered with JSON.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<String>,
        limit: Duration,
    ) -> Result<T> {
        let request = match body {
            Some(body) => self.post(path, body),
            None => self.request(Method::GET, path),
        };
        let unreachable = |cause: reqwest::Error| {
            Error::unavailable(format!("cannot reach the server at {}: {}", self.endpoint, root_cause(cause)))
                .help(self.start_hint)
        };
        let response = request.timeout(limit).send().await.map_err(unreachable)?;
        let status = response.status();
        let body = read_body(response).await.map_err(unreachable)?;
        if !status.is_success() {
            let error = self.unexpected(path, &self.describe_failure(status, &body));
            return Err(match status {
                StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => error.help(
                    "put the server's API key in an environment variable, and name that with --api-key-env \
                     or the candidate's api_key_env",
                ),
                _ => error,
            });
        }
        serde_json::from_slice(&body)
            .map_err(|cause| self.unexpected(path, &format!("something unexpected: {cause}")))
    }

    /// Sends a timed request and hands each line of the answer, with its arrival time, to `read`, which breaks
    /// at the last one. `classify` names the outcome for the text of an HTTP error.
    pub async fn stream(
        &self,
        request: RequestBuilder,
        limit: Duration,
        classify: impl Fn(&str) -> Outcome,
        mut read: impl FnMut(&mut Reply, &[u8], u64) -> ControlFlow<()>,
    ) -> Reply {
        let mut reply = Reply::default();
        let start = Instant::now();
        let exchange = async {
            let mut response = match request.send().await {
                Ok(response) => response,
                Err(cause) => {
                    reply.unreachable = cause.is_connect();
                    reply.fail(Outcome::ServerError, &root_cause(cause));
                    return None;
                }
            };
            let status = response.status();
            if !status.is_success() {
                let failure = self.describe_failure(status, &read_body(response).await.unwrap_or_default());
                reply.fail(classify(&failure), &failure);
                return None;
            }
            match read_lines(&mut response, |line| read(&mut reply, line, micros_since(start))).await {
                Ok(()) => Some(response),
                Err(why) => {
                    reply.fail(Outcome::IncompleteStream, &why);
                    None
                }
            }
        };
        let ended = timeout(limit, exchange).await;
        reply.wall_us = Some(micros_since(start));
        match ended {
            Err(_) => reply
                .fail(Outcome::Timeout, &format!("no whole reply in {}", humantime::format_duration(limit))),
            // Reading the end of the body keeps the connection open for the next request.
            Ok(Some(mut response)) => _ = timeout(Duration::from_millis(5), response.chunk()).await,
            Ok(None) => {}
        }
        self.make_storable(&mut reply);
        reply
    }
}

async fn read_lines(
    response: &mut Response,
    mut read: impl FnMut(&[u8]) -> ControlFlow<()>,
) -> Result<(), String> {
    let mut line = Vec::new();
    let mut ends = |line: &[u8]| !line.trim_ascii().is_empty() && read(line.trim_ascii()).is_break();
    while let Some(chunk) = response.chunk().await.map_err(root_cause)? {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                if ends(&line) {
                    return Ok(());
                }
                line.clear();
            }
        }
        if line.len() > MAX_LINE_BYTES {
            return Err("one line of the stream is longer than 16 MiB".to_owned());
        }
        // A stream that is always ready must still let the time limit fire.
        tokio::task::coop::consume_budget().await;
    }
    if ends(&line) { Ok(()) } else { Err("the stream ended before the reply was done".to_owned()) }
}

async fn read_body(mut response: Response) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= MAX_LINE_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The text of an `error` member, which is a string or an object with a `message`.
pub(super) fn error_text(error: &Value) -> String {
    error.as_str().or(error["message"].as_str()).map_or_else(|| error.to_string(), str::to_owned)
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

fn micros_since(start: Instant) -> u64 {
    start.elapsed().as_micros() as u64
}
