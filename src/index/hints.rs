//! What `ontologies/hints.ttl` says about published vocabularies.

use std::sync::LazyLock;

use oxrdf::{NamedOrBlankNode, Term};
use rustc_hash::FxHashMap;

use crate::store::iri::local_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hint {
    Name,
    Alias,
    Identifier,
    Coordinate,
    Provenance,
    Generic,
    Vocabulary,
    Author,
    AuthorOf,
    Published,
}

static HINTS: LazyLock<FxHashMap<String, Hint>> = LazyLock::new(|| {
    use Hint::*;
    let hints = [Name, Alias, Identifier, Coordinate, Provenance, Generic, Vocabulary, Author, AuthorOf, Published];
    let triples = oxttl::TurtleParser::new().for_slice(include_str!("../../ontologies/hints.ttl"));
    let entries = triples.map(|triple| {
        let triple = triple.ok()?;
        let (NamedOrBlankNode::NamedNode(hint), Term::NamedNode(covered)) = (triple.subject, triple.object) else {
            return None;
        };
        let hint = hints.into_iter().find(|known| format!("{known:?}") == local_name(hint.as_str()))?;
        Some((without_scheme(covered.as_str()).to_owned(), hint))
    });
    entries.collect::<Option<_>>().expect("the built-in hints are well formed")
});

fn without_scheme(iri: &str) -> &str {
    iri.split_once("://").map_or(iri, |(_, rest)| rest)
}

pub(crate) fn hint(iri: &str) -> Option<Hint> {
    HINTS.get(without_scheme(iri)).copied()
}
