//! The searches that an index is built for.

use crate::records::{Description, RIGHT, Role, View, iri_key};
use crate::search::terms;
use crate::search::terms::Analysis;
use crate::statistics::{Counted, Key};
use crate::store::iri;
use crate::value::text::normalise;

pub(super) struct Search {
    pub analysis: Analysis,
    /// How many entities it finds by itself.
    pub(super) finds: usize,
}

pub(super) const SEARCHES: [Search; 4] = [
    Search { analysis: terms::WORDS, finds: 6 },
    Search { analysis: terms::SPELLING, finds: 4 },
    Search { analysis: terms::CODES, finds: 2 },
    Search { analysis: terms::VALUES, finds: 4 },
];

/// The keys by which another graph may cite a node: its IRI, and the IRIs and the names of what it points to.
pub(crate) fn mentions(description: &Description, node: u32) -> Vec<Key> {
    let side = &description.sides[RIGHT];
    let key = |text: &str| Counted::Mention.key(text);
    let local = iri::local_name(side.iri(node));
    let mut keys = vec![key(&iri_key(side.iri(node)))];
    keys.extend(local.contains(|character: char| character.is_ascii_digit()).then(|| key(&normalise(local))));
    for edge in side.edges[node].iter().filter(|edge| side.paths[edge.path as usize].view == View::Forward) {
        let names = side.texts(edge.node).filter(|fact| side.role(fact.path) == Role::Name);
        keys.extend(names.take(4).map(|name| key(description.lexicon.keys.get(name.value))));
        keys.push(key(&iri_key(side.iri(edge.node))));
    }
    keys
}

/// The inverse document frequency.
pub(crate) fn rarity(doc_freq: u32, entities: usize) -> f32 {
    (entities as f32 / doc_freq.max(1) as f32).ln_1p()
}
