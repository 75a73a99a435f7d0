//! Where servers that share OpenAI's API differ: their options, their caches and how thinking is set.

use serde_json::{Value, json};

use crate::server::options::Known;
use crate::server::{PromptCache, Think};
use crate::spelled_enum;

spelled_enum! {
    /// The software behind an OpenAI-compatible API, where it names itself.
    Dialect {
        LlamaCpp = "llama.cpp",
        Vllm = "vLLM",
        LmStudio = "LM Studio",
    }
}

/// Reads the `owned_by` of a listed model.
pub(super) fn of_owner(owner: &str) -> Option<Dialect> {
    match owner {
        "llamacpp" => Some(Dialect::LlamaCpp),
        "vllm" => Some(Dialect::Vllm),
        "organization_owner" => Some(Dialect::LmStudio),
        _ => None,
    }
}

/// Whether an overlong prompt is known to be refused, and never cut.
pub(super) fn refuses_overflow(dialect: Option<Dialect>) -> bool {
    matches!(dialect, Some(Dialect::LlamaCpp | Dialect::Vllm))
}

/// These servers cannot be made to forget, so reuse is turned off wherever a request can do that.
pub(super) fn prompt_cache(dialect: Option<Dialect>) -> PromptCache {
    match dialect {
        Some(Dialect::LlamaCpp | Dialect::Vllm) => PromptCache::Off,
        Some(Dialect::LmStudio) | None => PromptCache::Unknown,
    }
}

/// The member of a request that keeps the server from reusing any earlier prompt.
pub(super) fn no_reuse(dialect: Option<Dialect>) -> Option<(&'static str, Value)> {
    match dialect? {
        Dialect::LlamaCpp => Some(("cache_prompt", false.into())),
        // Prompts share their cache only where they share the salt.
        Dialect::Vllm => Some(("cache_salt", chrono::Utc::now().timestamp_nanos_opt()?.to_string().into())),
        Dialect::LmStudio => None,
    }
}

pub(super) fn thinking(dialect: Option<Dialect>, think: &Think) -> Option<(&'static str, Value)> {
    let through_template = matches!(dialect, Some(Dialect::LlamaCpp | Dialect::Vllm));
    match think {
        Think::Switch(on) if through_template => {
            Some(("chat_template_kwargs", json!({"enable_thinking": on})))
        }
        Think::Level(level) if dialect == Some(Dialect::LlamaCpp) => {
            Some(("chat_template_kwargs", json!({"enable_thinking": true, "reasoning_effort": level})))
        }
        Think::Level(level) => Some(("reasoning_effort", level.as_str().into())),
        Think::Switch(false) => Some(("reasoning_effort", "none".into())),
        Think::Switch(true) => None,
    }
}

pub(super) fn options(dialect: Option<Dialect>) -> Known {
    const STANDARD: &[&str] = &["temperature", "top_p", "presence_penalty", "frequency_penalty"];
    let (numbers, integers): (&[&str], &[&str]) = match dialect {
        Some(Dialect::LlamaCpp) => (
            &[
                "min_p",
                "typical_p",
                "repeat_penalty",
                "top_n_sigma",
                "dynatemp_range",
                "dynatemp_exponent",
                "xtc_probability",
                "xtc_threshold",
                "dry_multiplier",
                "dry_base",
                "mirostat_tau",
                "mirostat_eta",
            ],
            &["top_k", "repeat_last_n", "dry_allowed_length", "dry_penalty_last_n", "mirostat"],
        ),
        Some(Dialect::Vllm) => (&["min_p", "repetition_penalty"], &["top_k", "min_tokens"]),
        Some(Dialect::LmStudio) => (&["repeat_penalty"], &["top_k"]),
        None => (&[], &[]),
    };
    Known { numbers: [STANDARD, numbers].concat(), integers: integers.to_vec(), ..Known::default() }
}
