//! Names the blank nodes that are entities, as in JSON-LD without `@id`. Other blank nodes fold into their owners.

use rustc_hash::FxHashMap;

use super::hints::{Hint, hint};
use super::property_names::naming;
use crate::store::iri::local_name;
use crate::store::{Graph, TermId, minted};

/// A blank node's name follows from what lies within this many steps of it.
const DEPTH: usize = 4;
/// A node with one of these properties is about a statement.
const ANNOTATING: [&str; 3] = ["annotatedSource", "reifies", "predicate"];

/// The blank nodes that no IRI leads to.
fn ownerless(graph: &Graph) -> Vec<TermId> {
    let blanks = graph.iris().end..graph.term_count() as TermId;
    let mut is_owned = vec![false; graph.term_count()];
    let mut open: Vec<TermId> = if blanks.is_empty() { Vec::new() } else { graph.iris().collect() };
    while let Some(subject) = open.pop() {
        let objects = graph.about(subject).iter().map(|triple| triple[2]).filter(|&object| graph.is_blank(object));
        open.extend(objects.filter(|&object| !std::mem::replace(&mut is_owned[object as usize], true)));
    }
    blanks.filter(|&id| !is_owned[id as usize] && !graph.about(id).is_empty()).collect()
}

/// A hash of each node's triples, whatever the labels of blank nodes.
fn hashes(graph: &Graph, nodes: &[TermId]) -> FxHashMap<TermId, u64> {
    let mut hashes: FxHashMap<TermId, u64> = FxHashMap::default();
    for _ in 0..DEPTH {
        let of_triple = |&[_, predicate, object]: &[TermId; 3]| {
            let text = if graph.is_blank(object) { "" } else { graph.text(object) };
            minted::hash(&format!("{} {text} {}", graph.text(predicate), hashes.get(&object).unwrap_or(&0)))
        };
        hashes =
            nodes.iter().map(|&id| (id, graph.about(id).iter().map(of_triple).fold(0, u64::wrapping_add))).collect();
    }
    hashes
}

/// For each ownerless blank node that is an entity, the last part of its IRI.
///
/// Those with a name are. Where a graph describes no IRI at all, so are those that nothing points to.
pub(crate) fn names(graph: &Graph) -> Vec<(TermId, String)> {
    let nodes = ownerless(graph);
    let hashes = hashes(graph, &nodes);
    let mut owners: FxHashMap<TermId, u64> = FxHashMap::default();
    for &[owner, _, object] in nodes.iter().flat_map(|&id| graph.about(id)) {
        owners.entry(object).and_modify(|sum| *sum = sum.wrapping_add(hashes[&owner])).or_insert(hashes[&owner]);
    }
    let is_all_blank = graph.triples().first().is_none_or(|triple| graph.is_blank(triple[0]));
    let is_entity = |&id: &TermId| {
        let properties = || graph.about(id).iter().map(|triple| graph.text(triple[1]));
        let is_named = properties().any(|property| hint(property) == Some(Hint::Name) || naming(property).is_some());
        (is_named || (is_all_blank && !owners.contains_key(&id)))
            && !properties().any(|property| ANNOTATING.contains(&local_name(property)))
    };
    let mut entities: Vec<TermId> = nodes.into_iter().filter(is_entity).collect();
    entities.sort_by_key(|id| (hashes[id], owners.get(id)));
    let equals = entities.chunk_by(|a, b| hashes[a] == hashes[b]);
    let name = |(count, &id): (usize, &TermId)| {
        let key = minted::key([hashes[&id]].into_iter());
        (id, if count == 1 { key } else { format!("{key}-{count}") })
    };
    equals.flat_map(|equal| (1..).zip(equal).map(name)).collect()
}
