//! Pairs the elements of two arrays: by position, by a key, or so that the fewest errors remain.

use std::collections::HashMap;

use pathfinding::kuhn_munkres::kuhn_munkres_min;
use pathfinding::matrix::Matrix;
use serde_json::Value;

use super::FaultKind;
use super::compare::{Compared, Comparer, Found, Pair, Trail, cost};
use crate::json::canonical;
use crate::suite::Node;

/// The most pairs of differing elements that are tried in one unordered array.
const MAX_PAIRS: usize = 1_000_000;
/// With more pairs than this, identical elements are paired first.
const FEW_PAIRS: usize = 64;
/// The cost of two elements whose `match_by` values differ.
const UNRELATED: i64 = 1 << 44;

/// For each element of the key, its partner in the answer.
type Partners = Vec<Option<usize>>;

impl Comparer<'_> {
    pub(super) fn arrays<'v>(
        &self,
        pair: Pair<'v, '_>,
        key: &'v [Value],
        answer: &'v [Value],
        found: &mut Found<'v>,
    ) -> Compared {
        let node = self.layout.items(pair.node).unwrap_or(pair.node);
        let element =
            |index, key, answer| Pair { key, answer, node, trail: Trail::Index(&pair.trail, index) };
        let start = found.len();
        let report = |partners: Partners, found: &mut Found<'v>| -> Compared {
            let mut unpaired = vec![true; answer.len()];
            for (index, (expected, partner)) in key.iter().zip(partners).enumerate() {
                match partner {
                    Some(partner) => {
                        unpaired[partner] = false;
                        self.values(element(index, Some(expected), Some(&answer[partner])), found)?;
                    }
                    None => {
                        found.push(self.mismatch(element(index, Some(expected), None), FaultKind::Missed))
                    }
                }
            }
            for (index, actual) in answer.iter().enumerate().filter(|(index, _)| unpaired[*index]) {
                found.push(self.mismatch(element(index, None, Some(actual)), FaultKind::Invented));
            }
            Ok(())
        };
        report((0..key.len()).map(|index| (index < answer.len()).then_some(index)).collect(), found)?;
        if pair.node.unordered && found.len() > start {
            found.truncate(start);
            report(self.best_partners(pair.node, node, key, answer)?, found)?;
        }
        Ok(())
    }

    fn best_partners(
        &self,
        array: &Node,
        node: &Node,
        key: &[Value],
        answer: &[Value],
    ) -> Compared<Partners> {
        if key.len() * answer.len() > FEW_PAIRS {
            let mut identical: HashMap<String, Vec<usize>> = HashMap::new();
            answer
                .iter()
                .zip(0..)
                .for_each(|(actual, index)| identical.entry(canonical(actual)).or_default().push(index));
            let partners: Partners =
                key.iter().map(|expected| identical.get_mut(&canonical(expected))?.pop()).collect();
            let columns: Vec<usize> = identical.into_values().flatten().collect();
            // Where near is enough, an identical partner may be needed by an element that is left over.
            let is_equivalence = !node.holds_tolerance && !self.has_alternatives && !self.partial;
            if is_equivalence || columns.is_empty() || partners.iter().all(Option::is_some) {
                return self.pair_the_rest([array, node], [key, answer], partners, &columns);
            }
        }
        let columns: Vec<usize> = (0..answer.len()).collect();
        self.pair_the_rest([array, node], [key, answer], vec![None; key.len()], &columns)
    }

    /// Gives the key's elements that have no partner yet the best of the answer's `columns`.
    fn pair_the_rest(
        &self,
        [array, node]: [&Node; 2],
        [key, answer]: [&[Value]; 2],
        mut partners: Partners,
        columns: &[usize],
    ) -> Compared<Partners> {
        let rows: Vec<usize> = (0..key.len()).filter(|&row| partners[row].is_none()).collect();
        if rows.is_empty() || columns.is_empty() {
            return Ok(partners);
        }
        if rows.len() * columns.len() > MAX_PAIRS {
            return Err(format!(
                "matching an unordered array needs more than the limit of {MAX_PAIRS} pairs"
            ));
        }
        let mut costs = Vec::with_capacity(columns.len());
        for &column in columns {
            let line = rows.iter().map(|&row| self.pairing_cost(array, node, &key[row], &answer[column]));
            costs.push((line.collect::<Compared<Vec<_>>>()?, column));
        }
        // Ties must fall the same way however the answer was shuffled.
        costs.sort_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| canonical(&answer[a.1]).cmp(&canonical(&answer[b.1])))
        });
        for (row, column) in assign(rows.len(), costs.len(), |row, column| costs[column].0[row]) {
            if costs[column].0[row] < UNRELATED {
                partners[rows[row]] = Some(costs[column].1);
            }
        }
        Ok(partners)
    }

    fn pairing_cost(&self, array: &Node, node: &Node, key: &Value, answer: &Value) -> Compared<i64> {
        let quiet = Self { with_paths: false, ..*self };
        let errors = |key, answer, node| quiet.trial(Pair { key, answer, node, trail: Trail::Root });
        if let Some(name) = &array.match_by
            && let Some((expected, identity)) = key.get(name).zip(self.layout.property(node, name))
            && !errors(Some(expected), answer.get(name), identity)?.is_empty()
        {
            return Ok(UNRELATED);
        }
        Ok(cost(&errors(Some(key), Some(answer), node)?).min(UNRELATED - 1))
    }
}

/// The cheapest pairs of a row and a column. The solver wants no more rows than columns.
fn assign(rows: usize, columns: usize, cost: impl Fn(usize, usize) -> i64) -> Vec<(usize, usize)> {
    let upright = |(a, b)| if rows <= columns { (a, b) } else { (b, a) };
    let matrix = Matrix::from_fn(rows.min(columns), rows.max(columns), |cell| {
        let (row, column) = upright(cell);
        cost(row, column)
    });
    kuhn_munkres_min(&matrix).1.into_iter().enumerate().map(upright).collect()
}
