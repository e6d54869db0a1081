//! Gives every entity of a job an IRI that no entity of another graph has.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Graph;
use crate::records::ownerless;
use crate::store::{TermId, minted};

/// A graph whose minted IRIs are its own, and the IRIs for its blank entities.
pub(crate) struct Named {
    pub graph: Graph,
    pub blank_entities: FxHashMap<TermId, String>,
}

impl Named {
    /// Two files with equal content have one key. The later one's gets a letter more.
    pub fn all(graphs: &[&Graph]) -> Vec<Self> {
        let mut taken: FxHashSet<String> = FxHashSet::default();
        let mut unused = |mut namespace: String| {
            while !taken.insert(namespace.clone()) {
                namespace.insert(namespace.len() - 1, 'x');
            }
            namespace
        };
        let mut all = Vec::new();
        for &graph in graphs {
            let mut namespaces: Vec<&String> = graph.files().iter().map(|file| &file.namespace).collect();
            namespaces.retain(|namespace| minted::split(namespace).is_some());
            namespaces.sort_unstable();
            namespaces.dedup();
            let mut graph = graph.clone();
            for old in namespaces {
                let new = unused(old.clone());
                if new != *old {
                    graph = graph.with_namespace_replaced(old, &new);
                }
            }
            let names = ownerless::names(&graph);
            let namespace =
                if names.is_empty() { String::new() } else { unused(format!("{}{}/", minted::GRAPH, graph.key())) };
            let blank_entities = names.into_iter().map(|(id, name)| (id, format!("{namespace}{name}"))).collect();
            all.push(Self { graph, blank_entities });
        }
        all
    }

    pub fn with_blank_entities_named(&self) -> Graph {
        self.graph.renamed(&self.blank_entities)
    }
}

/// The two graphs with an IRI for each entity.
pub(crate) fn named_pair(graphs: [&Graph; 2]) -> [Graph; 2] {
    let named = Named::all(&graphs);
    [0, 1].map(|side| named[side].with_blank_entities_named())
}

/// One graph with an IRI for each entity, as both sides of a job.
pub(crate) fn named_twice(graph: &Graph) -> [Graph; 2] {
    let named = Named::all(&[graph])[0].with_blank_entities_named();
    [named.clone(), named]
}
