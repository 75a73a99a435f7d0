//! The tree of places that a suite's answer keys, schemas and `[[fields]]` speak of, and the fields
//! that get a rate of their own.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::path::property_step;
use super::{Absence, Comparator, Comparison, FieldPath, FieldSpec, Shape, Step, Suite, alternatives};
use crate::json::FEW_NAMES;

/// A judged field, with array indexes generalised: `$.items[*].sku`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub path: String,
    pub critical: bool,
    /// The field that this one is inside of.
    pub parent: Option<usize>,
}

#[derive(Debug)]
pub struct Node {
    path: String,
    parent: usize,
    named: IndexMap<String, usize>,
    others: Option<usize>,
    items: Option<usize>,
    /// Its name is known only from an answer key, and so may be a document's text.
    private: bool,
    /// The field that a fault here counts against.
    pub field: usize,
    pub comparison: Comparison,
    pub unordered: bool,
    pub match_by: Option<String>,
    /// The ways to give no value that are the same here.
    pub absent: Vec<Absence>,
    /// This place is critical, or lies in one that is.
    pub critical: bool,
    /// Some place at or under this one is critical.
    pub holds_critical: bool,
    /// Some place at or under this one has a tolerance.
    pub holds_tolerance: bool,
}

impl Node {
    pub fn is_ignored(&self) -> bool {
        self.comparison.kind == Comparator::Ignore
    }

    fn children(&self) -> impl Iterator<Item = usize> {
        self.named.values().copied().chain(self.others).chain(self.items)
    }
}

/// The root is the first node and the first field, and a parent comes before its children.
#[derive(Debug)]
pub struct Layout {
    nodes: Vec<Node>,
    fields: Vec<Field>,
    field_sets: Vec<Vec<usize>>,
    set_of_case: Vec<usize>,
}

impl Layout {
    pub fn of(suite: &Suite) -> Self {
        let mut layout = Self { nodes: vec![], fields: vec![], field_sets: vec![], set_of_case: vec![] };
        layout.add(0, "$".to_owned());
        let judging = &suite.judging;
        for spec in &judging.fields {
            let node = layout.create(&spec.path);
            for name in [&spec.value, &spec.unit].into_iter().flatten() {
                node.map(|node| layout.enter(node, &Step::Property(name.clone())));
            }
        }
        let mut node_sets = IndexSet::new();
        for case in &suite.cases {
            let mut nodes = Vec::new();
            if let Some(key) = case.acceptable() {
                layout.survey(key, suite.shape(case), 0, judging.partial_keys, &mut nodes);
            }
            nodes.sort_unstable();
            nodes.dedup();
            layout.set_of_case.push(node_sets.insert_full(nodes).0);
        }
        layout.apply(&judging.fields, &judging.absent);
        layout.name_fields();
        layout.field_sets = node_sets.iter().map(|nodes| layout.fields_at(nodes)).collect();
        layout
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn fields_of(&self, case: usize) -> &[usize] {
        &self.field_sets[self.set_of_case[case]]
    }

    /// The fields that some case is judged on.
    pub fn judged_fields(&self) -> impl Iterator<Item = &Field> {
        let judged: std::collections::BTreeSet<_> = self.field_sets.iter().flatten().collect();
        judged.into_iter().map(|&field| &self.fields[field])
    }

    pub fn root(&self) -> &Node {
        &self.nodes[0]
    }

    pub fn property(&self, node: &Node, name: &str) -> Option<&Node> {
        let named = match node.named.len() {
            ..=FEW_NAMES => node.named.iter().find(|(known, _)| *known == name).map(|(_, child)| child),
            _ => node.named.get(name),
        };
        named.copied().or(node.others).map(|child| &self.nodes[child])
    }

    pub fn items(&self, node: &Node) -> Option<&Node> {
        node.items.map(|child| &self.nodes[child])
    }

    fn add(&mut self, parent: usize, path: String) -> usize {
        self.nodes.push(Node {
            path,
            parent,
            named: IndexMap::new(),
            others: None,
            items: None,
            private: false,
            field: 0,
            comparison: Comparison::new(&FieldSpec::default()),
            unordered: false,
            match_by: None,
            absent: Vec::new(),
            critical: false,
            holds_critical: false,
            holds_tolerance: false,
        });
        self.nodes.len() - 1
    }

    /// The child that a step leads to, added if it is new.
    fn enter(&mut self, parent: usize, step: &Step) -> usize {
        let (new, node) = (self.nodes.len(), &mut self.nodes[parent]);
        let child = match step {
            Step::Property(name) | Step::Descendant(name) => *node.named.entry(name.clone()).or_insert(new),
            Step::AnyProperty => *node.others.get_or_insert(new),
            Step::Elements => *node.items.get_or_insert(new),
        };
        if child == new {
            let path = match step {
                Step::Property(name) | Step::Descendant(name) => node.path.clone() + &property_step(name),
                Step::AnyProperty => format!("{}.*", node.path),
                Step::Elements => format!("{}[*]", node.path),
            };
            self.add(parent, path);
        }
        child
    }

    fn create(&mut self, path: &FieldPath) -> Option<usize> {
        let fixed = !path.0.iter().any(|step| matches!(step, Step::Descendant(_)));
        fixed.then(|| path.0.iter().fold(0, |node, step| self.enter(node, step)))
    }

    fn enter_property(&mut self, parent: usize, name: &str, shape: Shape<'_>) -> usize {
        match self.nodes[parent].named.get(name) {
            Some(&child) => {
                self.nodes[child].private = self.nodes[child].private && !shape.declares(name);
                child
            }
            None if shape.others().is_described() && !shape.declares(name) => {
                self.enter(parent, &Step::AnyProperty)
            }
            None => {
                let child = self.enter(parent, &Step::Property(name.to_owned()));
                self.nodes[child].private = !shape.declares(name);
                child
            }
        }
    }

    /// Adds the places that one key is judged at, and lists them in `found`.
    fn survey(&mut self, key: &Value, shape: Shape<'_>, node: usize, partial: bool, found: &mut Vec<usize>) {
        if let Some(options) = alternatives(key) {
            return options.iter().for_each(|option| self.survey(option, shape, node, partial, found));
        }
        // The rate of a whole record is `semantic`, so a record is not a field as well.
        if node != 0 || !key.is_object() {
            found.push(node);
        }
        match key {
            Value::Object(members) => {
                for (name, member) in members {
                    let child = self.enter_property(node, name, shape);
                    self.survey(member, shape.property(name), child, partial, found);
                }
                for (name, _) in
                    shape.properties().filter(|(name, _)| !partial && !members.contains_key(*name))
                {
                    found.push(self.enter_property(node, name, shape));
                }
            }
            Value::Array(items) => {
                let child = self.enter(node, &Step::Elements);
                items.iter().for_each(|item| self.survey(item, shape.items(), child, partial, found));
            }
            _ => {}
        }
    }

    fn matching(&self, node: usize, steps: &[Step], found: &mut IndexSet<usize>) {
        let Some((step, rest)) = steps.split_first() else {
            found.insert(node);
            return;
        };
        let here = &self.nodes[node];
        let next: Vec<usize> = match step {
            Step::Property(name) => here.named.get(name).copied().into_iter().collect(),
            Step::AnyProperty => here.named.values().copied().chain(here.others).collect(),
            Step::Elements => here.items.into_iter().collect(),
            Step::Descendant(name) => {
                here.children().for_each(|child| self.matching(child, steps, found));
                here.named.get(name).copied().into_iter().collect()
            }
        };
        next.into_iter().for_each(|child| self.matching(child, rest, found));
    }

    /// A spec reaches everything inside its path. The deeper path wins, and then the one without wildcards.
    fn apply(&mut self, specs: &[FieldSpec], absent: &[Absence]) {
        let mut own: Vec<Vec<&FieldSpec>> = vec![Vec::new(); self.nodes.len()];
        let mut specs: Vec<_> = specs.iter().collect();
        specs.sort_by_key(|spec| {
            spec.path.0.iter().all(|step| matches!(step, Step::Property(_) | Step::Elements))
        });
        for spec in specs {
            let mut found = IndexSet::new();
            self.matching(0, &spec.path.0, &mut found);
            found.into_iter().for_each(|node| own[node].push(spec));
        }
        self.nodes[0].absent = absent.to_vec();
        for (index, specs) in own.into_iter().enumerate() {
            let pair = [self.nodes[index].parent, index];
            // The root is its own parent, and inherits nothing.
            if let Ok([parent, node]) = self.nodes.get_disjoint_mut(pair) {
                (node.critical, node.absent) = (parent.critical, parent.absent.clone());
                if parent.comparison.quantity_parts().is_none() || parent.items == Some(index) {
                    node.comparison = parent.comparison.clone();
                }
            }
            let node = &mut self.nodes[index];
            for spec in specs {
                node.critical |= spec.critical;
                node.unordered |= spec.unordered || spec.match_by.is_some();
                node.match_by = spec.match_by.clone().or(node.match_by.take());
                if let Some(absent) = &spec.absent {
                    node.absent.clone_from(absent);
                }
                if spec.compare.is_some() {
                    node.comparison = Comparison::new(spec);
                }
            }
        }
        for index in (0..self.nodes.len()).rev() {
            let node = &mut self.nodes[index];
            node.holds_critical |= node.critical && !node.is_ignored();
            node.holds_tolerance |= node.comparison.has_tolerance();
            let (parent, critical, tolerance) = (node.parent, node.holds_critical, node.holds_tolerance);
            self.nodes[parent].holds_critical |= critical;
            self.nodes[parent].holds_tolerance |= tolerance;
        }
    }

    /// An array and its elements are one field, and so are a quantity's amount and unit. A private name
    /// counts with the field around it, because paths stand in reports that get posted.
    fn name_fields(&mut self) {
        let mut owners: Vec<usize> = (0..self.nodes.len()).collect();
        for (index, node) in self.nodes.iter().enumerate() {
            if let Some(items) = node.items {
                owners[items] = index;
            }
            if let Some((amount, unit)) = node.comparison.quantity_parts()
                && let (Some(&amount), Some(&unit)) = (node.named.get(amount), node.named.get(unit))
            {
                let owner = if node.named.len() == 2 { index } else { amount.min(unit) };
                (owners[amount], owners[unit]) = (owner, owner);
            }
        }
        for (index, owner) in owners.into_iter().enumerate() {
            let parent = self.nodes[index].parent;
            self.nodes[index].private |= self.nodes[parent].private;
            let node = &self.nodes[index];
            let owner = if node.private { parent } else { owner };
            let field = if owner == index {
                let parent = (index != 0).then(|| self.nodes[node.parent].field);
                self.fields.push(Field { path: node.path.clone(), critical: false, parent });
                self.fields.len() - 1
            } else {
                self.nodes[owner].field
            };
            self.fields[field].critical |= node.critical && !node.is_ignored();
            self.nodes[index].field = field;
        }
    }

    fn fields_at(&self, nodes: &[usize]) -> Vec<usize> {
        let judged = nodes.iter().map(|&node| &self.nodes[node]).filter(|node| !node.is_ignored());
        let mut fields: Vec<_> = judged.map(|node| node.field).collect();
        fields.sort_unstable();
        fields.dedup();
        fields
    }
}
