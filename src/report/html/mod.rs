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
const DATA_ELEMENT: &str = r#"<script type="application/json" id="data">"#;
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
    let (json, sample) = explorer.map(|Explorer { json, sample }| (json, sample)).unzip();
    let context = context! {
        document => Serde(document),
        has_details,
        evidence => Serde(evidence),
        explorer => json.is_some(),
        sample => sample.flatten(),
        policy => Value::from_safe_string(policy),
        style,
        script,
        version => env!("CARGO_PKG_VERSION"),
    };
    let page = template::render(&TEMPLATES, context);
    match json {
        Some(json) => with_data(&page, &json),
        None => page,
    }
}

/// The data goes in last, because it may be large and a template would copy it several times.
fn with_data(page: &str, json: &str) -> String {
    let (before, after) =
        page.split_once(DATA_ELEMENT).expect("a page with an explorer has a place for its data");
    let mut whole = String::with_capacity(page.len() + json.len() + 5 * json.matches('<').count());
    whole.extend([before, DATA_ELEMENT]);
    // In JSON, `<` occurs only inside strings, where it could end the element.
    whole.extend(json.split('<').flat_map(|part| ["\\u003c", part]).skip(1));
    whole + after
}

/// One of our own sources, and the hash that lets it through the page's policy.
fn inline(source: &str) -> (Value, String) {
    // A browser hashes the text after it has made the same change.
    let source = source.replace("\r\n", "\n");
    let hash = format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(&source)));
    (Value::from_safe_string(source), hash)
}
