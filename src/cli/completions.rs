//! `jsonassay completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Exit, output};
use crate::error::Result;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    shell: Shell,
}

pub fn execute(args: &Args) -> Result<Exit> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
    output::write(|out| out.write_all(&script))?;
    Ok(Exit::Success)
}
