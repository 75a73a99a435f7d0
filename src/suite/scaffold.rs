//! The files of a new suite, which passes `check` as it is.

use std::fmt::Write;
use std::path::Path;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::load::{SUITE_FILE, file_schema, read_schema};
use super::{FieldPath, Kind, Outline, Shape, Step, compile};
use crate::error::Result;

const EDITOR_SCHEMA: &str = "suite.schema.json";
/// The most places of a schema that are looked at for comparators.
const MAX_PLACES: usize = 5000;

const STARTER_SCHEMA: &str = r#"{
  "type": "object",
  "properties": {
    "customer": { "type": "string" },
    "total": { "type": "number", "minimum": 0 },
    "due": { "type": ["string", "null"], "format": "date" }
  },
  "required": ["customer", "total", "due"],
  "additionalProperties": false
}
"#;

const STARTER_CASES: &str = r#"{"id": "plain", "input": "Invoice Northwind Bakery 120.50, due on 31 January 2027.", "expected": {"customer": "Northwind Bakery", "total": 120.50, "due": "2027-01-31"}, "why": "Every field is stated."}
{"id": "no-due-date", "input": "Please bill Harbour Cycles 80 for the repair.", "expected": {"customer": "Harbour Cycles", "total": 80, "due": null}, "why": "A date must not be invented."}
{"id": "corrected", "input": "Charge Elm Street Dental 300 by 2027-03-01. Sorry, make that 350.", "expected": {"customer": "Elm Street Dental", "total": 350, "due": "2027-03-01"}, "why": "The correction counts."}
"#;

const STARTER_FIELDS: &str = r#"
[[fields]]
path = "$.customer"
compare = "text"
fold = ["case", "spaces"]

[[fields]]
path = "$.total"
critical = true
"#;

const HINTS: &str = r#"
# Fields that are not listed compare exactly. To overlook letter case in one that must be right:
# [[fields]]
# path = "$.name"
# compare = "text"
# fold = ["case", "accents", "spaces"]
# critical = true

# [[rules]]
# name = "the total is the sum of the lines"
# expr = "total == sum(lines.map(l, l.price * l.quantity))"

# To measure the prompt that you ship, in place of `instructions`:
# [prompts.production]
# system = "system.j2"
# user = "user.j2"

# [[accept]]
# metric = "silent_wrong"
# max = 0.02
"#;

/// The name and text of each file of a suite, made around the user's schema if there is one.
pub fn scaffold(name: &str, schema: Option<&Path>) -> Result<Vec<(&'static str, String)>> {
    let (schema, cases, settings) = match schema {
        Some(path) => around(path)?,
        None => (STARTER_SCHEMA.to_owned(), STARTER_CASES.to_owned(), STARTER_FIELDS.to_owned()),
    };
    let suite = format!(
        "#:schema ./{EDITOR_SCHEMA}\n\
         name = {}\n\
         instructions = \"Extract the record that the text describes. Do not invent what it does not say.\"\n\
         schema = \"schema.json\"\n\
         cases = \"cases.jsonl\"  # or .csv, .tsv, .json or .yaml\n\
         # partial_keys = true  # judge only the fields that an answer key gives\n\
         {settings}{HINTS}",
        Value::from(name)
    );
    let editor = format!("{:#}\n", file_schema());
    Ok(vec![(SUITE_FILE, suite), ("schema.json", schema), ("cases.jsonl", cases), (EDITOR_SCHEMA, editor)])
}

/// The schema's text, a case to copy, and the settings that make the judge agree with Pydantic.
fn around(path: &Path) -> Result<(String, String, String)> {
    let schema = read_schema(path)?;
    let validator = compile(&schema, true).map_err(|error| error.at(path.display()))?;
    let outline = Outline::of(&schema);
    let shape = outline.root();

    let mut case = json!({"id": "first", "input": "Replace this with a real document."});
    let sample = shape.sample();
    if validator.is_valid(&sample) {
        case["expected"] = sample;
    }
    case["why"] = "A placeholder: put the right answer for your document in `expected`.".into();

    let mut settings = String::new();
    if shape.has_defaults() {
        settings += "use_defaults = true  # an omitted field equals its default, as in Pydantic\n";
    }
    let mut survey = Survey::default();
    survey.visit(shape, &mut Vec::new());
    for (path, setting) in survey.settings() {
        let _ = write!(settings, "\n[[fields]]\npath = {}\n{setting}\n", Value::from(path));
    }
    Ok((format!("{schema:#}\n"), format!("{case}\n"), settings))
}

/// Finds the places where one value has several spellings: decimals, dates, times and empty lists.
#[derive(Default)]
struct Survey {
    found: Vec<(Vec<Step>, &'static str)>,
    open: Vec<usize>,
    /// The paths at which the schema starts to repeat itself.
    recursive: Vec<Vec<Step>>,
    visited: usize,
}

impl Survey {
    fn visit(&mut self, shape: Shape<'_>, path: &mut Vec<Step>) {
        self.visited += 1;
        if let Some(depth) = self.open.iter().position(|&id| id == shape.id()) {
            return self.recursive.push(path[..depth].to_vec());
        }
        if !shape.is_described() || self.visited > MAX_PLACES || path.len() == crate::json::MAX_DEPTH {
            return;
        }
        let comparator = match shape.format() {
            Some("date") => Some(r#"compare = "date""#),
            Some("date-time") => Some(r#"compare = "datetime""#),
            // `int | str` is more often a code than an amount.
            _ => (shape.is_fractional() && shape.names(Kind::String)).then_some(r#"compare = "number""#),
        };
        self.found.extend(comparator.map(|comparator| (path.clone(), comparator)));
        self.open.push(shape.id());
        let named = shape.properties().map(|(name, inner)| (Step::Property(name.to_owned()), inner));
        let others = shape.properties().next().is_none().then(|| (Step::AnyProperty, shape.others()));
        for (step, inner) in named.chain(others).chain([(Step::Elements, shape.items())]) {
            // This is how Pydantic writes `default_factory=list`.
            let is_made = matches!(&step, Step::Property(name) if !shape.requires(name))
                && inner.default().is_none()
                && (inner.names(Kind::Array) || inner.others().is_described());
            path.push(step);
            self.found.extend(is_made.then(|| (path.clone(), r#"absent = ["omitted", "empty"]"#)));
            self.visit(inner, path);
            path.pop();
        }
        self.open.pop();
    }

    /// Inside a recursive part, a property is named at any depth.
    fn settings(self) -> IndexSet<(String, &'static str)> {
        let generalised = |(mut path, setting): (Vec<Step>, &'static str)| {
            let start = self.recursive.iter().filter(|start| path.starts_with(start)).map(Vec::len).min();
            if let Some(start) = start
                && let Some(last) = path.iter().rposition(|step| matches!(step, Step::Property(_)))
                && let Step::Property(name) = path[last].clone()
                && last >= start
            {
                path.splice(start..=last, [Step::Descendant(name)]);
            }
            (FieldPath(path).to_string(), setting)
        };
        self.found.iter().cloned().map(generalised).collect()
    }
}
