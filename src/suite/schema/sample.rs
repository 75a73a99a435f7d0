//! Makes up values from a schema's outline. They usually validate, and callers check that they do.

use serde_json::Value;

use super::{Kind, Shape};

/// How many required levels are filled, which ends a schema that requires itself.
const MAX_LEVELS: usize = 8;
/// The most values in one sample.
const MAX_VALUES: usize = 10_000;

impl Shape<'_> {
    pub fn sample(self) -> Value {
        self.sample_within(&mut Vec::new(), &mut MAX_VALUES.clone())
    }

    fn sample_within(self, open: &mut Vec<usize>, room: &mut usize) -> Value {
        *room = room.saturating_sub(1);
        let recurs = open.contains(&self.id()) || open.len() == MAX_LEVELS || *room == 0;
        let mut given = self.example().into_iter().chain(self.choices()).chain(self.default());
        if let Some(value) = given.find(|value| !value.is_null()) {
            return value.clone();
        }
        open.push(self.id());
        let sample = match () {
            _ if self.names(Kind::Number) => self.bounded_number().cloned().unwrap_or(1.into()),
            _ if self.names(Kind::Boolean) => false.into(),
            _ if self.names(Kind::Null) && (recurs || self.has_pattern()) => Value::Null,
            _ if self.names(Kind::String) => self.sample_text().into(),
            _ if self.names(Kind::Array) => {
                let wanted =
                    if recurs || open.contains(&self.items().id()) { 0 } else { self.least_length().max(1) };
                (0..wanted.min(*room)).map(|_| self.items().sample_within(open, room)).collect()
            }
            _ if !recurs && (self.names(Kind::Object) || self.properties().next().is_some()) => {
                let fillable =
                    |(name, inner): &(&str, Shape<'_>)| self.requires(name) || !inner.has_pattern();
                let members = self.properties().filter(fillable);
                members.map(|(name, inner)| (name.to_owned(), inner.sample_within(open, room))).collect()
            }
            _ => Value::Null,
        };
        open.pop();
        sample
    }

    fn sample_text(self) -> String {
        let text = match self.format() {
            Some("date") => "2027-01-31",
            Some("date-time") => "2027-01-31T09:30:00Z",
            Some("time") => "09:30:00Z",
            Some("duration") => "P1D",
            Some("email") => "name@example.com",
            Some("uri") => "https://example.com/",
            Some("uuid") => "00000000-0000-4000-8000-000000000000",
            Some("ipv4") => "192.0.2.1",
            _ if self.least_length() > 1 => return "x".repeat(self.least_length().min(MAX_VALUES)),
            _ => "text",
        };
        text.to_owned()
    }

    /// Adds a sample for each required property that a partial answer lacks.
    pub fn complete(self, value: &mut Value) {
        match value {
            Value::Object(members) => {
                members.iter_mut().for_each(|(name, member)| self.property(name).complete(member));
                for (name, property) in self.properties().filter(|(name, _)| self.requires(name)) {
                    members.entry(name).or_insert_with(|| property.sample());
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.items().complete(item)),
            _ => {}
        }
    }
}
