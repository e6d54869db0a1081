//! Fits the [`Matcher`] within one graph, where links form clusters.
//!
//! No entity is taken by a partner here, so there are no rivals. The clusters teach instead: a weak pair within one
//! is the same thing, and a strong pair between two is a look-alike.

use rayon::prelude::*;

use super::chances::{self, NEGLIGIBLE};
use super::fit::{Fitting, UNTEACHABLE, is_sampled, name_level};
use super::fitted::FITTED;
use super::levels::NameLevel;
use super::look_alikes::{self, Example, Examples};
use super::overlap::{PSEUDO_LINKS, UNLIKE_CLASSES};
use super::priors::TWINS;
use super::{ClassPair, Comparisons, LogOdds, Matcher, Outcome, Scale};
use crate::resolve::linkage::{Edge, Linkage};

/// The weights against look-alikes are learnt from about this many duplicate pairs, with the pairs around them.
const SAMPLED_LINKS: f64 = 10_000.0;

/// A conflict within a cluster that other pairs hold together is an error in the data. So few are put down to twins.
const TOLERATED_IN_CLUSTERS: f64 = 0.005;
/// A false join puts at most about this many compared pairs in conflict.
const PAIRS_OF_ONE_ERROR: f64 = 30.0;

/// At least this share of the duplicates have one name, but for a typing error. Without such an anchor, any group of
/// entities that have much in common, such as the languages of one family, would be learnt as one thing.
const MIN_SAME_NAME: f32 = 0.3;

/// How many duplicates two classes have.
#[derive(Clone, Copy)]
struct Duplicates {
    /// The number of pairs of entities, and the expected number of those that are one thing.
    possible: f64,
    links: f64,
    /// The entities of the smaller class, and the expected number of links among the compared pairs.
    size: f64,
    compared_links: f64,
    are_unlike: bool,
}

impl Duplicates {
    fn new(data: &Comparisons<'_>, classes: ClassPair, links: f64, compared_links: f64) -> Self {
        let [a, b] = data.sizes(classes);
        let possible = if classes[0] == classes[1] { a * (a - 1.0) / 2.0 } else { a * b };
        Self { possible, links, size: a.min(b), compared_links, are_unlike: data.are_unlike(classes) }
    }

    fn prior(self, intercept: f32) -> LogOdds {
        // Where each entity has many duplicates, it has many look-alikes too.
        let per_entity = 2.0 * (self.compared_links + PSEUDO_LINKS) / (self.size + 1.0);
        let classes = if self.are_unlike { UNLIKE_CLASSES } else { 1.0 };
        LogOdds {
            stranger: ((self.links + PSEUDO_LINKS) / ((self.possible - self.links).max(0.0) + 1.0)).ln() as f32,
            look_alike: (classes * per_entity.min(1.0) / FITTED.look_alikes).ln() as f32 + intercept,
            twin: -TWINS.ln(),
        }
    }
}

impl Matcher {
    /// The model before anything is learnt: two entities with one name are as likely to be duplicates as not.
    pub fn for_duplicates(scales: Vec<Scale>, data: &Comparisons<'_>) -> Self {
        let mut matcher = Self::new(scales, data);
        for (classes, indexes) in data.by_class_pair() {
            let namesakes = indexes.iter().filter(|&&index| matcher.may_have_one_name(data.row(index))).count() as f64;
            let links = namesakes.min(data.sizes(classes)[0].min(data.sizes(classes)[1]) / 2.0) / 2.0;
            matcher
                .class_pairs
                .entry(classes)
                .and_modify(|model| model.prior = Duplicates::new(data, classes, links, links).prior(0.0));
        }
        matcher
    }

    fn may_have_one_name(&self, outcomes: &[Outcome]) -> bool {
        name_level(&self.scales, outcomes).is_none_or(|level| {
            level <= NameLevel::Typo as usize
                && ![NameLevel::EqualAlias as usize, NameLevel::SameSynonym as usize].contains(&level)
        })
    }

    /// The `confidences`, with those of pairs whose names differ held to their share.
    fn anchored(&self, data: &Comparisons<'_>, confidences: &[f32]) -> Vec<f32> {
        let mut anchored = confidences.to_vec();
        for (_, indexes) in data.by_class_pair() {
            let (same, other): (Vec<usize>, Vec<usize>) =
                indexes.into_iter().partition(|&index| self.may_have_one_name(data.row(index)));
            let sum =
                |indexes: &[usize]| indexes.iter().map(|&index| f64::from(confidences[index])).sum::<f64>() as f32;
            let allowed = (sum(&same) + PSEUDO_LINKS as f32) * (1.0 - MIN_SAME_NAME) / MIN_SAME_NAME;
            let scale = (allowed / sum(&other)).min(1.0);
            other.into_iter().for_each(|index| anchored[index] *= scale);
        }
        anchored
    }

    /// For each pair, its log-odds and what a cluster is judged by.
    pub fn edges(&self, data: &Comparisons<'_>) -> (Vec<f32>, Vec<Edge>) {
        let edge = |index: usize| {
            let log_odds = self.of_candidate(data, index);
            let total = log_odds.total();
            (total, Edge { pair: data.pairs[index], likeness: crate::vectors::sigmoid(total), no_twins: log_odds.twin })
        };
        (0..data.pairs.len()).into_par_iter().with_min_len(4096).map(edge).unzip()
    }

    /// One step of expectation-maximisation. `linkage` came from the pairs' `log_odds`.
    pub fn learn_duplicates(&mut self, data: &Comparisons<'_>, log_odds: &[f32], linkage: &Linkage) {
        let (fields, confidences) = (self.scales.len(), &self.anchored(data, &linkage.confidences));
        let mut fitting = Fitting::new(&self.scales, data, Some(confidences));
        // Only some pairs of a large cluster are compared, and each stands for the others.
        let mut compared = vec![0.0; linkage.members.len()];
        let within = |index: usize| {
            linkage.are_joined(data.pairs[index]).then(|| linkage.cluster_of[data.pairs[index][0] as usize] as usize)
        };
        (0..data.pairs.len()).filter_map(within).for_each(|cluster| compared[cluster] += 1.0);
        // Two clusters that were joined in error must not vouch for their own conflict.
        let of_one_error = (compared.iter().copied().fold(0.0, f64::max) / 2.0).min(PAIRS_OF_ONE_ERROR);
        fitting.tolerated_conflicts = TOLERATED_IN_CLUSTERS + of_one_error / (compared.iter().sum::<f64>() + 1.0);
        let stands_for = |cluster: usize| {
            (linkage.members[cluster].len() * (linkage.members[cluster].len() - 1) / 2) as f64 / compared[cluster]
        };
        let count = |(classes, indexes): &(ClassPair, Vec<usize>)| {
            let sum = |weight: &dyn Fn(usize) -> f64| {
                indexes.iter().map(|&index| f64::from(confidences[index]) * weight(index)).sum()
            };
            Duplicates::new(data, *classes, sum(&|index| within(index).map_or(1.0, stands_for)), sum(&|_| 1.0))
        };
        let duplicates: Vec<Duplicates> = fitting.groups.iter().map(count).collect();
        let counts: Vec<_> = fitting
            .groups
            .par_iter()
            .map(|(_, indexes)| chances::count_links(data, indexes, confidences, fields))
            .collect();
        let all_counts = chances::sum(counts.iter(), fields);
        let examples: Vec<Examples> = (fitting.groups.par_iter().zip(&duplicates))
            .map(|(group, &duplicates)| self.examples(data, log_odds, confidences, group, duplicates))
            .collect();
        let coefficients = look_alikes::improve(
            &fitting.layout,
            &examples,
            &self.shared.coefficients,
            &vec![0.0; fitting.layout.width],
        );
        let model = |group: usize| {
            let same =
                |field: usize| chances::same(&fitting.prior_of(field), &counts[group][field], &all_counts[field]);
            let same: Vec<_> = (0..fields).map(same).collect();
            (
                fitting.groups[group].0,
                fitting.model(duplicates[group].prior(coefficients[0]), &same, coefficients.clone(), 0.0),
            )
        };
        self.class_pairs = (0..fitting.groups.len()).map(model).collect();
        self.shared.coefficients = coefficients;
    }

    fn examples(
        &self,
        data: &Comparisons<'_>,
        log_odds: &[f32],
        confidences: &[f32],
        (classes, indexes): &(ClassPair, Vec<usize>),
        duplicates: Duplicates,
    ) -> Examples {
        let stride = (duplicates.compared_links / SAMPLED_LINKS).max(1.0) as u32;
        let mut examples = Vec::new();
        for &index in indexes.iter().filter(|&&index| is_sampled(data.pairs[index][0], stride)) {
            if log_odds[index] > UNTEACHABLE || confidences[index] > NEGLIGIBLE {
                // What chance explains is no look-alike.
                let odds = self.model(*classes).log_odds(data.row(index));
                let as_look_alike = (1.0 - confidences[index]) * (odds.total() - odds.look_alike).exp();
                let [as_link, as_look_alike] = [confidences[index], as_look_alike].map(|weight| weight * stride as f32);
                examples.extend((as_link + as_look_alike > NEGLIGIBLE).then(|| Example {
                    outcomes: data.row(index).to_vec(),
                    as_link,
                    as_look_alike,
                }));
            }
        }
        Examples { examples, offset: duplicates.prior(0.0).look_alike, links: duplicates.compared_links }
    }
}
