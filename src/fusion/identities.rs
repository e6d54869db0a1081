//! Which IRIs the links make one.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::resolve::clusters::{Clusters, Joined};
use crate::store::{Homes, iri};
use crate::{Graph, Link, LinkSet};

/// A link that was left out, because through it two entities that are known to differ would have become one.
#[derive(Debug, Clone, Serialize)]
pub struct Cut {
    /// The weakest link of the chain.
    pub link: Link,
    /// The two that differ.
    pub ban: [String; 2],
}

/// IRIs in clusters. Each is spelt as its graph spells it.
pub(crate) struct Identities<'a> {
    /// For each IRI that a link names, the one that stands for its cluster: the first that the earliest graph describes.
    pub canonical: BTreeMap<&'a str, &'a str>,
    /// The members of each cluster, sorted.
    pub clusters: Vec<Vec<&'a str>>,
    /// How many of them have more than one IRI in the graphs.
    pub merged: usize,
    pub cuts: Vec<Cut>,
}

impl<'a> Identities<'a> {
    pub fn new(graphs: &[&'a Graph], links: &'a LinkSet) -> Self {
        let homes = Homes::new(graphs);
        let spelt = |iri: &'a String| homes.find(iri).map_or(iri.as_str(), |home| home.1);
        let ends = |link: &'a Link| [spelt(&link.source), spelt(&link.target)];
        let iris: Vec<&str> = links.links.iter().flat_map(ends).collect::<BTreeSet<_>>().into_iter().collect();
        let numbers = |ends: [&str; 2]| {
            Some([iris.binary_search(&ends[0]).ok()? as u32, iris.binary_search(&ends[1]).ok()? as u32])
        };
        let stated = graphs
            .iter()
            .flat_map(|graph| graph.scan(iri::DIFFERENT_FROM).map(|ids| <[_; 2]>::from(ids).map(|id| graph.text(id))));
        let mut joined = Clusters::new(iris.len(), links.bans.iter().map(ends).chain(stated).filter_map(numbers));
        let mut strongest_first: Vec<&Link> = links.links.iter().collect();
        strongest_first.sort_by(|a, b| {
            b.confidence.total_cmp(&a.confidence).then_with(|| (&a.source, &a.target).cmp(&(&b.source, &b.target)))
        });
        let mut cuts = Vec::new();
        for link in strongest_first {
            if let Some(Joined::Cut(ban)) = numbers(ends(link)).map(|ends| joined.join(ends)) {
                cuts.push(Cut { link: link.clone(), ban: ban.map(|number| iris[number as usize].to_owned()) });
            }
        }
        let rank = |iri: &&'a str| {
            let describes = |graph: &&Graph| graph.find_iri(iri).is_some_and(|id| !graph.about(id).is_empty());
            let home = homes.find(iri).map_or(graphs.len(), |home| home.0);
            (home, graphs[home..].iter().position(describes).unwrap_or(graphs.len()), *iri)
        };
        let (mut canonical, mut clusters) = (BTreeMap::new(), Vec::new());
        for members in joined.all() {
            let mut members: Vec<&str> = members.iter().map(|&member| iris[member as usize]).collect();
            members.sort_unstable();
            canonical.extend(members.iter().copied().zip(members.iter().copied().min_by_key(rank).into_iter().cycle()));
            clusters.push(members);
        }
        let is_merged = |members: &&Vec<&str>| members.iter().filter_map(|iri| homes.find(iri)).nth(1).is_some();
        Self { merged: clusters.iter().filter(is_merged).count(), canonical, clusters, cuts }
    }

    pub fn of<'b>(&self, iri: &'b str) -> &'b str
    where
        'a: 'b,
    {
        self.canonical.get(iri).copied().unwrap_or(iri)
    }

    /// For each graph, and each cluster that has members in it, the first of those.
    pub fn members_by_graph(&self, graphs: &[&'a Graph]) -> Vec<BTreeMap<usize, &'a str>> {
        let numbered = self.clusters.iter().enumerate();
        let cluster_of: FxHashMap<&str, usize> =
            numbered.flat_map(|(cluster, members)| members.iter().map(move |&iri| (iri, cluster))).collect();
        let members = |graph: &&'a Graph| {
            let iris = graph.iris().rev().map(|id| graph.text(id));
            iris.filter_map(|iri| Some((*cluster_of.get(iri)?, iri))).collect()
        };
        graphs.iter().map(members).collect()
    }
}
