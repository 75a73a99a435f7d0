//! Makes a schema self-contained. Each local file that a `$ref` names moves under `$defs`, and the
//! reference becomes `#/$defs/…`, the only form that servers follow.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use jsonschema::Draft;
use serde_json::{Map, Value};

use super::walk::{each_subschema, each_subschema_mut, local_target, percent_decoded};
use crate::error::{Error, Result};

/// The most files in one schema.
const MAX_FILES: usize = 1000;
/// The longest chain of schemas that apply to one value through `$ref` and combinators.
const MAX_CHAIN: usize = 200;

/// Unwraps and bundles `schema`, which was found in `file`. `read` parses another file.
pub fn resolve(schema: Value, file: &Path, read: &dyn Fn(&Path) -> Result<Value>) -> Result<Value> {
    let mut schema = unwrapped(schema);
    if !schema.is_object() && !schema.is_boolean() {
        return Err(Error::input("a schema must be an object").help(r#"start from {"type": "object"}"#));
    }
    let draft = Draft::Draft202012.detect(&schema);
    let older = matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7);
    let container = if older { "definitions" } else { "$defs" };
    let taken = schema[container].as_object().into_iter().flat_map(Map::keys).cloned().collect();
    let mut bundle = Bundle { container, taken, homes: IndexMap::from([(normalised(file), None)]) };
    bundle.rewrite(&mut schema, 0);

    let mut next = 1;
    while let Some((path, Some(name))) = bundle.homes.get_index(next).map(|(p, n)| (p.clone(), n.clone())) {
        if next > MAX_FILES {
            return Err(Error::input(format!("the schema refers to more than {MAX_FILES} files"))
                .help("merge some of them"));
        }
        let mut part = read(&path)?;
        if draft.detect(&part) != draft {
            return Err(Error::input(format!("{} is written for another draft", path.display()))
                .help("give every file of the schema the same `$schema`"));
        }
        bundle.rewrite(&mut part, next);
        if let Value::Object(keywords) = &mut part {
            keywords.retain(|keyword, _| keyword != "$schema" && keyword != draft.id_keyword());
        }
        if !schema[container].is_object() {
            schema[container] = Value::Object(Map::new());
        }
        schema[container][name] = part;
        next += 1;
    }
    refuse_cycles(&schema)?;
    Ok(schema)
}

/// Takes the schema out of OpenAI's `response_format` or its `{"name", "schema"}` part.
fn unwrapped(mut schema: Value) -> Value {
    if schema["type"] == "json_schema" && schema["json_schema"].is_object() {
        schema = schema["json_schema"].take();
    }
    if schema["name"].is_string() && schema["schema"].is_object() { schema["schema"].take() } else { schema }
}

fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => drop(result.pop()),
            other => result.push(other),
        }
    }
    result
}

/// The last segment of each `$id` below the root: these name parts of the schema, not files.
fn inner_ids(schema: &Value) -> Vec<String> {
    let mut ids = Vec::new();
    each_subschema(schema, &mut |pointer, keywords| {
        let id = keywords.get("$id").or(keywords.get("id")).and_then(Value::as_str);
        ids.extend(id.filter(|_| !pointer.is_empty()).map(|id| last_segment(id).to_owned()));
    });
    ids
}

fn last_segment(uri: &str) -> &str {
    uri.rsplit('/').next().unwrap_or(uri)
}

struct Bundle {
    container: &'static str,
    taken: Vec<String>,
    /// Each file's name in the container. The root has none.
    homes: IndexMap<PathBuf, Option<String>>,
}

impl Bundle {
    fn rewrite(&mut self, schema: &mut Value, file: usize) {
        let mut ids = inner_ids(schema);
        ids.extend(schema["$id"].as_str().filter(|_| !ids.is_empty()).map(|id| last_segment(id).to_owned()));
        let here = self.homes.get_index(file).map(|(path, _)| path.clone()).unwrap_or_default();
        each_subschema_mut(schema, &mut |keywords| {
            let Some(Value::String(reference)) = keywords.get_mut("$ref") else { return };
            let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
            let target = match address {
                "" => here.clone(),
                _ if address.contains(':') || ids.iter().any(|id| id == last_segment(address)) => return,
                _ => normalised(&here.with_file_name(percent_decoded(address))),
            };
            let is_pointer = fragment.is_empty() || fragment.starts_with('/');
            *reference = match self.home(target) {
                Some(name) if is_pointer => format!("#/{}/{name}{fragment}", self.container),
                _ => format!("#{fragment}"),
            };
        });
    }

    fn home(&mut self, file: PathBuf) -> Option<String> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let mut name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let home = self.homes.entry(file).or_insert_with(|| {
            while self.taken.contains(&name) {
                name.push('_');
            }
            self.taken.push(name.clone());
            Some(name)
        });
        home.clone()
    }
}

/// Refuses references that come back to where they started without moving into the value.
fn refuse_cycles(root: &Value) -> Result<()> {
    // Under an inner `$id`, `#` means something else. The validator ends those cycles itself.
    if !inner_ids(root).is_empty() {
        return Ok(());
    }
    let mut starts = Vec::new();
    each_subschema(root, &mut |pointer, keywords| {
        starts.extend(keywords.contains_key("$ref").then(|| pointer.to_owned()));
    });
    let mut lengths = HashMap::new();
    let mut endless = |pointer: &&String| {
        root.pointer(pointer).is_some_and(|start| chain(root, start, MAX_CHAIN, &mut lengths).is_none())
    };
    starts.iter().find(&mut endless).map_or(Ok(()), |pointer| {
        Err(Error::input(format!(
            "the `$ref` at #{pointer} is a cycle, or a chain of over {MAX_CHAIN} schemas"
        ))
        .help("a schema may refer to itself only from inside `properties` or `items`"))
    })
}

/// The length of the longest chain from `schema`, if it is at most `room`.
fn chain(
    root: &Value,
    schema: &Value,
    room: usize,
    known: &mut HashMap<*const Value, usize>,
) -> Option<usize> {
    if let Some(&length) = known.get(&std::ptr::from_ref(schema)) {
        return Some(length).filter(|&length| length <= room);
    }
    let room = room.checked_sub(1)?;
    let target = schema["$ref"].as_str().and_then(|reference| local_target(root, reference));
    let lists =
        ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    let singles = ["not", "if"].into_iter().filter_map(|keyword| schema.get(keyword));
    let mut longest = 0;
    for inner in target.into_iter().chain(lists).chain(singles) {
        longest = longest.max(chain(root, inner, room, known)?);
    }
    known.insert(schema, longest + 1);
    Some(longest + 1)
}
