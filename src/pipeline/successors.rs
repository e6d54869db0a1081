//! What has taken the place of an entity that was replaced, merged or redirected.

use rustc_hash::FxHashMap;

use crate::Graph;
use crate::records::hints::{Hint, statements};
use crate::store::iri::{self, SAME_AS};

/// A longer chain of replacements is taken for a circle.
const MAX_STEPS: usize = 20;

/// For each IRI that was given up, the IRIs that took its place.
pub(super) struct Successors(FxHashMap<String, Vec<String>>);

impl Successors {
    pub fn of(graph: &Graph) -> Self {
        let name = |id| if graph.is_literal(id) { iri::of_obo_id(graph.text(id)) } else { graph.text(id).to_owned() };
        // Wikidata says of a merged item only that it is the same as another. Others say so on the record that stays.
        let is_stub = |id| graph.about(id).iter().all(|triple| graph.text(triple[1]) == SAME_AS);
        let redirects =
            graph.scan(SAME_AS).flat_map(|(a, b)| [(a, b), (b, a)]).filter(|&(old, new)| is_stub(old) && !is_stub(new));
        let taken_over = statements(graph, Hint::Replaces).map(|(new, old)| (old, new));
        let mut successors: FxHashMap<String, Vec<String>> = FxHashMap::default();
        for (old, new) in statements(graph, Hint::ReplacedBy).chain(taken_over).chain(redirects) {
            let (known, new) = (successors.entry(name(old)).or_default(), name(new));
            if !known.contains(&new) {
                known.push(new);
            }
        }
        Self(successors)
    }

    /// The end of the chain of replacements from `iri`. `None` if there is no chain, or it forks or never ends.
    pub fn last(&self, iri: &str) -> Option<&str> {
        let next = |iri: &str| self.0.get(iri).filter(|found| found.len() == 1).map(|found| found[0].as_str());
        let chain = std::iter::successors(next(iri), |iri| next(iri));
        chain.take(MAX_STEPS).find(|iri| !self.0.contains_key(*iri))
    }
}
