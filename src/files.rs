//! Reading the files that users hand us, and replacing files in one step.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result, suggest};

/// Reads UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|cause| Error::cannot_read(path, &cause))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        return Err(not_utf8(path, line));
    }
    Ok(text.into_owned())
}

/// Reads as [`read_text`] does, but a line at a time, each with its number from 1.
pub fn read_lines(path: &Path) -> Result<impl Iterator<Item = Result<(usize, String)>>> {
    let file = File::open(path).map_err(|cause| Error::cannot_read(path, &cause))?;
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    Ok(BufReader::with_capacity(1 << 18, text).lines().zip(1..).map(|(line, number)| match line {
        Ok(line) => Ok((number, line)),
        Err(cause) if cause.kind() == ErrorKind::InvalidData => Err(not_utf8(path, number)),
        Err(cause) => Err(Error::cannot_read(path, &cause)),
    }))
}

fn not_utf8(path: &Path, line: usize) -> Error {
    Error::input("the text is not UTF-8")
        .at(format!("{}:{line}", path.display()))
        .help("save the file as UTF-8 (in a spreadsheet: \"CSV UTF-8\")")
}

/// Writes the whole file or, on failure, leaves the old one as it was.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(contents)?;
        file.commit()
    };
    write().map_err(|cause| Error::cannot_write(path, &cause))
}

/// The line, from 1, that holds a byte offset.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.as_bytes()[..offset.min(text.len())].iter().filter(|&&byte| byte == b'\n').count()
}

/// Parses TOML. An error names `file` and the line, and shows that line.
pub fn parse_toml<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    toml::from_str(text).map_err(|cause| {
        let error = explain_serde(cause.message().trim_end());
        match cause.span().filter(|span| span.end > 0) {
            Some(span) => {
                let line = line_at(text, span.start);
                let source = text.lines().nth(line - 1).unwrap_or_default();
                let shown = &source[..source.floor_char_boundary(160)];
                pasted(error, source).at(format!("{file}:{line}")).detail(format!("{line} | {shown}"))
            }
            None => error.at(file),
        }
    })
}

/// Names what copying from a page or a chat has left in a line that does not parse.
pub fn pasted(error: Error, line: &str) -> Error {
    match line {
        _ if line.trim_start().starts_with("```") => error.help("remove the Markdown code fence"),
        _ if line.contains('\u{a0}') => {
            error.detail("the line has a no-break space, which is not a space here")
        }
        _ => error,
    }
}

/// Turns one of serde's messages into an error with a remedy.
pub fn explain_serde(message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split(" `").next(), quoted.next()) {
        (Some("unknown field"), Some(key)) => {
            Error::input(format!("unknown key `{key}`")).help(suggest(key, quoted))
        }
        (Some("unknown variant"), Some(value)) => {
            Error::input(format!("unknown value `{value}`")).help(suggest(value, quoted))
        }
        (Some("missing field"), Some(key)) => {
            Error::input(format!("the key `{key}` is missing")).help(format!("add `{key}`"))
        }
        _ => Error::input(message).help("correct the file at that place"),
    }
}
