//! Where a suite's files are: in a folder, or inside the binary.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde_json::Value;

use crate::error::{Error, Result, closest};
use crate::files::{pasted, read_text};
use crate::json::{self, SyntaxError};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/suites");

pub const SUITE_FILE: &str = "suite.toml";
const MIB: u64 = 1 << 20;
/// The largest file of cases.
pub const MAX_CASES_BYTES: u64 = 1024 * MIB;
/// The largest case, and the largest schema, template, input or suite file.
pub const MAX_PART_BYTES: u64 = 16 * MIB;

pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    let suites = BUILT_IN.dirs().filter(|folder| folder.contains(folder.path().join(SUITE_FILE)));
    suites.filter_map(|folder| folder.path().to_str())
}

pub struct Source {
    folder: PathBuf,
    built_in: bool,
}

impl Source {
    /// The source that `spec` names, and the suite's file in it. A path wins over a built-in name.
    pub fn find(spec: &str) -> Result<(Self, PathBuf)> {
        let path = Path::new(spec);
        let in_folder = |built_in| Ok((Self { folder: path.to_owned(), built_in }, SUITE_FILE.into()));
        if path.is_file() {
            return Ok(Self::beside(path));
        }
        if path.join(SUITE_FILE).exists() {
            return in_folder(false);
        }
        if built_in_names().any(|name| name == spec) {
            return in_folder(true);
        }
        if path.is_dir() {
            return Err(Error::input(format!("{spec} has no {SUITE_FILE}"))
                .help(format!("start a suite there: jsonassay init {spec}")));
        }
        let names = built_in_names().collect::<Vec<_>>().join(", ");
        Err(Error::input(format!("there is no suite `{spec}`")).help(match closest(spec, built_in_names()) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("give a folder, a {SUITE_FILE} or a built-in suite: {names}"),
        }))
    }

    /// The folder that holds `file`, and the file's name in it.
    pub fn beside(file: &Path) -> (Self, PathBuf) {
        let folder = file.parent().unwrap_or(Path::new("")).to_owned();
        (Self { folder, built_in: false }, file.file_name().unwrap_or_default().into())
    }

    pub fn folder_name(&self) -> String {
        let folder = std::path::absolute(self.folder.join(".")).unwrap_or_default();
        folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn shown(&self, name: &Path) -> String {
        self.folder.join(name).display().to_string()
    }

    /// The file's text, with every line ending as `\n`, so that a checkout on Windows is the same suite.
    pub fn read(&self, name: &Path, limit: u64) -> Result<String> {
        let path = self.folder.join(name);
        let text = if self.built_in {
            let text = BUILT_IN.get_file(&path).and_then(|file| file.contents_utf8());
            text.ok_or_else(|| Error::cannot_read(&path, &std::io::ErrorKind::NotFound.into()))?.to_owned()
        } else if path.metadata().is_ok_and(|about| about.len() > limit || !about.is_file()) {
            return Err(Error::input(format!(
                "{} is not a file of at most {} MiB",
                path.display(),
                limit / MIB
            ))
            .help("name an ordinary file, and split it if it is larger"));
        } else {
            read_text(&path)?
        };
        if text.trim().is_empty() {
            return Err(Error::input(format!("{} is empty", path.display())).help("save or export it again"));
        }
        Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
    }

    pub fn read_value(&self, name: &Path) -> Result<Value> {
        let text = self.read(name, MAX_PART_BYTES)?;
        if matches!(extension(name).as_str(), "yaml" | "yml") {
            let documents = super::yaml::parse(&text, &self.shown(name))?;
            return Ok(if let [document] = &documents[..] { document.to_json(None) } else { Value::Null });
        }
        json::parse(&text).map_err(|cause| not_json(&cause, &text, &self.shown(name), cause.line))
    }

    /// A self-contained schema.
    pub fn read_schema(&self, name: &Path) -> Result<Value> {
        self.bundle(self.read_value(name)?, name).map_err(|error| error.at(self.shown(name)))
    }

    pub fn bundle(&self, schema: Value, found_in: &Path) -> Result<Value> {
        crate::suite::schema::resolve(schema, found_in, &|name| self.read_value(name))
    }
}

/// `line` is the line of the file on which the error in `text` lies.
pub fn not_json(cause: &SyntaxError, text: &str, file: &str, line: usize) -> Error {
    let help = if cause.over_limit {
        "make the value smaller"
    } else {
        "correct the JSON there: it takes straight double quotes, and no comments, trailing commas or NaN"
    };
    let error = Error::input(&cause.message).at(format!("{file}:{line}:{}", cause.column)).help(help);
    pasted(error, text.lines().nth(cause.line - 1).unwrap_or_default())
}

pub fn extension(name: &Path) -> String {
    name.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
