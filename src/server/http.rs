//! HTTP to the named server and nowhere else: no proxy, no redirect, no retry behind our back.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;

use super::{Endpoint, Outcome, Reply};
use crate::error::{Error, Result};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// For questions that need no model, such as the version.
pub(super) const QUESTION_LIMIT: Duration = Duration::from_secs(30);
const MAX_LINE_BYTES: usize = 16 << 20;

pub(super) struct Http {
    pub endpoint: Endpoint,
    client: Client,
    /// The remedy when the server does not answer.
    start_hint: &'static str,
}

impl Http {
    pub fn new(endpoint: Endpoint, start_hint: &'static str) -> Result<Self> {
        let mut builder = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(CONNECT_LIMIT);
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

    fn post(&self, path: &str, body: String) -> RequestBuilder {
        self.client.post(self.endpoint.join(path)).header(CONTENT_TYPE, "application/json").body(body)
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
            None => self.client.get(self.endpoint.join(path)),
        };
        let unreachable = |cause: reqwest::Error| {
            Error::unavailable(format!("cannot reach the server at {}: {}", self.endpoint, root_cause(cause)))
                .help(self.start_hint)
        };
        let response = request.timeout(limit).send().await.map_err(unreachable)?;
        let status = response.status();
        let body = read_body(response).await.map_err(unreachable)?;
        let unexpected = |what: String| {
            Error::unavailable(format!("{}{path} answered {what}", self.endpoint))
                .help("check that the URL and --server name the right server, and read its log")
        };
        if !status.is_success() {
            return Err(unexpected(describe_failure(status, &body)));
        }
        serde_json::from_slice(&body).map_err(|cause| unexpected(format!("something unexpected: {cause}")))
    }

    /// Sends a timed request and hands each line of the answer, with its arrival time, to `read`, which breaks
    /// at the last one. `classify` names the outcome for the text of an HTTP error.
    pub async fn stream(
        &self,
        path: &str,
        body: String,
        limit: Duration,
        classify: impl Fn(&str) -> Outcome,
        mut read: impl FnMut(&mut Reply, &[u8], u64) -> ControlFlow<()>,
    ) -> Reply {
        let request = self.post(path, body);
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
                let failure = describe_failure(status, &read_body(response).await.unwrap_or_default());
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

fn describe_failure(status: StatusCode, body: &[u8]) -> String {
    let text = match serde_json::from_slice::<Value>(body) {
        Ok(json) if !json["error"].is_null() => error_text(&json["error"]),
        _ if status.is_redirection() => "a redirect, which is never followed".to_owned(),
        _ => String::from_utf8_lossy(&body[..body.len().min(300)]).trim().to_owned(),
    };
    format!("HTTP {}: {text}", status.as_u16())
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

fn micros_since(start: Instant) -> u64 {
    start.elapsed().as_micros() as u64
}
