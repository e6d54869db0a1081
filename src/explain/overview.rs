//! The outcome of `link`, `dedupe` or `cluster`, entity by entity, as the report and the review read it.

use rustc_hash::FxHashMap;

use super::{Entity, Explanation, Status};
use crate::records::{Pair, SIDES, Side};
use crate::resolve::Partners;
use crate::resolve::clusters::Clusters;
use crate::{Clustering, Linking};

/// The number of a graph, and one of its entities.
pub(crate) type End = (usize, u32);

pub(crate) struct Overview<'a> {
    /// Each run, with the numbers of its source and its target.
    pub runs: Vec<([usize; 2], &'a Linking)>,
    pub clustering: Option<&'a Clustering>,
    /// Each graph, as its first run describes it.
    pub sides: Vec<&'a Side>,
}

/// The links of an outcome. Of clusters, the fewest that hold them together.
pub(crate) struct Links {
    pub all: Vec<([End; 2], f32)>,
    /// Each entity's partners, or the others of its cluster, by the number of their group.
    groups: Vec<Vec<(End, f32)>>,
    group_of: FxHashMap<End, usize>,
}

impl Links {
    fn between_two(all: Vec<([End; 2], f32)>) -> Self {
        let (mut groups, mut group_of) = (Vec::<Vec<_>>::new(), FxHashMap::default());
        for (own, other, confidence) in
            all.iter().flat_map(|&([a, b], confidence)| [(a, b, confidence), (b, a, confidence)])
        {
            let group = *group_of.entry(own).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push((other, confidence));
        }
        Self { all, groups, group_of }
    }

    /// Each member has the confidence of its best link.
    pub fn of_clusters(all: Vec<([End; 2], f32)>) -> Self {
        let mut members: Vec<(End, f32)> =
            all.iter().flat_map(|&(ends, confidence)| ends.map(|end| (end, confidence))).collect();
        members.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        members.dedup_by_key(|member| member.0);
        let number = |end: End| members.partition_point(|member| member.0 < end) as u32;
        let clusters = Clusters::of(members.len(), all.iter().map(|link| link.0.map(number)));
        let groups: Vec<Vec<_>> =
            clusters.all().map(|cluster| cluster.iter().map(|&at| members[at as usize]).collect()).collect();
        let group_of =
            groups.iter().enumerate().flat_map(|(group, members)| members.iter().map(move |member| (member.0, group)));
        Self { all, group_of: group_of.collect(), groups }
    }

    pub fn partners(&self, end: End) -> impl Iterator<Item = (End, f32)> + Clone {
        self.group_of
            .get(&end)
            .into_iter()
            .flat_map(|&group| &self.groups[group])
            .copied()
            .filter(move |other| other.0 != end)
    }

    pub fn has_partner(&self, end: End) -> bool {
        self.group_of.contains_key(&end)
    }

    /// `None` if the two are not linked.
    pub fn confidence(&self, [a, b]: [End; 2]) -> Option<f32> {
        let of = |own: End, other: End| self.partners(own).find(|partner| partner.0 == other).map(|partner| partner.1);
        Some(of(a, b)?.min(of(b, a)?))
    }

    /// Among clusters, one member that stands for the cluster of an entity.
    pub fn representative(&self, end: End) -> End {
        self.group_of.get(&end).map_or(end, |&group| self.groups[group][0].0)
    }
}

impl<'a> From<&'a Linking> for Overview<'a> {
    fn from(linking: &'a Linking) -> Self {
        let graphs = if linking.job.description.is_one_graph() { 1 } else { 2 };
        Self { runs: vec![([0, graphs - 1], linking)], clustering: None, sides: linking.sides()[..graphs].to_vec() }
    }
}

impl<'a> From<&'a Clustering> for Overview<'a> {
    fn from(clustering: &'a Clustering) -> Self {
        Self {
            runs: clustering.runs.iter().map(|run| (run.graphs, &run.linking)).collect(),
            clustering: Some(clustering),
            sides: clustering.runs[..clustering.graphs].iter().map(|run| run.linking.sides()[0]).collect(),
        }
    }
}

impl<'a> Overview<'a> {
    pub fn is_of_clusters(&self) -> bool {
        self.runs[0].1.job.description.is_one_graph()
    }

    pub fn iri(&self, (graph, node): End) -> &'a str {
        self.sides[graph].iri(node)
    }

    pub fn entity(&self, (graph, node): End) -> Entity {
        Entity::of(self.sides[graph], node)
    }

    /// In clusters, an IRI that several graphs have is one entity of the first.
    pub fn find(&self, graph: usize, iri: &str) -> Option<End> {
        let home = self
            .clustering
            .and_then(|clustering| Some(clustering.entities[clustering.number(iri)? as usize].graphs[0]));
        let graph = home.unwrap_or(graph);
        Some((graph, self.sides.get(graph)?.find(iri)?))
    }

    /// The entities of a graph that the user asked about.
    pub fn entities(&self, graph: usize) -> impl Iterator<Item = End> {
        let (side, kinds) = (self.sides[graph], &self.runs[0].1.settings.kinds);
        let is_asked = move |&node: &u32| {
            side.is_selected(node) && (kinds.is_empty() || kinds.contains(&side.sorts[node as usize].kind()))
        };
        side.candidates().filter(is_asked).map(move |node| (graph, node))
    }

    /// The source's and the target's end of a run's pair.
    pub fn ends(&self, (graphs, linking): ([usize; 2], &Linking), pair: Pair) -> Option<[End; 2]> {
        let (nodes, sides) = (linking.orientation.turn(pair), linking.sides());
        if self.runs.len() == 1 {
            return Some(SIDES.map(|at| (graphs[at], nodes[at])));
        }
        Some([self.find(graphs[0], sides[0].iri(nodes[0]))?, self.find(graphs[1], sides[1].iri(nodes[1]))?])
    }

    /// The run that weighs two entities, and their pair in it.
    pub fn pair(&self, [a, b]: [End; 2]) -> Option<(&'a Linking, Pair)> {
        self.runs.iter().find_map(|&(graphs, linking)| {
            let [source, target] = [[a, b], [b, a]].into_iter().find(|ends| ends.map(|end| end.0) == graphs)?;
            Some((linking, linking.orientation.find(&linking.job.description, self.iri(source), self.iri(target))?))
        })
    }

    pub fn links(&self) -> Links {
        let (run, linking) = (self.runs[0], self.runs[0].1);
        let with_ends = |(pair, confidence): (Pair, f32)| Some((self.ends(run, pair)?, confidence));
        match self.clustering {
            Some(clustering) => {
                let end = |number: u32| self.find(0, &clustering.entities[number as usize].iri);
                Links::of_clusters(
                    clustering
                        .joins
                        .iter()
                        .filter_map(|&([a, b], confidence)| Some(([end(a)?, end(b)?], confidence)))
                        .collect(),
                )
            }
            None if self.is_of_clusters() => {
                Links::of_clusters(linking.joins().into_iter().filter_map(with_ends).collect())
            }
            None => Links::between_two(linking.pairs().into_iter().filter_map(with_ends).collect()),
        }
    }

    /// The entities that one was weighed against, with their probabilities, best first.
    pub fn options(&self, end: End) -> Vec<(End, f32)> {
        let mut options = Vec::new();
        for &(graphs, linking) in &self.runs {
            let Some(at) = graphs.iter().position(|&graph| graph == end.0) else { continue };
            let node = if self.runs.len() == 1 { Some(end.1) } else { linking.sides()[at].find(self.iri(end)) };
            for (pair, probability) in
                node.map(|node| linking.options(linking.orientation.turn(SIDES)[at], node)).unwrap_or_default()
            {
                options.extend(self.ends((graphs, linking), pair).map(|ends| (ends[1 - at], probability)));
            }
        }
        if self.runs.len() > 1 {
            options.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        options
    }

    pub fn status(&self, end: End, options: &[(End, f32)], links: &Links) -> Status {
        let is_namesake = |&(best, _): &(End, f32)| {
            self.pair([end, best]).is_some_and(|(linking, pair)| {
                let may_be_shared =
                    linking.orientation.turn(linking.job.constraints.partners)[best.0.min(1)] == Partners::Several;
                (may_be_shared || !links.has_partner(best)) && linking.is_uncontradicted(pair)
            })
        };
        Status::of(links.has_partner(end), options.iter().map(|option| option.1), || {
            options.first().is_some_and(is_namesake)
        })
    }

    /// `None` for a published method. `linked` is the confidence with which the two are linked.
    pub fn explain(&self, ends: [End; 2], linked: Option<f32>) -> Option<Explanation> {
        let (linking, pair) = self.pair(ends)?;
        let numbers = self.clustering.and_then(|clustering| {
            Some([clustering.number(self.iri(ends[0]))?, clustering.number(self.iri(ends[1]))?])
        });
        match self.clustering.zip(numbers) {
            Some((clustering, numbers)) => clustering.weigh(numbers, linked),
            None => Some(linking.weigh(linking.learner.as_ref()?, pair, linked.is_some())),
        }
    }

    /// With the first of the `ends` as its source.
    pub fn card(&self, ends: [End; 2]) -> Option<super::Card> {
        let (linking, pair) = self.pair(ends)?;
        let card = linking.card(pair, false);
        Some(if card.entities[0].iri == self.iri(ends[0]) { card } else { card.turned() })
    }
}
