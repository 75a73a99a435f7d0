//! `jsonassay init`.

use std::path::{Path, PathBuf};

use super::{Exit, output};
use crate::error::{Error, Result};
use crate::files::write_atomically;
use crate::suite::scaffold;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The folder for the new suite
    dir: PathBuf,
    /// Your JSON Schema, such as Pydantic's model_json_schema()
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
}

pub fn execute(args: &Args) -> Result<Exit> {
    let folder = std::path::absolute(&args.dir).map_err(|cause| Error::cannot_read(&args.dir, &cause))?;
    let name = folder.file_name().map_or("suite".into(), |name| name.to_string_lossy());
    let mut files: Vec<_> = scaffold(&name, args.schema.as_deref())?;
    // The user's schema may already be where the suite wants it.
    files.retain(|(name, _)| {
        !args.schema.as_ref().is_some_and(|schema| is_same_file(schema, &args.dir.join(name)))
    });
    if let Some(taken) =
        files.iter().map(|(name, _)| args.dir.join(name)).find(|path| path.symlink_metadata().is_ok())
    {
        return Err(Error::input(format!("{} already exists", taken.display()))
            .help("choose another folder: nothing is overwritten"));
    }
    files.iter().try_for_each(|(name, text)| write_atomically(&args.dir.join(name), text.as_bytes()))?;

    let dir = args.dir.display();
    output::page(|page| {
        let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
        page.heading(&format!("Wrote {} in {dir}", names.join(", ")));
        page.bullet(
            "Describe the task in suite.toml, and put your documents and their answers in cases.jsonl.",
        );
        page.bullet(&format!("Then: jsonassay check {dir}"));
        page.bullet(&format!("Then: jsonassay run {dir} --model MODEL"));
    })?;
    Ok(Exit::Success)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
