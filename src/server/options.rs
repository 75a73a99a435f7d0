//! Checks sampling options against those that a server reads. Servers ignore any other name without a word.

use super::{Options, Setting};
use crate::error::{Error, Result, suggest};

/// A server's options by type. Every server also reads `stop`.
#[derive(Default)]
pub(super) struct Known {
    pub numbers: Vec<&'static str>,
    pub integers: Vec<&'static str>,
    pub flags: Vec<&'static str>,
}

impl Known {
    /// `refusal` ends the sentence about an unknown option.
    pub fn check(&self, options: &Options, refusal: &str) -> Result<()> {
        for (name, value) in options {
            let name = name.as_str();
            let taken =
                |remedy| Err(Error::input(format!("the option `{name}` is set by jsonassay")).help(remedy));
            let (fits, expected) = match name {
                "num_ctx" | "n_ctx" => return taken("use `context`"),
                "num_predict" | "n_predict" | "max_tokens" | "max_completion_tokens" => {
                    return taken("use the candidate's `max_tokens`");
                }
                "seed" => return taken("use --seed: each attempt gets a seed derived from it"),
                "stop" => (matches!(value, Setting::List(_)), "a list of strings, such as [\"END\"]"),
                _ if self.flags.contains(&name) => (matches!(value, Setting::Flag(_)), "true or false"),
                _ if self.integers.contains(&name) => {
                    (matches!(value, Setting::Integer(_)), "a whole number")
                }
                _ if self.numbers.contains(&name) => {
                    (matches!(value, Setting::Integer(_) | Setting::Number(_)), "a number")
                }
                _ => return Err(self.unknown(name, refusal)),
            };
            if !fits {
                return Err(Error::input(format!("the option `{name}` is {value}"))
                    .help(format!("make it {expected}")));
            }
        }
        Ok(())
    }

    fn unknown(&self, name: &str, refusal: &str) -> Error {
        let settings = ["stop", "context", "max_tokens", "think", "prompt", "url", "server", "binary"];
        let known = [&self.numbers[..], &self.integers, &self.flags, &settings].concat();
        Error::input(format!("the option `{name}` {refusal}")).help(suggest(name, known))
    }
}
