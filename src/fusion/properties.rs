//! Which properties of the fused graphs say the same.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::identities::Identities;
use crate::compare::relations::Edges;
use crate::compare::words::Glossary;
use crate::pipeline::properties::{path_pairs, property_pairs};
use crate::records::property_names::topic;
use crate::store::iri::local_name;
use crate::{Graph, Link, LinkSet, Result, Settings};

/// One property is renamed to another if they agree this far in the linked entities.
const MIN_AGREEMENT: f32 = 0.6;
/// With fewer links nothing can be learnt, and a shared name is the best guide.
const FEW_LINKS: usize = 10;
/// A graph's properties are paired with those of this many earlier graphs, so that the work grows as the graphs do.
const GRAPHS_COMPARED: usize = 2;

/// A property of an earlier graph and one of a later graph.
#[derive(Debug, Clone)]
struct SharedProperty {
    graphs: [usize; 2],
    iris: [String; 2],
    /// Whether the links bear it out. Otherwise the two only have one name, or agree less.
    is_sure: bool,
}

#[derive(Debug, Clone)]
pub(super) struct SharedProperties {
    pairs: Vec<SharedProperty>,
    /// For each graph and each of its properties that is paired with one of an earlier graph, the first of such a chain.
    earliest: Vec<BTreeMap<String, (usize, String)>>,
}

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
    let paths = path_pairs(&description, Glossary::of(&description).into(), &Edges::new(&description), &pairs);
    let learnt = property_pairs(&description, orientation, &paths);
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
    pub fn find<'a>(graphs: &[&'a Graph], identities: &Identities<'a>) -> Result<Self> {
        let members = identities.members_by_graph(graphs);
        let mut shared = Self { pairs: Vec::new(), earliest: vec![BTreeMap::new(); graphs.len()] };
        let mut first_with: BTreeMap<&str, usize> = BTreeMap::new();
        for later in 0..graphs.len() {
            for earlier in closest_earlier(&members[..=later]) {
                let link = |(cluster, iri): (&usize, &&str)| Some(Link::given(*members[earlier].get(cluster)?, *iri));
                let links = Vec::from_iter(members[later].iter().filter_map(link));
                for (iris, is_sure) in between([graphs[earlier], graphs[later]], &links.into())? {
                    shared.add(SharedProperty { graphs: [earlier, later], iris, is_sure });
                }
            }
            for iri in predicates(graphs[later]) {
                let first = *first_with.entry(iri).or_insert(later);
                if first < later && !shared.earliest[later].contains_key(iri) {
                    shared.add(SharedProperty {
                        graphs: [first, later],
                        iris: [iri; 2].map(Into::into),
                        is_sure: true,
                    });
                }
            }
        }
        Ok(shared)
    }

    fn add(&mut self, pair: SharedProperty) {
        let (graph, iri) = self.earliest(pair.graphs[0], &pair.iris[0]);
        let earliest = (graph, iri.to_owned());
        self.earliest[pair.graphs[1]].entry(pair.iris[1].clone()).or_insert(earliest);
        self.pairs.push(pair);
    }

    /// The properties that say the same, in groups. Each is given with the number of its graph, earliest first.
    pub fn groups(&self) -> impl Iterator<Item = Vec<(usize, &str)>> {
        let mut groups: BTreeMap<(usize, &str), Vec<(usize, &str)>> = BTreeMap::new();
        for (graph, properties) in self.earliest.iter().enumerate() {
            for (iri, (first_graph, first_iri)) in properties {
                let first = (*first_graph, first_iri.as_str());
                groups.entry(first).or_insert_with(|| vec![first]).push((graph, iri));
            }
        }
        groups.into_values()
    }

    /// For each property that surely says what one of an earlier graph does, the earliest such one.
    pub fn renamings(&self, graphs: &[&Graph]) -> BTreeMap<String, String> {
        let mut renamings: BTreeMap<String, String> = BTreeMap::new();
        for SharedProperty { graphs: [_, later], iris: [new, old], .. } in
            self.pairs.iter().filter(|shared| shared.is_sure)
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
        self.earliest[graph].get(iri).map_or((graph, iri), |(graph, iri)| (*graph, iri))
    }
}

/// The graphs that have most entities in common with the last one, in their own order.
fn closest_earlier(members: &[BTreeMap<usize, &str>]) -> Vec<usize> {
    let Some((own, earlier)) = members.split_last() else { return Vec::new() };
    let in_common = |graph: usize| own.keys().filter(|cluster| earlier[graph].contains_key(cluster)).count();
    let mut closest = Vec::from_iter(0..earlier.len());
    closest.sort_by_cached_key(|&graph| Reverse(in_common(graph)));
    closest.truncate(GRAPHS_COMPARED);
    closest.sort_unstable();
    closest
}
