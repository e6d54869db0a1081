//! What `ontologies/hints.ttl` says about published vocabularies.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use oxrdf::{NamedOrBlankNode, Term};
use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;

use crate::store::iri::local_name;
use crate::store::{Graph, TermId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumIter)]
pub(crate) enum Hint {
    Name,
    Appellation,
    Value,
    Kind,
    Alias,
    LooseSynonym,
    Definition,
    Identifier,
    Coordinate,
    Provenance,
    Generic,
    Concept,
    Vocabulary,
    Property,
    Broader,
    Narrower,
    Deprecated,
    Obsolete,
    ReplacedBy,
    Replaces,
    Author,
    AuthorOf,
    Published,
}

static HINTS: LazyLock<FxHashMap<String, Hint>> = LazyLock::new(|| {
    let triples = oxttl::TurtleParser::new().for_slice(include_str!("../../ontologies/hints.ttl"));
    let entries = triples.map(|triple| {
        let triple = triple.ok()?;
        let (NamedOrBlankNode::NamedNode(hint), Term::NamedNode(covered)) = (triple.subject, triple.object) else {
            return None;
        };
        let hint = Hint::iter().find(|known| format!("{known:?}") == local_name(hint.as_str()))?;
        Some((without_scheme(covered.as_str()).to_owned(), hint))
    });
    entries.collect::<Option<_>>().expect("the built-in hints are well formed")
});

fn without_scheme(iri: &str) -> &str {
    iri.split_once("://").map_or(iri, |(_, rest)| rest)
}

/// The IRIs that a hint covers, with `http` and with `https`, in sorted order.
pub(crate) fn covered_by(wanted: Hint) -> impl Iterator<Item = String> {
    let covered: BTreeSet<&String> = HINTS.iter().filter(|(_, hint)| **hint == wanted).map(|(iri, _)| iri).collect();
    covered.into_iter().flat_map(|iri| ["http", "https"].map(|scheme| format!("{scheme}://{iri}")))
}

/// The IRIs of a graph that a hint covers.
pub(crate) fn covered_in(graph: &Graph, wanted: Hint) -> Vec<TermId> {
    covered_by(wanted).filter_map(|iri| graph.find_iri(&iri)).collect()
}

/// The subject and the object of each triple whose predicate a hint covers.
pub(crate) fn statements(graph: &Graph, wanted: Hint) -> impl Iterator<Item = (TermId, TermId)> {
    covered_by(wanted).flat_map(move |predicate| graph.scan(&predicate))
}

pub(crate) fn hint(iri: &str) -> Option<Hint> {
    HINTS.get(without_scheme(iri)).copied()
}
