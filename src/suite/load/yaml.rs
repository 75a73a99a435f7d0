//! Reads YAML from the parser's events, so that numbers keep their digits and the schema decides
//! whether a bare `007`, `no` or `1.10` is text.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use super::cases::CaseReader;
use super::notation::boolean;
use crate::error::{Error, Result};
use crate::files::pasted;
use crate::json::{self, MAX_DEPTH};
use crate::suite::{ANY, Kind, Shape};

/// How much aliases may add to a file, in bytes once expanded.
const MAX_ALIASED: usize = 256 << 20;
/// About what a value takes in memory, besides its text.
const VALUE_BYTES: usize = 72;

#[derive(Debug)]
enum Content {
    Bare(String),
    Quoted(String),
    List(Vec<Yaml>),
    Map(IndexMap<String, Yaml>),
}

#[derive(Debug, Clone)]
pub struct Yaml {
    content: Rc<Content>,
    line: usize,
    size: usize,
    depth: usize,
}

impl Yaml {
    fn new(content: Content, line: usize) -> Self {
        let (text, inner): (usize, Vec<&Self>) = match &content {
            Content::Bare(text) | Content::Quoted(text) => (text.len(), Vec::new()),
            Content::List(items) => (0, items.iter().collect()),
            Content::Map(members) => (members.keys().map(String::len).sum(), members.values().collect()),
        };
        let size = VALUE_BYTES + text + inner.iter().map(|yaml| yaml.size).sum::<usize>();
        let depth = inner.iter().map(|yaml| yaml.depth + 1).max().unwrap_or(0);
        Self { content: Rc::new(content), line, size, depth }
    }

    fn items(&self) -> &[Self] {
        if let Content::List(items) = &*self.content { items } else { std::slice::from_ref(self) }
    }

    fn get(&self, key: &str) -> Option<&Self> {
        if let Content::Map(members) = &*self.content { members.get(key) } else { None }
    }

    pub fn to_json(&self, shape: Option<Shape<'_>>) -> Value {
        match &*self.content {
            Content::Bare(text) => bare(text, shape),
            Content::Quoted(text) => text.as_str().into(),
            Content::List(items) => items.iter().map(|item| item.to_json(shape.map(Shape::items))).collect(),
            Content::Map(members) => {
                let member = |(name, yaml): (&String, &Self)| match name.as_str() {
                    ANY => (name.clone(), yaml.items().iter().map(|option| option.to_json(shape)).collect()),
                    _ => (name.clone(), yaml.to_json(shape.map(|shape| shape.property(name)))),
                };
                members.iter().map(member).collect::<serde_json::Map<_, _>>().into()
            }
        }
    }
}

fn bare(text: &str, shape: Option<Shape<'_>>) -> Value {
    let names = |kind| shape.is_some_and(|shape| shape.names(kind));
    let value = match text {
        "" | "~" | "null" | "Null" | "NULL" => return Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ if let Ok(number @ Value::Number(_)) = json::parse(text) => number,
        _ if names(Kind::String) => text.into(),
        _ if names(Kind::Boolean) => boolean(text).map_or_else(|| text.into(), Value::from),
        _ => text.into(),
    };
    if names(Kind::String) && !names(Kind::of(&value)) { text.into() } else { value }
}

fn mapping(entries: Vec<Yaml>) -> Result<Content, (usize, String)> {
    let mut members = IndexMap::new();
    let mut merged = Vec::new();
    for [key, value] in entries.as_chunks().0 {
        match &*key.content {
            Content::Bare(name) if name == "<<" => merged.extend(value.items()),
            Content::Bare(name) | Content::Quoted(name) => {
                if members.insert(name.clone(), value.clone()).is_some() {
                    return Err((key.line, format!("the key `{name}` appears twice")));
                }
            }
            _ => return Err((key.line, "a key must be text".to_owned())),
        }
    }
    for source in merged {
        let Content::Map(inherited) = &*source.content else {
            return Err((source.line, "`<<` takes only mappings".to_owned()));
        };
        for (name, value) in inherited {
            members.entry(name.clone()).or_insert_with(|| value.clone());
        }
    }
    Ok(Content::Map(members))
}

/// The error is a line and what is wrong there.
fn documents(text: &str) -> Result<Vec<Yaml>, (usize, String)> {
    let mut anchors: HashMap<usize, Yaml> = HashMap::new();
    // The collections that are open, each with its anchor, its line and what came before it.
    let mut open: Vec<(usize, usize, Vec<Yaml>)> = Vec::new();
    let (mut values, mut aliased) = (Vec::new(), 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|cause| (cause.marker().line(), cause.info()))?;
        let line = span.start.line();
        let (anchor, yaml) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_text = !matches!(style, ScalarStyle::Plain { .. })
                    || tag.is_some_and(|tag| tag.suffix() == "str");
                let content =
                    if is_text { Content::Quoted(value.into()) } else { Content::Bare(value.into()) };
                (anchor_id, Yaml::new(content, line))
            }
            Event::Alias { anchor_id, .. } => {
                let yaml =
                    anchors.get(&anchor_id).ok_or((line, "an alias is inside its own anchor".to_owned()))?;
                aliased += yaml.size;
                (0, yaml.clone())
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push((anchor_id, line, std::mem::take(&mut values)));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let (anchor, start, outer) = open.pop().unwrap_or_default();
                let inner = std::mem::replace(&mut values, outer);
                let content = if matches!(event, Event::MappingEnd { .. }) {
                    mapping(inner)?
                } else {
                    Content::List(inner)
                };
                (anchor, Yaml::new(content, start))
            }
            _ => continue,
        };
        if yaml.depth > MAX_DEPTH || aliased > MAX_ALIASED {
            let limits = format!("{MAX_DEPTH} levels or, through aliases, {} MiB", MAX_ALIASED >> 20);
            return Err((line, format!("the file is over the limit of {limits}")));
        }
        anchors.insert(anchor, yaml.clone());
        values.push(yaml);
    }
    values.retain(|yaml| !matches!(&*yaml.content, Content::Bare(text) if text.is_empty() || text == "~"));
    Ok(values)
}

/// The documents that are not empty.
pub fn parse(text: &str, file: &str) -> Result<Vec<Yaml>> {
    documents(text).map_err(|(line, message)| {
        let help =
            "correct the YAML there: indent with spaces, and put text that holds `: ` or ` #` in quotes";
        let error = Error::input(message).at(format!("{file}:{line}")).help(help);
        // The parser may notice one line late.
        text.lines().take(line).skip(line.saturating_sub(2)).fold(error, pasted)
    })
}

impl CaseReader<'_> {
    pub(super) fn yaml(&mut self, text: &str) -> Result<()> {
        for document in parse(text, &self.place(0))? {
            for case in document.get("cases").unwrap_or(&document).items() {
                let mut record = case.to_json(None);
                for key in ["id", "input", "family", "why"] {
                    if let Some(Content::Bare(text)) = case.get(key).map(|yaml| &*yaml.content)
                        && !record[key].is_null()
                    {
                        record[key] = text.as_str().into();
                    }
                }
                let schema = self.add(record, case.line)?;
                if let Some((key, added)) = case.get("expected").zip(self.cases.last_mut()) {
                    added.set_key(key.to_json(Some(self.schemas[schema].shape())));
                }
            }
        }
        Ok(())
    }
}
