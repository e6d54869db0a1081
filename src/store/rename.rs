//! Copies of a graph in which some nodes have other IRIs, or some triples are left out.

use oxrdf::NamedNodeRef;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Batch, Graph, TermId, minted};

impl Graph {
    /// This graph with these IRIs in place of these nodes.
    pub(crate) fn renamed(&self, iris: &FxHashMap<TermId, String>) -> Self {
        if iris.is_empty() {
            return self.clone();
        }
        let term = |id: TermId| iris.get(&id).map_or(self.term(id), |iri| NamedNodeRef::new_unchecked(iri).into());
        let mut batch = Batch::unscoped();
        for (triple, graph) in self.quads() {
            batch.insert_in(triple.map(term), graph);
        }
        batch.finish().with_files(self.files().to_vec())
    }

    /// This graph with only the triples that are `kept`.
    pub(crate) fn filtered(&self, is_kept: impl Fn([TermId; 3]) -> bool) -> Self {
        if self.triples().iter().all(|&triple| is_kept(triple)) {
            return self.clone();
        }
        let mut batch = Batch::unscoped();
        for (triple, graph) in self.quads().filter(|quad| is_kept(quad.0)) {
            batch.insert_in(triple.map(|id| self.term(id)), graph);
        }
        batch.finish().with_files(self.files().to_vec())
    }

    /// This graph with the namespace `new` in place of `old`.
    pub(crate) fn with_namespace_replaced(&self, old: &str, new: &str) -> Self {
        let iris = self.iris_in(old).map(|id| (id, self.text(id).replacen(old, new, 1))).collect();
        let mut files = self.files().to_vec();
        files.iter_mut().filter(|file| file.namespace == old).for_each(|file| file.namespace = new.to_owned());
        self.renamed(&iris).with_files(files)
    }

    /// A short name for the graph's IRIs and literals. The labels of blank nodes do not bear on it.
    pub(crate) fn key(&self) -> String {
        let hashes: Vec<u64> = (0..self.iris().end).into_par_iter().map(|id| minted::hash(self.text(id))).collect();
        minted::key(hashes.into_iter().chain([minted::hash(&self.len().to_string())]))
    }
}
