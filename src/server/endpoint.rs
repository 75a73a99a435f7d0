//! A server's address, read as Ollama reads `OLLAMA_HOST`, with any credentials kept out of sight.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};

use percent_encoding::percent_decode_str;
use reqwest::Url;

use crate::error::{Error, Result};

const OLLAMA_PORT: u16 = 11434;

#[derive(Clone, PartialEq, Eq)]
pub struct Endpoint {
    /// May hold credentials, so it is only ever handed to the HTTP client.
    url: Url,
    key: Option<String>,
}

impl Endpoint {
    /// A bare host means port 11434, `http://host` means port 80, and `0.0.0.0` means loopback.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().trim_matches(['"', '\'']);
        let spelled_out = if text.contains("://") { text.to_owned() } else { with_defaults(text) };
        // The text is not echoed: it may hold a password.
        let invalid = |why: &dyn fmt::Display| {
            Error::input(format!("the server's URL is not valid: {why}"))
                .help("write it like http://127.0.0.1:11434, in --url, OLLAMA_HOST or the manifest")
        };
        let mut url = Url::parse(&spelled_out).map_err(|cause| invalid(&cause))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(invalid(&"it must start with http:// or https://"));
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err(invalid(&"it may not have a `?` or `#` part"));
        }
        if let Some(loopback) = match url.host_str() {
            Some("0.0.0.0") => Some("127.0.0.1"),
            Some("[::]") => Some("[::1]"),
            _ => None,
        } {
            url.set_host(Some(loopback)).map_err(|cause| invalid(&cause))?;
        }
        Ok(Self { url, key: None })
    }

    /// The same address with an API key, unless that is empty or cannot stand in a header.
    pub fn with_key(self, key: &str) -> Option<Self> {
        let fits = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ');
        fits.then(|| Self { key: Some(key.to_owned()), ..self })
    }

    pub(super) fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// Takes the key and the password out of a server's words, also where they are escaped as in JSON.
    pub(super) fn redact(&self, text: &str) -> String {
        let password = self.url.password().map(|typed| percent_decode_str(typed).decode_utf8_lossy());
        let secrets = self.key().into_iter().chain(password.as_deref());
        secrets.fold(text.to_owned(), |text, secret| {
            let escaped = secret.replace('\\', "\\\\").replace('"', "\\\"");
            let spellings = [&escaped.replace('/', "\\/"), &escaped, secret];
            spellings.iter().fold(text, |text, spelling| text.replace(spelling, "•••"))
        })
    }

    /// The server's root, and whether the address had OpenAI's `/v1` after it.
    pub(super) fn without_v1(mut self) -> (Self, bool) {
        let root = self.url.path().trim_end_matches('/').strip_suffix("/v1").map(str::to_owned);
        root.iter().for_each(|root| self.url.set_path(root));
        (self, root.is_some())
    }

    pub(super) fn has_path(&self) -> bool {
        self.url.path() != "/"
    }

    pub fn port(&self) -> u16 {
        self.url.port_or_known_default().unwrap_or(OLLAMA_PORT)
    }

    /// The host, where it is written as an address.
    pub fn ip(&self) -> Option<IpAddr> {
        self.url.host_str()?.trim_matches(['[', ']']).parse().ok()
    }

    pub fn is_loopback(&self) -> bool {
        self.ip().map_or(self.url.host_str() == Some("localhost"), |ip| ip.is_loopback())
    }

    /// The same for every spelling of one loopback server.
    pub fn identity(&self) -> String {
        let host = if self.is_loopback() { "localhost" } else { self.url.host_str().unwrap_or_default() };
        format!("{host}:{}", self.port())
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.url.scheme() == "https"
    }

    pub(super) fn join(&self, path: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        url
    }
}

fn with_defaults(text: &str) -> String {
    let (authority, path) = text.split_at(text.find('/').unwrap_or(text.len()));
    let (credentials, address) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let address = match address.rsplit_once(':') {
        _ if address.is_empty() => format!("127.0.0.1:{OLLAMA_PORT}"),
        _ if address.parse::<Ipv6Addr>().is_ok() => format!("[{address}]:{OLLAMA_PORT}"),
        Some(("", port)) => format!("127.0.0.1:{port}"),
        Some(_) if !address.ends_with(']') => address.to_owned(),
        _ => format!("{address}:{OLLAMA_PORT}"),
    };
    format!("http://{credentials}{address}{path}")
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.url.origin().ascii_serialization(), self.url.path().trim_end_matches('/'))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_ollama_reads_them() {
        for (typed, meant) in [
            ("", "http://127.0.0.1:11434"),
            ("gpu-box", "http://gpu-box:11434"),
            ("gpu-box:80", "http://gpu-box"),
            (":8080", "http://127.0.0.1:8080"),
            ("http://gpu-box", "http://gpu-box"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            (" \"0.0.0.0:9\" ", "http://127.0.0.1:9"),
            ("::", "http://[::1]:11434"),
            ("[::1]", "http://[::1]:11434"),
            ("https://gpu-box/ollama/", "https://gpu-box/ollama"),
        ] {
            assert_eq!(Endpoint::parse(typed).unwrap().to_string(), meant, "{typed}");
        }
    }

    #[test]
    fn credentials_are_sent_but_never_shown() {
        let endpoint = Endpoint::parse("team:hunter2@gpu-box").unwrap();
        assert_eq!(format!("{endpoint} {endpoint:?}"), "http://gpu-box:11434 http://gpu-box:11434");
        assert_eq!(endpoint.join("/api/chat").password(), Some("hunter2"));
        assert!(!Endpoint::parse("ftp://team:hunter2@gpu-box").unwrap_err().to_string().contains("hunter2"));
    }
}
