//! An entity's record as rows that a person can read.

use rustc_hash::FxHashSet;

use crate::records::{Role, Side, View};
use crate::store::iri;
use crate::value::text::readable;

/// Of the entities that one field leads to, so many are shown.
const MAX_NEIGHBOURS: usize = 200;
/// A wide record takes in the records of so many neighbours, each with at most so many edges.
const MAX_FOLLOWED: usize = 16;
const MAX_DEGREE: usize = 12;

/// What a row is about, in the order in which rows are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Name,
    Own,
    /// What is said about a neighbour.
    Neighbour,
    /// Row numbers and timestamps, which two graphs do not share.
    Bookkeeping,
}

pub(super) struct Row {
    pub heading: String,
    pub topic: Topic,
    /// The entity's own paths that it shows.
    pub paths: Vec<u32>,
    pub values: Vec<Value>,
    /// How many more values there are.
    pub unread: usize,
}

pub(super) struct Value {
    pub text: String,
    /// In the lexicon. That of an entity is its name.
    pub value: Option<u32>,
    pub node: Option<u32>,
}

/// The fields that the matcher compares. Those with one heading share a row.
///
/// With `is_wide`, it also has the values of the entity's neighbours.
pub(super) fn record(side: &Side, entity: u32, is_wide: bool) -> Vec<Row> {
    let mut rows = Vec::new();
    for (path, value) in values(side, entity) {
        add(&mut rows, side.path_words(path), topic(side, path), Some(path), value);
    }
    for edges in side.edges[entity].chunk_by(|a, b| a.path == b.path) {
        let path = edges[0].path;
        for edge in edges.iter().take(MAX_NEIGHBOURS).filter(|edge| !side.is_dangling(edge.node)) {
            let name = side.label_fact(edge.node).filter(|_| side.is_named(edge.node)).map(|name| name.value);
            let value = Value { text: side.title(edge.node), value: name, node: Some(edge.node) };
            add(&mut rows, side.path_words(path), topic(side, path), Some(path), value);
        }
        if let Some(row) = rows.iter_mut().find(|row| row.paths.contains(&path)) {
            row.unread += edges.len().saturating_sub(MAX_NEIGHBOURS);
        }
    }
    let followed = side.edges[entity].iter().filter(|edge| is_wide && side.edges[edge.node].len() <= MAX_DEGREE);
    for edge in followed.take(MAX_FOLLOWED) {
        for (path, value) in values(side, edge.node).filter(|&(path, _)| topic(side, path) == Topic::Own) {
            add(
                &mut rows,
                format!("{} {}", side.path_words(edge.path), side.path_words(path)),
                Topic::Neighbour,
                None,
                value,
            );
        }
    }
    for row in &mut rows {
        let mut seen = FxHashSet::default();
        row.values.retain(|value| seen.insert((value.text.clone(), value.node)));
    }
    rows
}

/// An entity's values as the graph wrote them, with their paths. The pieces of a name, a date or a point are shown joined.
fn values(side: &Side, node: u32) -> impl Iterator<Item = (u32, Value)> {
    side.facts[node].iter().filter_map(|fact| {
        let path = &side.paths[fact.path as usize];
        let text = match path.view {
            _ if matches!(path.role, Role::Piece | Role::Constant) || side.is_type(fact.path) => return None,
            View::Value if !side.graph.is_literal(fact.term) => readable(iri::local_name(side.graph.text(fact.term))),
            View::Value | View::FullName | View::FullDate | View::Point | View::IriName => {
                side.written(fact).into_owned()
            }
            _ => return None,
        };
        Some((fact.path, Value { text, value: Some(fact.value), node: None }))
    })
}

fn topic(side: &Side, path: u32) -> Topic {
    match side.role(path) {
        Role::Name | Role::Alias => Topic::Name,
        Role::Bookkeeping => Topic::Bookkeeping,
        _ => Topic::Own,
    }
}

fn add(rows: &mut Vec<Row>, heading: String, topic: Topic, path: Option<u32>, value: Value) {
    let at = rows.iter().position(|row| row.heading == heading).unwrap_or(rows.len());
    if at == rows.len() {
        rows.push(Row { heading, topic, paths: Vec::new(), values: Vec::new(), unread: 0 });
    }
    let row = &mut rows[at];
    row.topic = row.topic.min(topic);
    row.paths.extend(path.filter(|path| !row.paths.contains(path)));
    row.values.push(value);
}
