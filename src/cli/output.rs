//! Results go to standard output, and messages to standard error. A closed pipe is never a failure.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use super::Exit;
use crate::error::{Error, Result};
use crate::report::terminal::{BAD, HEADING, Page};
use crate::report::text::visible;

const NARROWEST: usize = 80;
const WIDEST: usize = 160;

/// Writes a result exactly as it is rendered. An [`Error`] inside an I/O error comes back out.
pub fn write(render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    finished(render(&mut out).and_then(|()| out.flush()))
}

/// Prints a page as wide as the terminal, in colour only where that is wanted.
pub fn page(render: impl FnOnce(&mut Page)) -> Result<()> {
    let columns = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    let mut page = Page::new(columns.map_or(NARROWEST, |columns| columns.min(WIDEST)));
    render(&mut page);
    finished(anstream::stdout().write_all(page.finish().as_bytes()))
}

/// A page for a file.
pub fn plain(render: impl FnOnce(&mut Page)) -> String {
    let mut page = Page::new(NARROWEST);
    render(&mut page);
    anstream::adapter::strip_str(&page.finish()).to_string()
}

fn finished(written: io::Result<()>) -> Result<()> {
    match written {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(cause
            .downcast::<Error>()
            .unwrap_or_else(|cause| Error::cannot_write(Path::new("standard output"), &cause))),
        _ => Ok(()),
    }
}

pub fn message(text: &str) {
    _ = writeln!(io::stderr(), "{}", visible(text));
}

/// Prints an error, and gives its exit code.
pub fn error(error: &Error) -> Exit {
    let mut text = format!("{BAD}error{BAD:#}: {}\n", visible(&error.message));
    text.extend(error.details.iter().map(|line| format!("  {}\n", visible(line))));
    text.extend(error.help.iter().map(|help| format!("{HEADING}help{HEADING:#}: {}\n", visible(help))));
    _ = anstream::stderr().write_all(text.as_bytes());
    error.kind.into()
}
