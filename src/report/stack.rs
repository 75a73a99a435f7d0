//! Servers and candidates in words, the same in every format.

use crate::environment::{Candidate, ServerSpec};
use crate::server::Launch;
use crate::words::count;

pub fn describe_server(server: &ServerSpec, is_one_of_several: bool) -> String {
    let mut parts = vec![identity(server, is_one_of_several)];
    parts.extend(server.managed.as_ref().map(launch));
    parts.extend((server.concurrency > 1).then(|| format!("{} requests at once", server.concurrency)));
    format!("{}, on {}", parts.join(", "), hardware(server))
}

pub fn identity(server: &ServerSpec, is_one_of_several: bool) -> String {
    let software = server.observed.as_ref().and_then(|facts| facts.software);
    let software = software.map(|name| format!(" ({name})")).unwrap_or_default();
    let version = server.version().unwrap_or("of unknown version");
    let place = if is_one_of_several && server.managed.is_none() {
        format!(" at {}", server.url)
    } else {
        String::new()
    };
    format!("{}{software} {version}{place}", server.kind)
}

fn launch(launch: &Launch) -> String {
    let parts = [
        Some(count(launch.parallel.unwrap_or(1), "slot")),
        Some(format!("{} KV cache", launch.kv_cache)),
        launch.flash_attention.map(|on| format!("flash attention {}", if on { "on" } else { "off" })),
        launch.threads.map(|threads| count(threads, "thread")),
        launch.gpu_layers.map(|layers| count(layers, "GPU layer")),
    ];
    format!("managed ({})", Vec::from_iter(parts.into_iter().flatten()).join(", "))
}

fn hardware(server: &ServerSpec) -> String {
    let mut parts = Vec::new();
    if let Some(hardware) = server.hardware() {
        parts.extend(hardware.gpu.iter().filter(|gpu| *gpu != "none").chain(&hardware.cpu).cloned());
        parts.extend(hardware.cores.map(|cores| count(cores, "core")));
    }
    parts.extend(server.declared.iter().map(|(name, value)| format!("{name} {value} (declared)")));
    if parts.is_empty() { "unknown hardware".to_owned() } else { parts.join(", ") }
}

pub fn describe_candidate(candidate: &Candidate) -> String {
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
    if facts.context_fixed {
        parts.push(match (candidate.context, facts.context_limit) {
            (Some(tokens), None) => format!("context {tokens} (declared)"),
            (Some(tokens), _) | (None, Some(tokens)) => format!("context {tokens}"),
            (None, None) => "context unknown".to_owned(),
        });
    }
    parts.extend(candidate.think.as_ref().map(|think| format!("think={think}")));
    parts.extend(candidate.prompt.as_ref().map(|prompt| format!("prompt={prompt}")));
    parts.extend(candidate.options.iter().map(|(name, value)| format!("{name}={value}")));
    parts.join(", ")
}
