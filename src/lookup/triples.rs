//! The graph within an index. Later releases must be able to read this part.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::blocks::{Blocks, u32_at};
use super::lists::Lists;
use crate::store::{DEFAULT_GRAPH, GraphFile, NamedGraphs, Strings, TermId, encoded_iri, is_encoded};
use crate::{Graph, Result};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredGraph {
    /// Sorted, as `store::terms` encodes them.
    terms: Lists,
    /// For each term, the predicate and the object of each of its triples.
    triples: Lists,
    graph_names: Lists,
    /// One list, with the graph, subject, predicate and object of each quad. Empty with no named graphs.
    quads: Lists,
    pub files: Vec<GraphFile>,
    pub iris: Range<TermId>,
    pub triple_count: usize,
    pub invalid_iris: usize,
}

pub(super) fn numbers<const N: usize>(bytes: &[u8]) -> impl Iterator<Item = [u32; N]> {
    bytes.chunks_exact(4 * N).map(|bytes| std::array::from_fn(|at| u32_at(bytes, 4 * at)))
}

fn term_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| is_encoded(text))
}

impl StoredGraph {
    pub fn append(graph: &Graph, body: &mut Vec<u8>) -> Self {
        let text = |text: &str, body: &mut Vec<u8>| body.extend(text.as_bytes());
        let named = graph.named_graphs();
        Self {
            terms: Lists::append(body, graph.encoded_terms().iter(), text),
            triples: Lists::append(body, 0..graph.term_count() as TermId, |subject, body| {
                graph
                    .about(subject)
                    .iter()
                    .flat_map(|triple| &triple[1..])
                    .for_each(|id| body.extend(id.to_le_bytes()));
            }),
            graph_names: Lists::append(body, named.names.iter(), text),
            quads: Lists::append(body, [&named.quads], |quads, body| {
                body.extend(quads.iter().flat_map(|&(graph, [s, p, o])| [graph, s, p, o]).flat_map(u32::to_le_bytes));
            }),
            files: graph.files().to_vec(),
            iris: graph.iris(),
            triple_count: graph.len(),
            invalid_iris: graph.invalid_iris(),
        }
    }

    pub fn read_whole(&self, blocks: &Blocks) -> Result<Graph> {
        let strings = |lists: Lists| {
            let mut strings = Strings::default();
            lists.for_each(blocks, |bytes| term_text(bytes).map(|text| strings.push(text))).map(|()| strings)
        };
        let (terms, names) = (strings(self.terms)?, strings(self.graph_names)?);
        let (mut triples, mut subjects) = (Vec::new(), 0..self.terms.count);
        self.triples.for_each(blocks, |bytes| {
            subjects.next().map(|subject| triples.extend(numbers(bytes).map(|[p, o]| [subject, p, o])))
        })?;
        let quads: Vec<_> = numbers(&self.quads.get(blocks, 0)?).map(|[graph, s, p, o]| (graph, [s, p, o])).collect();
        let mut ids = triples.iter().chain(quads.iter().map(|quad| &quad.1)).flatten();
        if ids.any(|&id| id >= self.terms.count)
            || quads.iter().any(|quad| quad.0 != DEFAULT_GRAPH && quad.0 >= self.graph_names.count)
        {
            return Err(blocks.damaged());
        }
        Ok(Graph::new(terms, triples, NamedGraphs { names, quads }).with_files(self.files.clone()))
    }

    /// A term as `store::terms` encodes it.
    pub fn term(&self, blocks: &Blocks, id: TermId) -> Result<String> {
        term_text(&self.terms.get(blocks, id)?).map(str::to_owned).ok_or_else(|| blocks.damaged())
    }

    pub fn find_iri(&self, blocks: &Blocks, iri: &str) -> Result<Option<TermId>> {
        let encoded = encoded_iri(iri);
        let id = self.terms.lower_bound(blocks, encoded.as_bytes())?;
        Ok((id < self.terms.count && self.term(blocks, id)? == encoded).then_some(id))
    }

    /// The predicate and the object of each triple about a term.
    pub fn about(&self, blocks: &Blocks, subject: TermId) -> Result<Vec<[TermId; 2]>> {
        Ok(numbers(&self.triples.get(blocks, subject)?).collect())
    }
}
