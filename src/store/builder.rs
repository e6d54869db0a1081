//! Collects triples from any number of threads into a [`Graph`].

use lasso::{Key, Rodeo, Spur};
use oxrdf::{TermRef, TripleRef};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::terms::encode;
use super::{Graph, Strings, TermId};

type Interner = Rodeo<Spur, FxBuildHasher>;

/// Triples with their own small dictionary, so that a thread can fill one without a lock.
pub(crate) struct Batch {
    terms: Interner,
    triples: Vec<[TermId; 3]>,
    scope: String,
    buffer: String,
}

impl Batch {
    /// Blank nodes with one label are one node in all batches of the same `document`.
    pub fn new(document: usize) -> Self {
        Self {
            terms: Rodeo::with_hasher(FxBuildHasher),
            triples: Vec::new(),
            scope: format!("d{document}x"),
            buffer: String::new(),
        }
    }

    pub fn insert(&mut self, triple: TripleRef<'_>) {
        self.insert_terms([triple.subject.into(), triple.predicate.into(), triple.object]);
    }

    pub fn insert_terms(&mut self, terms: [TermRef<'_>; 3]) {
        let ids = terms.map(|term| {
            self.buffer.clear();
            encode(term, &self.scope, &mut self.buffer);
            self.terms.get_or_intern(&self.buffer).into_usize() as TermId
        });
        self.triples.push(ids);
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
        let Some(all) = &mut self.all else {
            self.all = Some(batch);
            return;
        };
        let ids: Vec<TermId> =
            batch.terms.strings().map(|term| all.terms.get_or_intern(term).into_usize() as TermId).collect();
        all.triples.extend(batch.triples.iter().map(|triple| triple.map(|id| ids[id as usize])));
    }

    pub fn absorb(&mut self, other: Self) {
        other.all.into_iter().for_each(|batch| self.append(batch));
    }

    pub fn finish(self) -> Graph {
        let Batch { terms, mut triples, .. } = self.all.unwrap_or_else(|| Batch::new(0));
        let terms = terms.into_resolver();
        let mut order: Vec<(&str, u32)> = terms.strings().zip(0..).collect();
        order.par_sort_unstable();
        let mut ranks = vec![0; order.len()];
        let mut sorted = Strings::default();
        for (rank, (term, id)) in (0..).zip(order) {
            ranks[id as usize] = rank;
            sorted.push(term);
        }
        drop(terms);
        triples.par_iter_mut().for_each(|triple| *triple = triple.map(|id| ranks[id as usize]));
        triples.par_sort_unstable_by_key(|&[s, p, o]| (u64::from(s) << 32 | u64::from(p), o));
        triples.dedup();
        triples.shrink_to_fit();
        Graph::new(sorted, triples)
    }
}
