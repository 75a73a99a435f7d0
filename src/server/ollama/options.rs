//! The options that Ollama reads.

use super::Release;
use crate::error::Result;
use crate::server::Options;
use crate::server::options::Known;

const NUMBERS: [&str; 7] =
    ["temperature", "top_p", "min_p", "typical_p", "repeat_penalty", "presence_penalty", "frequency_penalty"];
const INTEGERS: [&str; 8] = [
    "top_k",
    "repeat_last_n",
    "num_keep",
    "num_batch",
    "num_gpu",
    "main_gpu",
    "num_thread",
    "draft_num_predict",
];
const MIROSTAT: [&str; 3] = ["mirostat", "mirostat_tau", "mirostat_eta"];
const MIROSTAT_REMOVED: Release = (0, 7, 0);

pub(super) fn check(options: &Options, release: Option<Release>) -> Result<()> {
    let has_mirostat = release.is_none_or(|release| release < MIROSTAT_REMOVED);
    let numbers = [&NUMBERS[..], if has_mirostat { &MIROSTAT } else { &[] }].concat();
    Known { numbers, integers: INTEGERS.to_vec(), flags: vec!["use_mmap"] }
        .check(options, "is unknown to this Ollama, which would ignore it")
}
