//! The outcome of `link`, `dedupe` or `cluster`, entity by entity, as the report and the review read it.

pub(crate) use super::linked::{End, Links};
use super::{Entity, Explanation, Status};
use crate::records::{Pair, SIDES, Side};
use crate::resolve::Partners;
use crate::{Clustering, Linking};

/// A run, with the numbers of the graphs in its source and in its target.
type Run<'a> = ([&'a [usize]; 2], &'a Linking);

pub(crate) struct Overview<'a> {
    pub runs: Vec<Run<'a>>,
    pub clustering: Option<&'a Clustering>,
    /// Each graph, as its first run describes it.
    pub sides: Vec<&'a Side>,
}

impl<'a> From<&'a Linking> for Overview<'a> {
    fn from(linking: &'a Linking) -> Self {
        let graphs = if linking.job.description.is_one_graph() { 1 } else { 2 };
        let numbers: [&[usize]; 2] = if graphs == 1 { [&[0], &[0]] } else { [&[0], &[1]] };
        Self { runs: vec![(numbers, linking)], clustering: None, sides: linking.sides()[..graphs].to_vec() }
    }
}

impl<'a> From<&'a Clustering> for Overview<'a> {
    fn from(clustering: &'a Clustering) -> Self {
        Self {
            runs: clustering.runs.iter().map(|run| (run.graphs.each_ref().map(Vec::as_slice), &run.linking)).collect(),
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
    pub fn ends(&self, (graphs, linking): Run<'_>, pair: Pair) -> Option<[End; 2]> {
        let (nodes, sides) = (linking.orientation.turn(pair), linking.sides());
        if self.runs.len() == 1 {
            return Some(SIDES.map(|at| (graphs[at][0], nodes[at])));
        }
        Some([self.find(graphs[0][0], sides[0].iri(nodes[0]))?, self.find(graphs[1][0], sides[1].iri(nodes[1]))?])
    }

    /// The run that weighs two entities, and their pair in it.
    pub fn pair(&self, [a, b]: [End; 2]) -> Option<(&'a Linking, Pair)> {
        self.runs.iter().find_map(|&(graphs, linking)| {
            let holds = |ends: &[End; 2]| graphs[0].contains(&ends[0].0) && graphs[1].contains(&ends[1].0);
            let [source, target] = [[a, b], [b, a]].into_iter().find(holds)?;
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
            let Some(at) = graphs.iter().position(|numbers| numbers.contains(&end.0)) else { continue };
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
