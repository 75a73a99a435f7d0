//! What a schema says about each place in a value, with references followed and branches merged.
//!
//! It is an outline for typing cells, filling defaults and naming fields. It never decides validity.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;

use super::walk::local_target;

/// Merged branches can multiply, so places past this many are left undescribed.
const MAX_PLACES: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "null" => Self::Null,
            "boolean" => Self::Boolean,
            "number" | "integer" => Self::Number,
            "string" => Self::String,
            "array" => Self::Array,
            "object" => Self::Object,
            _ => return None,
        })
    }
}

#[derive(Debug, Clone, Default)]
struct Place {
    /// Empty when the schema does not say.
    kinds: Vec<Kind>,
    fractional: bool,
    properties: IndexMap<String, usize>,
    /// The properties that every branch requires.
    required: Vec<String>,
    others: Option<usize>,
    items: Option<usize>,
    default: Option<Value>,
    choices: Vec<Value>,
    format: Option<String>,
    has_pattern: bool,
    example: Option<Value>,
    bounded_number: Option<Value>,
    least_length: usize,
}

/// The first place is the undescribed one.
#[derive(Debug, Clone)]
pub struct Outline {
    places: Vec<Place>,
}

impl Outline {
    pub fn of(root: &Value) -> Self {
        let mut builder = Builder { root, known: HashMap::new(), queue: Vec::new() };
        builder.place(vec![root]);
        let mut places = vec![Place::default()];
        while let Some(parts) = builder.queue.get_mut(places.len() - 1).map(std::mem::take) {
            places.push(builder.describe(&parts));
        }
        Self { places }
    }

    pub fn root(&self) -> Shape<'_> {
        Shape { outline: self, index: 1 }
    }
}

/// A schema that applies at a place, and whether it applies in every branch.
type Part<'s> = (&'s Value, bool);

struct Builder<'s> {
    root: &'s Value,
    known: HashMap<Vec<*const Value>, usize>,
    queue: Vec<Vec<Part<'s>>>,
}

impl<'s> Builder<'s> {
    fn place(&mut self, schemas: Vec<&'s Value>) -> usize {
        let identity: Vec<_> = schemas.iter().map(|&schema| std::ptr::from_ref(schema)).collect();
        if let Some(&index) = self.known.get(&identity) {
            return index;
        }
        if self.queue.len() == MAX_PLACES {
            return 0;
        }
        let certain = schemas.len() == 1;
        self.queue.push(self.expand(schemas.into_iter().map(|schema| (schema, certain)).collect()));
        self.known.insert(identity, self.queue.len());
        self.queue.len()
    }

    fn expand(&self, mut parts: Vec<Part<'s>>) -> Vec<Part<'s>> {
        let mut next = 0;
        while let Some(&(schema, certain)) = parts.get(next) {
            next += 1;
            let list = |keyword| schema[keyword].as_array().into_iter().flatten();
            let target = schema["$ref"].as_str().and_then(|reference| local_target(self.root, reference));
            let branches: Vec<_> = list("anyOf").chain(list("oneOf")).collect();
            // An optional model is `anyOf: [model, null]`: as an object it has only one branch.
            let lone = branches.iter().filter(|branch| branch["type"] != "null").count() == 1;
            let inner = (target.into_iter().chain(list("allOf")).map(|inner| (inner, certain)))
                .chain(branches.into_iter().map(|inner| (inner, certain && lone)))
                .chain(["then", "else"].iter().filter_map(|keyword| Some((schema.get(keyword)?, false))));
            for part in inner {
                if !parts.iter().any(|(seen, _)| std::ptr::eq(*seen, part.0)) {
                    parts.push(part);
                }
            }
        }
        parts
    }

    fn describe(&mut self, parts: &[Part<'s>]) -> Place {
        let mut place = Place::default();
        let mut properties: IndexMap<&String, Vec<&Value>> = IndexMap::new();
        let (mut others, mut items, mut defaults) = (Vec::new(), Vec::new(), Vec::new());
        let members = |value: &'s Value| value.as_object().into_iter().flatten();
        let one_or_many =
            |value: &'s Value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for &(schema, certain) in parts {
            for (keyword, value) in members(schema) {
                let names = || one_or_many(value).iter().filter_map(Value::as_str);
                match keyword.as_str() {
                    "type" => {
                        place.kinds.extend(names().filter_map(Kind::named));
                        place.fractional |= names().any(|name| name == "number");
                    }
                    "enum" => place.choices.extend_from_slice(one_or_many(value)),
                    "const" => place.choices.push(value.clone()),
                    "required" if certain => place.required.extend(names().map(str::to_owned)),
                    "properties" => {
                        members(value).for_each(|(name, v)| properties.entry(name).or_default().push(v))
                    }
                    "patternProperties" => others.extend(members(value).map(|(_, inner)| inner)),
                    "additionalProperties" if value.is_object() => others.push(value),
                    "items" | "prefixItems" => items.extend(one_or_many(value)),
                    "default" => defaults.push(value),
                    "pattern" => place.has_pattern = true,
                    "examples" => place.example = value.get(0).cloned(),
                    "minimum" if value.as_f64() > Some(1.0) => place.bounded_number = Some(value.clone()),
                    "maximum" if value.as_f64() < Some(1.0) => place.bounded_number = Some(value.clone()),
                    "exclusiveMinimum" => {
                        place.bounded_number = value.as_i64().map(|least| least.saturating_add(1).into())
                    }
                    "minLength" | "minItems" => place.least_length = value.as_u64().unwrap_or(0) as usize,
                    "format" => place.format = value.as_str().map(str::to_owned),
                    _ => {}
                }
            }
        }
        place.kinds.extend(place.choices.iter().map(Kind::of));
        // The default beside a `$ref` wins. Branches that disagree give none.
        let settled = parts[0].1 || defaults.windows(2).all(|pair| pair[0] == pair[1]);
        place.default = defaults.first().filter(|_| settled).map(|&default| default.clone());
        place.properties =
            properties.into_iter().map(|(name, all)| (name.clone(), self.place(all))).collect();
        place.others = (!others.is_empty()).then(|| self.place(others));
        place.items = (!items.is_empty()).then(|| self.place(items));
        place
    }
}

/// One place of an outline.
#[derive(Debug, Clone, Copy)]
pub struct Shape<'o> {
    outline: &'o Outline,
    index: usize,
}

impl<'o> Shape<'o> {
    fn place(self) -> &'o Place {
        &self.outline.places[self.index]
    }

    fn at(self, index: Option<usize>) -> Self {
        Self { index: index.unwrap_or(0), ..self }
    }

    /// Equal for the same place, which a recursive schema reaches by many paths.
    pub fn id(self) -> usize {
        self.index
    }

    pub fn is_described(self) -> bool {
        self.index != 0
    }

    pub fn is_typed(self) -> bool {
        !self.place().kinds.is_empty()
    }

    /// Whether the schema names this type here.
    pub fn names(self, kind: Kind) -> bool {
        self.place().kinds.contains(&kind)
    }

    /// Whether a number here may have decimals.
    pub fn is_fractional(self) -> bool {
        self.place().fractional
    }

    pub fn properties(self) -> impl Iterator<Item = (&'o str, Self)> {
        self.place().properties.iter().map(move |(name, &index)| (name.as_str(), self.at(Some(index))))
    }

    pub fn declares(self, name: &str) -> bool {
        self.place().properties.contains_key(name)
    }

    pub fn requires(self, name: &str) -> bool {
        self.place().required.iter().any(|required| required == name)
    }

    pub fn property(self, name: &str) -> Self {
        self.at(self.place().properties.get(name).copied().or(self.place().others))
    }

    /// The values of a map: properties that the schema describes without naming them.
    pub fn others(self) -> Self {
        self.at(self.place().others)
    }

    pub fn items(self) -> Self {
        self.at(self.place().items)
    }

    pub fn default(self) -> Option<&'o Value> {
        self.place().default.as_ref()
    }

    /// The values of `enum` and `const`.
    pub fn choices(self) -> &'o [Value] {
        &self.place().choices
    }

    pub fn format(self) -> Option<&'o str> {
        self.place().format.as_deref()
    }

    pub(super) fn has_pattern(self) -> bool {
        self.place().has_pattern
    }

    pub(super) fn example(self) -> Option<&'o Value> {
        self.place().example.as_ref()
    }

    /// A number within the bounds, where 1 may not be.
    pub(super) fn bounded_number(self) -> Option<&'o Value> {
        self.place().bounded_number.as_ref()
    }

    pub(super) fn least_length(self) -> usize {
        self.place().least_length
    }

    /// Whether any place of the whole schema has a default.
    pub fn has_defaults(self) -> bool {
        self.outline.places.iter().any(|place| place.default.is_some())
    }

    /// Gives every omitted property its default, as Pydantic does.
    pub fn fill_defaults(self, value: &mut Value) {
        match value {
            Value::Object(members) if members.len() == 1 && members.contains_key(crate::suite::ANY) => {
                let options = members.values_mut().filter_map(Value::as_array_mut).flatten();
                options.for_each(|option| self.fill_defaults(option));
            }
            Value::Object(members) => {
                members.iter_mut().for_each(|(name, member)| self.property(name).fill_defaults(member));
                for (name, property) in self.properties() {
                    if let Some(default) = property.default().filter(|_| !members.contains_key(name)) {
                        members.insert(name.to_owned(), default.clone());
                    }
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.items().fill_defaults(item)),
            _ => {}
        }
    }
}
