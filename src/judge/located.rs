//! A value together with its place in the suite's layout, which says what the value means.

use serde_json::Value;

use crate::suite::{Layout, Measure, Node, Step};

#[derive(Debug, Clone, Copy)]
pub struct Located<'a> {
    pub value: &'a Value,
    /// `None` at a place that no key and no `[[fields]]` entry speaks of.
    pub node: Option<&'a Node>,
    layout: &'a Layout,
}

impl<'a> Located<'a> {
    pub fn root(layout: &'a Layout, value: &'a Value) -> Self {
        Self { value, node: Some(layout.root()), layout }
    }

    /// A value from outside the answer.
    pub(super) fn foreign(self, value: &'a Value) -> Self {
        Self { value, node: None, ..self }
    }

    fn member(self, name: &str, value: &'a Value) -> Self {
        Self { value, node: self.node.and_then(|node| self.layout.property(node, name)), ..self }
    }

    pub fn property(self, name: &str) -> Option<Self> {
        crate::json::member(self.value.as_object()?, name).map(|value| self.member(name, value))
    }

    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        let members = self.value.as_object().into_iter().flatten();
        members.map(move |(name, value)| (name.as_str(), self.member(name, value)))
    }

    pub fn elements(self) -> impl Iterator<Item = Self> {
        let node = self.node.and_then(|node| self.layout.items(node));
        self.value.as_array().into_iter().flatten().map(move |value| Self { value, node, ..self })
    }

    /// The value as its field's comparator reads it.
    pub fn measure(self) -> Option<Measure> {
        self.node?.comparison.measure(self.value)
    }

    /// Every value that a path leads to.
    pub fn select(self, steps: &[Step]) -> Vec<Self> {
        let mut found = Vec::new();
        self.collect(steps, &mut found);
        found
    }

    fn collect(self, steps: &[Step], found: &mut Vec<Self>) {
        let Some((step, rest)) = steps.split_first() else { return found.push(self) };
        let members = || self.members().map(|(_, member)| member);
        match step {
            Step::Property(name) => {
                self.property(name).into_iter().for_each(|next| next.collect(rest, found))
            }
            Step::AnyProperty => members().for_each(|next| next.collect(rest, found)),
            Step::Elements => self.elements().for_each(|next| next.collect(rest, found)),
            Step::Descendant(name) => {
                self.property(name).into_iter().for_each(|next| next.collect(rest, found));
                members().chain(self.elements()).for_each(|next| next.collect(steps, found));
            }
        }
    }
}
