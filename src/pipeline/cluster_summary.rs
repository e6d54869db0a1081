//! Clusters in figures.

use super::summary::ClusterSummary;
use super::{Clustering, SideSummary, Summary};
use crate::records::Pair;
use crate::resolve::clusters::{Clusters, pairs_added_by};

impl Summary {
    /// Counts the pairs that `joins` imply, without listing them.
    pub(super) fn count_clusters(
        &mut self,
        entities: usize,
        joins: &[(Pair, f32)],
        graphs: Vec<SideSummary>,
        duplicates: Vec<usize>,
    ) {
        let clusters = Clusters::of(entities, joins.iter().map(|join| join.0));
        let (mut given, mut found, mut confidences) = (0, 0, 0.0);
        for (&(_, confidence), pairs) in joins.iter().zip(pairs_added_by(entities, joins)) {
            if confidence == 1.0 {
                given += pairs;
            } else {
                found += pairs;
                confidences += f64::from(confidence) * pairs as f64;
            }
        }
        (self.links, self.seeds) = (given + found + self.stray_seeds, given + self.stray_seeds);
        self.estimated_precision = (found > 0).then(|| confidences / found as f64);
        let sizes = || clusters.all().map(<[u32]>::len).filter(|&size| size > 1);
        self.clusters = Some(ClusterSummary {
            graphs,
            duplicates,
            count: sizes().count(),
            members: sizes().sum(),
            largest: sizes().max().unwrap_or(0),
        });
    }
}

impl Clustering {
    /// The run in figures. It prints as a short report.
    pub fn summary(&self) -> Summary {
        let mut parts: Vec<Summary> = self.runs.iter().map(|run| run.linking.summary()).collect();
        if self.graphs == 1 {
            return parts.remove(0);
        }
        let graphs: Vec<SideSummary> = parts[..self.graphs].iter().map(|part| part.source.clone()).collect();
        let mut duplicates = vec![0; self.graphs];
        for members in self.clusters().all() {
            let mut homes: Vec<usize> =
                members.iter().flat_map(|&member| self.entities[member as usize].graphs.clone()).collect();
            homes.sort_unstable();
            homes.windows(2).filter(|two| two[0] == two[1]).for_each(|two| duplicates[two[0]] += 1);
        }
        let mut summary = Summary {
            target: graphs[self.graphs - 1].clone(),
            unbound: self.unbound,
            stray_seeds: 0,
            audit: crate::Audit::of(self.settings.seeds.audited.iter().map(|verdict| verdict.2)),
            ..parts[0].clone()
        };
        (summary.class_pairs, summary.property_pairs) = Default::default();
        for part in parts.drain(1..) {
            summary.candidates += part.candidates;
            summary.shared_iris += part.shared_iris;
            summary.rounds += part.rounds;
            summary.texts_embedded += part.texts_embedded;
            summary.texts_cached += part.texts_cached;
            part.seconds.into_iter().for_each(|(stage, seconds)| *summary.seconds.entry(stage).or_default() += seconds);
            if part.clusters.is_none() {
                summary.why_empty = part.why_empty;
                summary.class_pairs.extend(part.class_pairs);
                summary.property_pairs.extend(part.property_pairs);
            }
        }
        summary.class_pairs.sort_by_key(|pair| std::cmp::Reverse(pair.links));
        summary.property_pairs.sort_by(|a, b| (b.agreement * b.coverage).total_cmp(&(a.agreement * a.coverage)));
        let mut seen = std::collections::BTreeSet::new();
        summary.property_pairs.retain(|pair| seen.insert([&pair.source, &pair.target].map(String::clone)));
        summary.count_clusters(self.entities.len(), &self.joins, graphs, duplicates);
        summary.why_empty = summary.why_empty.filter(|_| summary.links == 0);
        summary
    }
}
