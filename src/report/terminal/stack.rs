//! A manifest in a few lines.

use anstyle::Style;

use super::Page;
use crate::environment::{Candidate, Manifest, ServerSpec};

pub fn stack(page: &mut Page, manifest: &Manifest) {
    let server = &manifest.server;
    let version = server.version().unwrap_or("of unknown version");
    let concurrency = if server.concurrency > 1 {
        format!(", {} requests at once", server.concurrency)
    } else {
        String::new()
    };
    page.paragraph(&format!("Server: {} {version}{concurrency}, on {}", server.kind, hardware(server)));
    for candidate in &manifest.candidates {
        page.styled(Style::new(), "  ", &describe(candidate));
    }
}

fn hardware(server: &ServerSpec) -> String {
    let mut parts = Vec::new();
    if let Some(hardware) = server.hardware() {
        parts.extend(hardware.gpu.iter().filter(|gpu| *gpu != "none").chain(&hardware.cpu).cloned());
        parts.extend(hardware.cores.map(|cores| crate::words::count(cores, "core")));
    }
    parts.extend(server.declared.iter().map(|(name, value)| format!("{name} {value} (declared)")));
    if parts.is_empty() { "unknown hardware".to_owned() } else { parts.join(", ") }
}

fn describe(candidate: &Candidate) -> String {
    let facts = candidate.observed.clone().unwrap_or_default();
    let mut parts = Vec::new();
    parts.extend((candidate.name != candidate.model).then(|| candidate.model.clone()));
    parts.extend(facts.quantization);
    parts.push(match facts.weights_sha256 {
        Some(hash) => {
            let source = if facts.weights_hashed { "" } else { " (the server's word)" };
            format!("weights {}{source}", &hash[..hash.floor_char_boundary(12)])
        }
        None => "weights unknown".to_owned(),
    });
    parts.extend(candidate.think.as_ref().map(|think| format!("think={think}")));
    parts.extend(candidate.prompt.as_ref().map(|prompt| format!("prompt={prompt}")));
    parts.extend(candidate.options.iter().map(|(name, value)| format!("{name}={value}")));
    format!("{}: {}", candidate.name, parts.join(", "))
}
