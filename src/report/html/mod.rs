//! `html`: one file that needs nothing else. Only the case explorer needs JavaScript.

mod explorer;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::value::Serde;
use minijinja::{Value, context};
use sha2::{Digest, Sha256};

pub use self::explorer::{Explorer, Flips, Source};
use super::document::{Document, Section};
use super::template;

const TEMPLATES: [(&str, &str); 3] = [
    ("page", include_str!("page/page.html")),
    ("blocks", include_str!("page/blocks.html")),
    ("explorer", include_str!("page/explorer.html")),
];
const STYLE: &str = concat!(
    include_str!("page/page.css"),
    include_str!("page/blocks.css"),
    include_str!("page/explorer.css"),
    include_str!("page/print.css"),
);
const SCRIPT: &str = concat!(
    include_str!("page/data.js"),
    include_str!("page/filters.js"),
    include_str!("page/case.js"),
    include_str!("page/explorer.js"),
);

/// What a full page holds beyond its document: the inputs, keys and replies behind the figures.
pub enum Details {
    Cases(Explorer),
    Evidence(Section),
}

pub fn render(document: &Document, details: Option<Details>) -> String {
    let has_details = details.is_some();
    let (explorer, evidence) = match details {
        Some(Details::Cases(explorer)) => (Some(explorer), None),
        Some(Details::Evidence(section)) => (None, Some(section)),
        None => (None, None),
    };
    let ((style, style_hash), (script, script_hash)) = (inline(STYLE), inline(SCRIPT));
    let scripts = if explorer.is_some() { script_hash.as_str() } else { "'none'" };
    let policy = format!(
        "default-src 'none'; style-src {style_hash}; script-src {scripts}; img-src data:; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'"
    );
    let explorer = explorer.map(|Explorer { json, sample }| {
        // In JSON, `<` occurs only inside strings, where it could end the script element.
        context! { json => Value::from_safe_string(json.replace('<', "\\u003c")), sample }
    });
    let policy = Value::from_safe_string(policy);
    let version = env!("CARGO_PKG_VERSION");
    template::render(
        &TEMPLATES,
        context! { document => Serde(document), has_details, evidence => Serde(evidence), explorer, policy, style, script, version },
    )
}

/// One of our own sources, and the hash that lets it through the page's policy.
fn inline(source: &str) -> (Value, String) {
    // A browser hashes the text after it has made the same change.
    let source = source.replace("\r\n", "\n");
    let hash = format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(&source)));
    (Value::from_safe_string(source), hash)
}
