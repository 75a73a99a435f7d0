//! Reads the file of cases. Each format yields plain JSON objects, which become cases in one place.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::source::{MAX_CASES_BYTES, MAX_PART_BYTES, Source, extension, not_json};
use crate::digest::sha256_of_json;
use crate::error::{Error, Result, suggest};
use crate::json;
use crate::suite::prompt::RESERVED;
use crate::suite::{Case, Judging, Schema, Split};

pub const KEYS: [&str; 10] =
    ["id", "input", "input_file", "expected", "family", "split", "why", "vars", "schema", "server_schema"];

pub struct CaseReader<'a> {
    source: &'a Source,
    file: &'a Path,
    has_shared_schema: bool,
    /// Schemas by the hash of how a case wrote them.
    known: HashMap<String, usize>,
    pub schemas: Vec<Schema>,
    pub cases: Vec<Case>,
    /// Advice about how the file was read.
    pub remarks: Vec<Error>,
}

impl<'a> CaseReader<'a> {
    pub fn read(
        source: &'a Source,
        file: &'a Path,
        shared: Option<Schema>,
        judging: &Judging,
    ) -> Result<Self> {
        let mut reader = Self {
            source,
            file,
            has_shared_schema: shared.is_some(),
            known: HashMap::new(),
            schemas: shared.into_iter().collect(),
            cases: Vec::new(),
            remarks: Vec::new(),
        };
        let shown = source.shown(file);
        let text = || source.read(file, MAX_CASES_BYTES);
        match extension(file).as_str() {
            "jsonl" | "ndjson" => reader.json_lines(&text()?, &shown)?,
            "json" => reader.json(&text()?, &shown)?,
            "yaml" | "yml" => reader.yaml(&text()?)?,
            "csv" | "tsv" => reader.table(&text()?, judging)?,
            _ => {
                return Err(Error::input(format!("cannot tell the format of {shown}"))
                    .help("save the cases as .jsonl, .json, .yaml, .csv or .tsv"));
            }
        }
        if reader.cases.is_empty() {
            return Err(
                Error::input(format!("{shown} has no cases")).help("add one with an `id` and an `input`")
            );
        }
        Ok(reader)
    }

    /// The file and, unless it is 0, the line.
    pub fn place(&self, line: usize) -> String {
        let file = self.source.shown(self.file);
        if line == 0 { file } else { format!("{file}:{line}") }
    }

    fn json_lines(&mut self, text: &str, shown: &str) -> Result<()> {
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            match json::parse(line) {
                Ok(record @ Value::Object(_)) => drop(self.add(record, number)?),
                // A whole JSON document under the wrong name is still unambiguous.
                _ if self.cases.is_empty() && json::parse(text).is_ok() => return self.json(text, shown),
                Ok(other) => drop(self.add(other, number)?),
                Err(cause) => {
                    return Err(
                        not_json(&cause, line, shown, number).detail("each line must be one whole case")
                    );
                }
            }
        }
        Ok(())
    }

    /// Reads a list of cases, `{"cases": [...]}` or a single case.
    fn json(&mut self, text: &str, shown: &str) -> Result<()> {
        let (document, offsets) = match json::parse_with_offsets(text) {
            Ok(parsed) => parsed,
            Err(_)
                if text
                    .lines()
                    .next()
                    .is_some_and(|first| first.starts_with('{') && json::parse(first).is_ok()) =>
            {
                return self.json_lines(text, shown);
            }
            Err(cause) => return Err(not_json(&cause, text, shown, cause.line)),
        };
        let records = match document {
            Value::Array(records) => records,
            mut wrapper if wrapper["cases"].is_array() => {
                wrapper["cases"].as_array_mut().map(std::mem::take).unwrap_or_default()
            }
            single => vec![single],
        };
        let mut place = (0, 1);
        let mut lines = offsets.into_iter().map(|offset| {
            place = (offset, place.1 + text[place.0..offset].matches('\n').count());
            place.1
        });
        records.into_iter().try_for_each(|record| self.add(record, lines.next().unwrap_or(0)).map(drop))
    }

    /// Adds a case, and returns the index of its schema.
    pub fn add(&mut self, record: Value, line: usize) -> Result<usize> {
        let case = self.case(record, line).map_err(|error| match line {
            0 => error.at(format!("{}, case {}", self.place(0), self.cases.len() + 1)),
            _ => error.at(self.place(line)),
        })?;
        let schema = case.schema;
        self.cases.push(case);
        Ok(schema)
    }

    fn case(&mut self, record: Value, line: usize) -> Result<Case> {
        let Value::Object(mut record) = record else {
            return Err(Error::input("a case must be an object").help(r#"write {"id": "…", "input": "…"}"#));
        };
        if let Some(key) = record.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(Error::input(format!("unknown key `{key}`")).help(suggest(key, KEYS)));
        }
        let missing = |key: &str| {
            Error::input(format!("the case has no `{key}`")).help(format!(
                "add `{key}`, or remove this if it is no case, such as a row of totals or units"
            ))
        };
        let id = label(&mut record, "id")?.ok_or_else(|| missing("id"))?;
        let input = match (text(&mut record, "input")?, label(&mut record, "input_file")?) {
            (Some(input), None) => input,
            (None, Some(name)) => {
                let input = self.source.read(&self.file.with_file_name(name), MAX_PART_BYTES)?;
                input.trim_end().to_owned()
            }
            (None, None) => return Err(missing("input")),
            (Some(_), Some(_)) => {
                return Err(Error::input("the case has both `input` and `input_file`").help("keep one"));
            }
        };
        if input.len() as u64 > MAX_PART_BYTES {
            return Err(
                Error::input(format!("the input is over {} MiB", MAX_PART_BYTES >> 20)).help("shorten it")
            );
        }
        let split = label(&mut record, "split")?.map_or(Ok(Split::Eval), |word| {
            word.to_lowercase()
                .parse()
                .map_err(|help: String| Error::input(format!("there is no split `{word}`")).help(help))
        })?;
        let mut case = Case {
            id,
            family: label(&mut record, "family")?.map(|family| family.nfc().collect()),
            split,
            input,
            vars: vars(take(&mut record, "vars"))?,
            schema: self.schema(take(&mut record, "schema"), take(&mut record, "server_schema"))?,
            expected: None,
            acceptable: None,
            why: label(&mut record, "why")?,
            line,
        };
        if let Some(key) = record.remove("expected") {
            case.set_key(key);
        }
        Ok(case)
    }

    fn schema(&mut self, judged: Option<Value>, server: Option<Value>) -> Result<usize> {
        if judged.is_none() && !self.has_shared_schema {
            return Err(
                Error::input("the case has no schema").help("set `schema` in suite.toml, or in every case")
            );
        }
        if judged.is_none() && server.is_none() {
            return Ok(0);
        }
        let written = sha256_of_json(&(&judged, &server));
        if let Some(&index) = self.known.get(&written) {
            return Ok(index);
        }
        let resolve = |schema| match schema {
            Value::String(name) => self.source.read_schema(&self.file.with_file_name(name)),
            inline => self.source.bundle(inline, self.file),
        };
        let judged = judged.map_or_else(|| Ok(self.schemas[0].judged.clone()), resolve)?;
        let schema = Schema::new(judged, server.map(resolve).transpose()?);
        self.known.insert(written, self.schemas.len());
        self.schemas.push(schema);
        Ok(self.schemas.len() - 1)
    }
}

fn take(record: &mut Map<String, Value>, key: &str) -> Option<Value> {
    record.get_mut(key).map(Value::take).filter(|value| !value.is_null())
}

fn text(record: &mut Map<String, Value>, key: &str) -> Result<Option<String>> {
    match take(record, key) {
        None => Ok(None),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(Value::Number(number)) => Ok(Some(number.to_string())),
        Some(_) => Err(Error::input(format!("`{key}` must be text"))
            .help("put it in quotes; structured data goes in `vars`")),
    }
}

/// Text in which the spaces at the ends mean nothing.
fn label(record: &mut Map<String, Value>, key: &str) -> Result<Option<String>> {
    Ok(text(record, key)?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
}

fn vars(value: Option<Value>) -> Result<Map<String, Value>> {
    match value {
        None => Ok(Map::new()),
        Some(Value::Object(vars)) => match vars.keys().find(|name| RESERVED.contains(&name.as_str())) {
            Some(name) => Err(Error::input(format!("`{name}` already means something in a template"))
                .help("rename the variable")),
            None => Ok(vars),
        },
        Some(_) => Err(Error::input("`vars` must be an object").help(r#"write {"today": "2027-01-05"}"#)),
    }
}
