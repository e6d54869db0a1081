//! Collects triples from any number of threads into a [`Graph`].

use lasso::{Key, Rodeo, Spur};
use oxrdf::vocab::rdf;
use oxrdf::{BlankNodeRef, TermRef, Triple, TripleRef};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::graph::{DEFAULT_GRAPH, NamedGraphs};
use super::terms::encode;
use super::{Graph, Strings, TermId, minted};

type Interner = Rodeo<Spur, FxBuildHasher>;

/// Triples with their own small dictionary, so that a thread can fill one without a lock.
pub(crate) struct Batch {
    terms: Interner,
    triples: Vec<[TermId; 3]>,
    graph_names: Interner,
    /// For each triple, the number of its graph's name. Those past its end are in the default graph.
    graphs: Vec<u32>,
    scope: String,
    buffer: String,
}

fn intern(interner: &mut Interner, text: &str) -> u32 {
    interner.get_or_intern(text).into_usize() as u32
}

/// The strings in sorted order, and the rank of each by its number.
fn sorted(interner: Interner) -> (Strings, Vec<u32>) {
    let strings = interner.into_resolver();
    let mut order: Vec<(&str, u32)> = strings.strings().zip(0..).collect();
    order.par_sort_unstable();
    let bytes = order.iter().map(|entry| entry.0.len()).sum();
    let (mut sorted, mut ranks) = (Strings::with_capacity(order.len(), bytes), vec![0; order.len()]);
    for (rank, (string, number)) in (0..).zip(order) {
        ranks[number as usize] = rank;
        sorted.push(string);
    }
    (sorted, ranks)
}

fn renumbered(graph: u32, numbers: &[u32]) -> u32 {
    if graph == DEFAULT_GRAPH { graph } else { numbers[graph as usize] }
}

impl Batch {
    /// Blank nodes with one label are one node in all batches of the same `document`.
    pub fn new(document: usize) -> Self {
        Self::with_scope(format!("d{document}x"))
    }

    /// A batch whose blank nodes keep their labels.
    pub fn unscoped() -> Self {
        Self::with_scope(String::new())
    }

    fn with_scope(scope: String) -> Self {
        Self {
            terms: Rodeo::with_hasher(FxBuildHasher),
            triples: Vec::new(),
            graph_names: Rodeo::with_hasher(FxBuildHasher),
            graphs: Vec::new(),
            scope,
            buffer: String::new(),
        }
    }

    pub fn insert(&mut self, triple: TripleRef<'_>) {
        self.insert_terms([triple.subject.into(), triple.predicate.into(), triple.object]);
    }

    /// Adds an IRI to the graph's terms, whether a triple has it or not.
    pub fn mention(&mut self, iri: &str) {
        intern(&mut self.terms, &super::encoded_iri(iri));
    }

    pub fn insert_terms(&mut self, terms: [TermRef<'_>; 3]) {
        self.insert_in(terms, None);
    }

    /// `graph` is the name of the triple's graph, or `None` for the default one.
    pub fn insert_in(&mut self, terms: [TermRef<'_>; 3], graph: Option<TermRef<'_>>) {
        if let TermRef::Triple(triple) = terms[2] {
            let label = self.reify(triple, graph);
            return self.insert_in([terms[0], terms[1], BlankNodeRef::new_unchecked(&label).into()], graph);
        }
        if let Some(name) = graph {
            self.buffer.clear();
            encode(name, &self.scope, &mut self.buffer);
            self.graphs.resize(self.triples.len(), DEFAULT_GRAPH);
            self.graphs.push(intern(&mut self.graph_names, &self.buffer));
        }
        let ids = terms.map(|term| {
            self.buffer.clear();
            encode(term, &self.scope, &mut self.buffer);
            intern(&mut self.terms, &self.buffer)
        });
        self.triples.push(ids);
    }

    /// Keeps a triple term of RDF 1.2 as a blank `rdf:Statement`, and gives that node's label.
    fn reify(&mut self, triple: &Triple, graph: Option<TermRef<'_>>) -> String {
        let label = format!("triple{:016x}", minted::hash(&triple.to_string()));
        let parts: [(_, TermRef<'_>); 4] = [
            (rdf::TYPE, rdf::STATEMENT.into()),
            (rdf::SUBJECT, triple.subject.as_ref().into()),
            (rdf::PREDICATE, triple.predicate.as_ref().into()),
            (rdf::OBJECT, triple.object.as_ref()),
        ];
        for (property, part) in parts {
            self.insert_in([BlankNodeRef::new_unchecked(&label).into(), property.into(), part], graph);
        }
        label
    }

    fn append(&mut self, other: &Self) {
        if !other.graphs.is_empty() {
            let names: Vec<u32> = other.graph_names.strings().map(|name| intern(&mut self.graph_names, name)).collect();
            self.graphs.resize(self.triples.len(), DEFAULT_GRAPH);
            self.graphs.extend(other.graphs.iter().map(|&graph| renumbered(graph, &names)));
        }
        let ids: Vec<TermId> = other.terms.strings().map(|term| intern(&mut self.terms, term)).collect();
        self.triples.extend(other.triples.iter().map(|triple| triple.map(|id| ids[id as usize])));
    }

    pub fn finish(self) -> Graph {
        let Self { terms, mut triples, graph_names, mut graphs, .. } = self;
        let ((terms, ranks), (names, name_ranks)) = (sorted(terms), sorted(graph_names));
        triples.par_iter_mut().for_each(|triple| *triple = triple.map(|id| ranks[id as usize]));
        if !graphs.is_empty() {
            graphs.resize(triples.len(), DEFAULT_GRAPH);
        }
        let mut quads: Vec<_> =
            graphs.into_iter().map(|graph| renumbered(graph, &name_ranks)).zip(triples.iter().copied()).collect();
        quads.par_sort_unstable();
        quads.dedup();
        triples.par_sort_unstable_by_key(|&[s, p, o]| (u64::from(s) << 32 | u64::from(p), o));
        triples.dedup();
        triples.shrink_to_fit();
        Graph::new(terms, triples, NamedGraphs { names, quads })
    }
}

#[derive(Default)]
pub(crate) struct GraphBuilder {
    all: Option<Batch>,
    documents: usize,
}

impl GraphBuilder {
    /// A number that no earlier document of this graph has.
    pub fn next_document(&mut self) -> usize {
        self.documents += 1;
        self.documents
    }

    pub fn append(&mut self, batch: Batch) {
        match &mut self.all {
            Some(all) => all.append(&batch),
            None => self.all = Some(batch),
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.all.into_iter().for_each(|batch| self.append(batch));
    }

    /// The graph of the triples so far.
    pub fn snapshot(&self) -> Graph {
        let mut copy = Batch::unscoped();
        self.all.iter().for_each(|all| copy.append(all));
        copy.finish()
    }

    pub fn finish(self) -> Graph {
        self.all.unwrap_or_else(Batch::unscoped).finish()
    }
}
