//! `jsonassay verify`.

use std::path::{Path, PathBuf};

use super::server_args::ServerArgs;
use super::{Exit, output};
use crate::environment::{Difference, Manifest, Stack};
use crate::error::Result;
use crate::report::terminal;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The manifest
    file: PathBuf,
    #[command(flatten)]
    server: ServerArgs,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let stack = verified(&args.server.applied_to(Manifest::read(&args.file)?)?, &args.file).await?;
    output::page(|page| {
        page.heading(&format!("The stack matches {}", args.file.display()));
        terminal::stack(page, &stack.manifest);
        for Difference { field, old, new, .. } in &stack.tolerated {
            page.bullet(&format!("Not drift: {field} was {old}, and is {new}."));
        }
    })?;
    Ok(Exit::Success)
}

/// The live stack, if it is the one that was frozen in `file`.
pub async fn verified(frozen: &Manifest, file: &Path) -> Result<Stack> {
    let renewed = file.with_file_name(format!("{}-new.toml", file.file_stem().unwrap_or_default().display()));
    let remedy =
        format!("freeze the new stack: jsonassay freeze {} --like {}", renewed.display(), file.display());
    Stack::verify(frozen, &file.display().to_string(), &remedy).await
}
