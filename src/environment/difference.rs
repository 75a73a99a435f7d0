//! What differs between two observations of a stack, and whether that is drift.

use serde::{Deserialize, Serialize};

use super::{Candidate, ServerSpec};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    pub field: String,
    pub old: String,
    pub new: String,
    /// Whether it makes this another stack. An OS patch does not, nor does hardware that cannot be seen.
    pub drift: bool,
}

#[derive(Clone, Copy)]
enum Weight {
    /// Drift, also when it can no longer be observed.
    Essential,
    /// Drift when both values are known.
    WhenSeen,
    Noted,
}

struct Differences {
    prefix: String,
    found: Vec<Difference>,
}

impl Differences {
    /// A value that was never frozen cannot differ.
    fn add<T: PartialEq + ToString>(&mut self, field: &str, weight: Weight, old: Option<T>, new: Option<T>) {
        let Some(old) = old.filter(|old| Some(old) != new.as_ref()) else { return };
        let drift = match weight {
            Weight::Essential => true,
            Weight::WhenSeen => new.is_some(),
            Weight::Noted => false,
        };
        let new = new.map_or_else(|| "unknown".to_owned(), |new| new.to_string());
        self.found.push(Difference {
            field: format!("{}{field}", self.prefix),
            old: old.to_string(),
            new,
            drift,
        });
    }
}

pub fn server_differences(old: &ServerSpec, new: &ServerSpec) -> Vec<Difference> {
    let mut list = Differences { prefix: String::new(), found: Vec::new() };
    list.add("server kind", Weight::Essential, Some(old.kind), Some(new.kind));
    list.add("server version", Weight::Essential, old.version(), new.version());
    let facts = [old, new].map(|server| server.observed.clone().unwrap_or_default());
    let [then, now] = facts.each_ref();
    list.add("server software", Weight::Essential, then.software, now.software);
    list.add("server binary", Weight::Essential, then.binary_sha256.as_ref(), now.binary_sha256.as_ref());
    let seen_before = old.hardware().is_some();
    let [old, new] = [old, new].map(|server| server.hardware().cloned().unwrap_or_default());
    // A GPU that appears on a machine where none was seen is another stack too.
    let old_gpu = old.gpu.or_else(|| (seen_before && new.gpu.is_some()).then(|| "none".to_owned()));
    list.add("CPU", Weight::WhenSeen, old.cpu, new.cpu);
    list.add("GPU", Weight::WhenSeen, old_gpu, new.gpu);
    list.add("GPU driver", Weight::WhenSeen, old.driver, new.driver);
    list.add("cores", Weight::Noted, old.cores, new.cores);
    list.add("memory (MiB)", Weight::Noted, old.memory_mib, new.memory_mib);
    list.add("GPU memory (MiB)", Weight::Noted, old.gpu_memory_mib, new.gpu_memory_mib);
    list.add("OS", Weight::Noted, old.os, new.os);
    list.found
}

pub fn candidate_differences(old: &Candidate, new: &Candidate) -> Vec<Difference> {
    let mut list = Differences { prefix: format!("{} ", new.name), found: Vec::new() };
    let [old, new] = [old, new].map(|candidate| candidate.observed.clone().unwrap_or_default());
    let joined = |hashes: Vec<String>| if hashes.is_empty() { "none".to_owned() } else { hashes.join(" + ") };
    // The digest also covers the licence, so it decides only where nothing else identifies the weights.
    let digest = if old.weights_sha256.is_some() { Weight::Noted } else { Weight::Essential };
    list.add("weights", Weight::Essential, old.weights_sha256, new.weights_sha256);
    list.add("quantization", Weight::Essential, old.quantization, new.quantization);
    list.add(
        "adapters and projectors",
        Weight::Essential,
        old.addons_sha256.map(joined),
        new.addons_sha256.map(joined),
    );
    list.add("template", Weight::Essential, old.template_sha256, new.template_sha256);
    list.add("system prompt", Weight::Essential, old.system_sha256, new.system_sha256);
    list.add("parameters", Weight::Essential, old.parameters_sha256, new.parameters_sha256);
    list.add("manifest digest", digest, old.manifest_digest, new.manifest_digest);
    if old.source.is_some() {
        list.add("source", digest, old.source, new.source);
        list.add("size (bytes)", digest, old.size_bytes, new.size_bytes);
    }
    if old.context_fixed {
        list.add("context", Weight::Essential, old.context_limit, new.context_limit);
    }
    list.add("parallel slots", Weight::WhenSeen, old.slots, new.slots);
    list.found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::environment::{Hardware, ServerFacts};

    fn on(hardware: Option<Hardware>) -> ServerSpec {
        ServerSpec {
            observed: Some(ServerFacts { hardware, ..ServerFacts::default() }),
            ..ServerSpec::default()
        }
    }

    fn drift(old: &Hardware, new: Option<Hardware>) -> Vec<(String, bool)> {
        server_differences(&on(Some(old.clone())), &on(new))
            .into_iter()
            .map(|found| (found.field, found.drift))
            .collect()
    }

    #[test]
    fn a_new_driver_is_drift_and_an_os_patch_or_unseen_hardware_is_not() {
        let old = Hardware { driver: Some("570".into()), os: Some("6.1".into()), ..Hardware::default() };
        let new = Hardware { driver: Some("580".into()), os: Some("6.2".into()), ..Hardware::default() };
        assert_eq!(drift(&old, Some(new)), [("GPU driver".into(), true), ("OS".into(), false)]);
        assert_eq!(drift(&old, None), [("GPU driver".into(), false), ("OS".into(), false)]);
    }
}
