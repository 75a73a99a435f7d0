//! The options that Ollama reads. It ignores any other name without a word.

use super::Release;
use crate::error::{Error, Result, suggest};
use crate::server::{Options, Setting};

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
    for (name, value) in options {
        let name = name.as_str();
        let is_number = matches!(value, Setting::Integer(_) | Setting::Number(_));
        let taken =
            |remedy| Err(Error::input(format!("the option `{name}` is set by jsonassay")).help(remedy));
        let (fits, expected) = match name {
            "num_ctx" => return taken("use `context`"),
            "num_predict" => return taken("use `max_tokens`"),
            "seed" => return taken("use --seed: each attempt gets a seed derived from it"),
            "stop" => (matches!(value, Setting::List(_)), "a list of strings, such as [\"END\"]"),
            "use_mmap" => (matches!(value, Setting::Flag(_)), "true or false"),
            _ if INTEGERS.contains(&name) => (matches!(value, Setting::Integer(_)), "a whole number"),
            _ if NUMBERS.contains(&name) || (has_mirostat && MIROSTAT.contains(&name)) => {
                (is_number, "a number")
            }
            _ => {
                let others = ["stop", "use_mmap", "context", "max_tokens", "think", "prompt"];
                return Err(Error::input(format!("this Ollama has no option `{name}`, and would ignore it"))
                    .help(suggest(name, NUMBERS.into_iter().chain(INTEGERS).chain(others))));
            }
        };
        if !fits {
            return Err(
                Error::input(format!("the option `{name}` is {value}")).help(format!("make it {expected}"))
            );
        }
    }
    Ok(())
}
