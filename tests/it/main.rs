//! The integration tests, in one binary because linking is slow.

mod architecture;
mod manual;
mod method;
mod outcomes;
mod probe;
mod probe_suite;
mod real_ollama;
mod reports;
mod score;
mod servers;
mod simulation;
mod stack;
mod stored_formats;
mod suite;
mod support;
mod survival;
mod verdicts;
