//! Reads `suite.toml` and every file that it names into one snapshot.

mod cases;
mod cells;
mod file;
mod notation;
mod rows;
mod source;
mod table;
mod validate;
mod yaml;

use std::path::Path;

use indexmap::IndexMap;
use toml::Spanned;

use self::cases::CaseReader;
use self::file::{PromptFile, SuiteFile};
use self::source::{MAX_PART_BYTES, Source};
pub use self::source::{SUITE_FILE, built_in_names};
use super::{BUILT_IN_PROMPT, Judging, Origin, Prompt, Prompter, Schema, Suite, compile, prompt};
use crate::error::{Error, Result};
use crate::files::{line_at, parse_toml};

pub const DEFAULT_SUITE: &str = "support-tickets";

const REFUSALS: [&str; 10] = [
    "I can't",
    "I cannot",
    "I won't",
    "I'm sorry",
    "I am sorry",
    "I'm unable",
    "I am unable",
    "I'm not able",
    "não posso",
    "sinto muito",
];

/// Loads a folder, a `suite.toml` or a built-in suite.
pub fn load(spec: &str) -> Result<Suite> {
    let (source, name) = Source::find(spec)?;
    let (text, shown) = (source.read(&name, MAX_PART_BYTES)?, source.shown(&name));
    Loader { file: parse_toml(&text, &shown)?, source, text, shown }.suite()
}

/// A schema file, unwrapped and with the files that it refers to.
pub fn read_schema(path: &Path) -> Result<serde_json::Value> {
    let (source, name) = Source::beside(path);
    source.read_schema(&name)
}

/// The JSON Schema of `suite.toml`, in the draft that editors know best.
pub fn file_schema() -> serde_json::Value {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<SuiteFile>().into()
}

struct Loader {
    source: Source,
    file: SuiteFile,
    text: String,
    shown: String,
}

impl Loader {
    fn line<T>(&self, table: &Spanned<T>) -> usize {
        line_at(&self.text, table.span().start)
    }

    /// Converts one table, and puts its line on any error.
    fn at<T, U>(&self, table: &Spanned<T>, convert: impl Fn(&T) -> Result<U>) -> Result<U> {
        convert(table.get_ref()).map_err(|error| error.at(format!("{}:{}", self.shown, self.line(table))))
    }

    fn checked<'t, T: Clone + 't>(
        &self,
        tables: impl IntoIterator<Item = &'t Spanned<T>>,
        check: impl Fn(&T) -> Result<()>,
    ) -> Result<Vec<T>> {
        tables.into_iter().map(|table| self.at(table, &check).map(|()| table.get_ref().clone())).collect()
    }

    fn suite(&self) -> Result<Suite> {
        let file = &self.file;
        let judging = self.judging()?;
        let schema = self.schema(judging.assert_formats)?;
        let cases = CaseReader::read(&self.source, Path::new(&file.cases), schema, &judging)?;
        let shown = |name: &String| self.source.shown(Path::new(name));
        let mut suite = Suite {
            name: if file.name.is_empty() { self.source.folder_name() } else { file.name.clone() },
            instructions: file.instructions.as_deref().unwrap_or_default().trim().to_owned(),
            prompts: self.prompts()?,
            examples: file
                .examples
                .iter()
                .map(|table| self.at(table, |e| e.resolve()))
                .collect::<Result<_>>()?,
            schemas: cases.schemas,
            judging,
            protocol: self.checked(&file.protocol, validate::protocol)?.pop().unwrap_or_default(),
            regression: self.checked(&file.regression, validate::regression)?.pop().unwrap_or_default(),
            accept: Vec::new(),
            cases: cases.cases,
            origin: Origin {
                file: self.shown.clone(),
                cases_file: shown(&file.cases),
                schema_file: file.schema.as_ref().map(shown),
                field_lines: file.fields.iter().map(|table| self.line(table)).collect(),
                rule_lines: file.rules.iter().map(|table| self.line(table)).collect(),
                example_lines: file.examples.iter().map(|table| self.line(table)).collect(),
                remarks: cases.remarks,
            },
        };
        suite.accept = self.checked(&file.accept, |criterion| validate::criterion(criterion, &suite))?;
        Ok(suite)
    }

    fn judging(&self) -> Result<Judging> {
        let file = &self.file;
        file.review_flag.iter().try_for_each(validate::review_flag).map_err(|error| error.at(&self.shown))?;
        if file.absent.len() == 1 {
            return Err(Error::input(
                "`absent` lists the ways to give no value that are the same, so it needs two",
            )
            .at(&self.shown)
            .help(r#"write absent = ["null", "omitted"], or remove it"#));
        }
        Ok(Judging {
            assert_formats: file.assert_formats.unwrap_or(true),
            absent: file.absent.clone(),
            partial_keys: file.partial_keys,
            use_defaults: file.use_defaults,
            review_flag: file.review_flag.clone(),
            fields: self.checked(&file.fields, validate::field)?,
            rules: self.checked(&file.rules, validate::rule)?,
            refusals: file.refusals.clone().unwrap_or_else(|| REFUSALS.map(str::to_owned).into()),
        })
    }

    fn schema(&self, assert_formats: bool) -> Result<Option<Schema>> {
        let read = |name: &String| {
            let schema = self.source.read_schema(Path::new(name))?;
            compile(&schema, assert_formats).map_err(|error| error.at(self.source.shown(Path::new(name))))?;
            Ok(schema)
        };
        match (&self.file.schema, &self.file.server_schema) {
            (Some(judged), server) => {
                Ok(Some(Schema::new(read(judged)?, server.as_ref().map(read).transpose()?)))
            }
            (None, None) => Ok(None),
            (None, Some(_)) => Err(Error::input("`server_schema` needs a `schema` to be looser than")
                .at(&self.shown)
                .help("add `schema`, or give `server_schema` in each case")),
        }
    }

    fn prompts(&self) -> Result<IndexMap<String, Prompt>> {
        let mut prompts = IndexMap::new();
        for (name, table) in &self.file.prompts {
            prompts.insert(name.clone(), self.at(table, |written| self.prompt(name, written))?);
        }
        if prompts.is_empty() || self.file.instructions.is_some() {
            prompts.entry(BUILT_IN_PROMPT.to_owned()).or_insert(Prompt {
                system: Some(prompt::SYSTEM.to_owned()),
                user: prompt::USER.to_owned(),
                retry: Some(prompt::RETRY.to_owned()),
                examples: true,
            });
        }
        Ok(prompts)
    }

    fn prompt(&self, name: &str, written: &PromptFile) -> Result<Prompt> {
        let template = |text: Option<&str>| text.map(|text| self.template(text)).transpose();
        let prompt = Prompt {
            system: template(written.system.as_deref())?,
            user: self.template(written.user.as_deref().unwrap_or(prompt::USER))?,
            retry: template(
                Some(written.retry.as_deref().unwrap_or(prompt::RETRY)).filter(|text| *text != "resend"),
            )?,
            examples: written.examples,
        };
        Prompter::new(name, &prompt).map(|_| prompt)
    }

    /// One word, or one line that ends in an extension, names a file. Anything else is the template.
    fn template(&self, written: &str) -> Result<String> {
        let extension = source::extension(Path::new(written));
        let has_extension =
            !extension.is_empty() && extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if written.contains(['\n', '{']) || (written.contains(' ') && !has_extension) {
            return Ok(written.to_owned());
        }
        // Jinja drops one final line end, so a file with and without it is the same prompt.
        let text = self.source.read(Path::new(written), MAX_PART_BYTES)?;
        Ok(if text.ends_with('\n') { text } else { text + "\n" })
    }
}
