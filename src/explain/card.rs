//! Two entities side by side, for a person or a language model to judge.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Entity, shortened};
use crate::Linking;
use crate::index::{LEFT, Pair, RIGHT, Role, SIDES, Side, View};

const MAX_ROWS: usize = 30;
const MAX_VALUES: usize = 8;
const MAX_VALUE_CHARACTERS: usize = 300;
/// With the wider neighbourhood, each neighbour comes with this many of its own facts and neighbours.
const WIDER_FACTS: usize = 6;

/// What the graphs say about a pair, with corresponding properties in one row.
#[derive(Debug, Clone, Serialize)]
pub struct Card {
    /// The source and the target.
    pub entities: [Entity; 2],
    /// Names come first, then the rows that both sides fill.
    pub rows: Vec<CardRow>,
}

/// A property of the source, of the target, or of both.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CardRow {
    /// The source's and the target's property. One may be empty.
    pub properties: [String; 2],
    /// Their values.
    pub values: [Vec<CardValue>; 2],
}

/// A value or a neighbour.
#[derive(Debug, Clone, Serialize)]
pub struct CardValue {
    /// As the graph wrote it, or the neighbour's label.
    pub text: String,
    /// Whether the other entity has it too, or a neighbour that is linked to it.
    pub is_shared: bool,
}

/// For each side, a path and its values.
type Paired = [Option<(u32, Vec<CardValue>)>; 2];

/// A neighbour's label. One with no name, such as an event, is known by what it leads to.
fn neighbour_text(side: &Side, from: u32, node: u32, is_wide: bool) -> String {
    // What else points to a hub says nothing of this entity.
    let is_named = side.texts(node).next().is_some() || side.edges[node].len() > 2 * MAX_VALUES;
    let facts = side
        .texts(node)
        .skip(1)
        .map(|fact| format!("{}: {}", side.path_label(fact.path), shortened(&side.written(fact), 80)));
    let onward = side.edges[node].iter().filter(|edge| edge.node != from && side.texts(edge.node).next().is_some());
    let onward =
        onward.map(|edge| format!("{}: {}", side.path_label(edge.path), shortened(&side.label(edge.node), 80)));
    let more: Vec<String> =
        facts.chain(onward).take(if is_wide { WIDER_FACTS } else { 2 * usize::from(!is_named) }).collect();
    match (is_named, more.join("; ")) {
        (_, more) if more.is_empty() => side.label(node).into_owned(),
        (true, more) => format!("{} ({more})", side.label(node)),
        (false, more) => format!("({more})"),
    }
}

impl Linking {
    pub(crate) fn card(&self, pair: Pair, is_wide: bool) -> Card {
        let sides = &self.job.description.sides;
        let is_linked = |pair: Pair| sides[LEFT].iri(pair[LEFT]) == sides[RIGHT].iri(pair[RIGHT]) || self.is_link(pair);
        let mut unplaced = SIDES.map(|at| {
            let (side, node, other) = (&sides[at], pair[at], (&sides[1 - at], pair[1 - at]));
            let other_values: FxHashSet<u32> = other.0.facts[other.1].iter().map(|fact| fact.value).collect();
            let mut paths: BTreeMap<u32, Vec<CardValue>> = BTreeMap::new();
            for fact in side.facts[node]
                .iter()
                .filter(|fact| matches!(side.paths[fact.path as usize].view, View::Value | View::IriName))
            {
                let is_shared = other_values.contains(&fact.value);
                let text = if side.graph.is_literal(fact.term) {
                    side.written(fact)
                } else {
                    crate::value::text::readable(crate::store::iri::local_name(side.graph.text(fact.term))).into()
                };
                paths
                    .entry(fact.path)
                    .or_default()
                    .push(CardValue { text: shortened(&text, MAX_VALUE_CHARACTERS), is_shared });
            }
            for edge in
                side.edges[node].chunk_by(|a, b| a.path == b.path).flat_map(|edges| edges.iter().take(4 * MAX_VALUES))
            {
                let is_shared = other.0.edges[other.1]
                    .iter()
                    .take(1000)
                    .any(|other| is_linked(crate::index::pair(at, edge.node, other.node)));
                paths.entry(edge.path).or_default().push(CardValue {
                    text: shortened(&neighbour_text(side, node, edge.node, is_wide), MAX_VALUE_CHARACTERS),
                    is_shared,
                });
            }
            paths
        });
        let by_label: FxHashMap<String, u32> =
            unplaced[RIGHT].keys().rev().map(|&path| (sides[RIGHT].path_label(path), path)).collect();
        let namesakes =
            unplaced[LEFT].keys().filter_map(|&path| Some([path, *by_label.get(&sides[LEFT].path_label(path))?]));
        let mut paired: Vec<_> = self
            .path_pairs()
            .iter()
            .map(|pair| (pair.paths, pair.agreement))
            .chain(namesakes.map(|paths| (paths, 0.5)))
            .collect();
        paired.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let mut rows: Vec<Paired> = Vec::new();
        for (paths, _) in paired {
            if SIDES.into_iter().all(|at| unplaced[at].contains_key(&paths[at])) {
                rows.push(SIDES.map(|at| unplaced[at].remove_entry(&paths[at])));
            }
        }
        let [left, right] = unplaced;
        rows.extend(
            left.into_iter().map(|own| [Some(own), None]).chain(right.into_iter().map(|own| [None, Some(own)])),
        );
        rows.sort_by_key(|row| {
            let role = SIDES.into_iter().filter_map(|at| row[at].as_ref().map(|own| sides[at].role(own.0))).min();
            (role > Some(Role::Alias), row.iter().any(Option::is_none), role)
        });
        let row = |row: Paired| {
            let properties =
                SIDES.map(|at| row[at].as_ref().map(|own| sides[at].path_label(own.0)).unwrap_or_default());
            let values = row.map(|own| {
                let mut values = own.unwrap_or_default().1;
                values.sort_by_key(|value| !value.is_shared);
                values.truncate(MAX_VALUES);
                values
            });
            CardRow { properties: self.orientation.turn(properties), values: self.orientation.turn(values) }
        };
        Card { entities: self.entities(pair), rows: rows.into_iter().take(MAX_ROWS).map(row).collect() }
    }
}
