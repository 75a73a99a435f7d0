//! `jsonassay freeze`.

use std::path::{Path, PathBuf};

use super::server_args::ServerArgs;
use super::{Exit, output};
use crate::environment::{Hashing, Manifest, Stack};
use crate::error::{Error, Result};
use crate::files::write_atomically;
use crate::report::terminal;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("source").required(true).args(["model", "like"]))]
pub struct Args {
    /// The manifest to write. An earlier one of that name is kept beside it
    file: PathBuf,
    /// A model, or a named candidate with settings: fast=qwen3:8b,think=false,temperature=0
    #[arg(long, value_name = "SPEC")]
    model: Vec<String>,
    /// Keep what was chosen in this manifest, and renew what is observed
    #[arg(long, value_name = "FILE")]
    like: Option<PathBuf>,
    /// How many requests are in flight at once [default: 1]
    #[arg(long, value_name = "N", conflicts_with = "like")]
    concurrency: Option<u32>,
    #[command(flatten)]
    server: ServerArgs,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let chosen = match &args.like {
        Some(like) => args.server.applied_to(Manifest::read(like)?)?,
        None => args.server.manifest_of(&args.model, args.concurrency)?,
    };
    if args.file.metadata().is_ok_and(|file| file.len() > 0) && Manifest::read(&args.file).is_err() {
        return Err(Error::input(format!("{} exists, and is not a manifest", args.file.display()))
            .help("choose another name"));
    }
    let manifest = Stack::freeze(chosen, Hashing::Read).await?.manifest;
    let text = manifest.to_toml();
    keep_earlier(&args.file, &text)?;
    write_atomically(&args.file, text.as_bytes())?;
    output::page(|page| {
        page.heading(&format!("Froze {}", args.file.display()));
        terminal::stack(page, &manifest);
    })?;
    Ok(Exit::Success)
}

/// The earlier manifest may be the only record of a stack that is gone.
fn keep_earlier(file: &Path, replacement: &str) -> Result<()> {
    let Ok(earlier) = std::fs::read(file) else { return Ok(()) };
    if earlier.is_empty() || earlier == replacement.as_bytes() {
        return Ok(());
    }
    let copy =
        (1..).map(|number: u32| file.with_added_extension(number.to_string())).find(|copy| !copy.exists());
    let copy = copy.expect("some number is free");
    write_atomically(&copy, &earlier)?;
    output::message(&format!("The earlier manifest is kept as {}", copy.display()));
    Ok(())
}
