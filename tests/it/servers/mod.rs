//! Managed servers, servers with OpenAI's API, several servers in one run, the canary and the GPU.

mod canary;
#[cfg(target_os = "linux")]
mod gpu;
#[cfg(unix)]
mod managed;
mod openai;
#[cfg(unix)]
mod real;
mod several;
