//! The integration tests, in one binary because linking is slow.

mod method;
mod outcomes;
mod real_ollama;
mod score;
mod simulation;
mod stack;
mod suite;
mod support;
mod survival;
