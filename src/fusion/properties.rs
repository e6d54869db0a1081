//! Which properties of the fused graphs say the same.

use std::collections::{BTreeMap, BTreeSet};

use super::identities::Identities;
use crate::pipeline::properties::{path_pairs, property_pairs};
use crate::records::property_names::topic;
use crate::store::iri::local_name;
use crate::{Graph, LinkSet, Result, Settings};

/// One property is renamed to another if they agree this far in the linked entities.
const MIN_AGREEMENT: f32 = 0.6;
/// With fewer links nothing can be learnt, and a shared name is the best guide.
const FEW_LINKS: usize = 10;

/// A property of an earlier graph and one of a later graph.
#[derive(Debug, Clone)]
pub(super) struct SharedProperty {
    pub graphs: [usize; 2],
    pub iris: [String; 2],
    /// Whether the links bear it out. Otherwise the two only have one name, or agree less.
    is_sure: bool,
}

#[derive(Debug, Clone)]
pub(super) struct SharedProperties(pub Vec<SharedProperty>);

fn predicates(graph: &Graph) -> BTreeSet<&str> {
    let ids: BTreeSet<u32> = graph.triples().iter().map(|triple| triple[1]).collect();
    ids.into_iter().map(|id| graph.text(id)).collect()
}

/// One to one: by their IRI, by the links, or by their name. The links alone would miss those that mostly conflict.
fn between(graphs: [&Graph; 2], links: &LinkSet) -> Result<Vec<([String; 2], bool)>> {
    let (description, orientation) = crate::pipeline::describe(graphs, &Settings::default(), links)?;
    let mut pairs: Vec<_> =
        links.links.iter().filter_map(|link| orientation.find(&description, &link.source, &link.target)).collect();
    pairs.sort_unstable();
    let learnt = property_pairs(&description, orientation, &path_pairs(&description, &pairs));
    let learnt = |is_sure: bool| {
        let pairs = learnt.iter().filter(move |pair| (pair.agreement >= MIN_AGREEMENT) == is_sure);
        pairs.filter_map(move |pair| Some((pair.iris.clone()?, is_sure)))
    };
    let [earlier, later] = graphs.map(predicates);
    let alike = |name: fn(&str) -> String, is_sure: bool| {
        let by_name: BTreeMap<String, &str> =
            later.iter().map(|&iri| (name(iri), iri)).filter(|entry| !entry.0.is_empty()).collect();
        earlier.iter().filter_map(move |&iri| Some(([iri, by_name.get(&name(iri))?].map(str::to_owned), is_sure)))
    };
    let ranked = (alike(str::to_owned, true).chain(learnt(true)))
        .chain(alike(|iri| local_name(iri).to_lowercase(), links.links.len() < FEW_LINKS))
        .chain(learnt(false))
        .chain(alike(|iri| topic(iri).join(" "), false));
    let (mut used, mut chosen) = ([BTreeSet::new(), BTreeSet::new()], Vec::new());
    for (iris, is_sure) in ranked {
        if !used[0].contains(&iris[0]) && !used[1].contains(&iris[1]) {
            used.iter_mut().zip(&iris).for_each(|(used, iri)| _ = used.insert(iri.clone()));
            chosen.push((iris, is_sure));
        }
    }
    Ok(chosen)
}

impl SharedProperties {
    pub fn find(graphs: &[&Graph], identities: &Identities<'_>) -> Result<Self> {
        let mut shared = Vec::new();
        for later in 0..graphs.len() {
            for earlier in 0..later {
                let both = [graphs[earlier], graphs[later]];
                let pairs = between(both, &identities.links_between(both))?;
                shared.extend(pairs.into_iter().map(|(iris, is_sure)| SharedProperty {
                    graphs: [earlier, later],
                    iris,
                    is_sure,
                }));
            }
        }
        Ok(Self(shared))
    }

    /// For each property that surely says what one of an earlier graph does, the earliest such one.
    pub fn renamings(&self, graphs: &[&Graph]) -> BTreeMap<String, String> {
        let mut renamings: BTreeMap<String, String> = BTreeMap::new();
        for SharedProperty { graphs: [_, later], iris: [new, old], .. } in self.0.iter().filter(|shared| shared.is_sure)
        {
            if graphs[..*later].iter().all(|graph| graph.find_iri(old).is_none()) {
                let new = renamings.get(new).unwrap_or(new).clone();
                renamings.entry(old.clone()).or_insert(new);
            }
        }
        renamings
    }

    /// The earliest graph and property that a property of `graph` is compared with, or else itself.
    pub fn earliest<'a>(&'a self, graph: usize, iri: &'a str) -> (usize, &'a str) {
        let shared = self.0.iter().find(|shared| shared.graphs[1] == graph && shared.iris[1] == iri);
        shared.map_or((graph, iri), |shared| self.earliest(shared.graphs[0], &shared.iris[0]))
    }
}
