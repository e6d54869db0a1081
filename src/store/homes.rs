//! Finds an IRI in any of many graphs.

use rustc_hash::FxHashMap;

use super::{Graph, TermId};

/// Up to so many graphs are simply asked in turn.
const FEW_GRAPHS: usize = 4;

pub(crate) struct Homes<'a> {
    graphs: Vec<&'a Graph>,
    /// For each IRI, the first graph that has it. Empty for few graphs.
    first: FxHashMap<&'a str, (u32, TermId)>,
}

impl<'a> Homes<'a> {
    pub fn new(graphs: &[&'a Graph]) -> Self {
        let mut first = FxHashMap::default();
        for (number, graph) in graphs.iter().enumerate().rev().filter(|_| graphs.len() > FEW_GRAPHS) {
            first.extend(graph.iris().map(|id| (graph.text(id), (number as u32, id))));
        }
        Self { graphs: graphs.to_vec(), first }
    }

    /// The number of the first graph that has an IRI, and the IRI as that graph spells it.
    pub fn find(&self, iri: &str) -> Option<(usize, &'a str)> {
        let known = self.first.get(iri).map(|&(number, id)| (number as usize, id));
        let asked = || self.graphs.iter().enumerate().find_map(|(number, graph)| Some((number, graph.find_iri(iri)?)));
        known.or_else(asked).map(|(number, id)| (number, self.graphs[number].text(id)))
    }
}
