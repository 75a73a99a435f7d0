//! Measures whether a local model returns JSON that parses, fits a schema and says what the document said.
//!
//! Data flows one way: a module imports only modules declared above it.

pub mod error;

pub mod digest;
pub mod files;
pub mod json;
pub mod words;

pub mod suite;

pub mod judge;

pub mod check;

pub mod stats;

pub mod server;

pub mod environment;

pub mod probe;

pub mod record;

pub mod runner;

pub mod analysis;

pub mod report;

pub mod cli;
