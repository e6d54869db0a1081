//! Fits the [`Matcher`] by expectation-maximisation: resolve the links, learn from them and their rivals, repeat.

use rayon::prelude::*;

use super::chances::{self, NEGLIGIBLE, Table};
use super::fitted::FITTED;
use super::levels::{Given, NameLevel};
use super::look_alikes::{self, Example, Examples, Layout};
use super::overlap::{Overlap, PSEUDO_LINKS};
use super::priors::{DECISIVE, Level};
use super::{ClassPair, ClassPairModel, Comparisons, FieldModel, LevelModel, LogOdds, Matcher, Outcome, Scale};
use crate::resolve::{Partners, Resolution, resolve};
use crate::vectors::sigmoid;

/// A twin shares any one value at least half the time, so that says no more than this against it.
const MAX_SHARED_BY_TWINS: f32 = std::f32::consts::LN_2;
/// m keeps this share of its prior, however many links there are.
const PRIOR_SHARE: f64 = 0.1;
/// How much two terms with one label and two free ends count as a look-alike. They seldom differ.
const UNPROVEN_BY_LABEL: f32 = 0.05;
/// A pair with lower log-odds is too far from a link to learn anything from.
pub(crate) const UNTEACHABLE: f32 = -14.0;
/// A rival with one free end may be a further partner. It counts half once this many are expected to have both taken.
const PROVEN_RIVALS: f64 = 50.0;
/// At least this share of a class counts as having no partner, so that its last few are not forced together.
const LEAST_FREE: f64 = 0.02;
/// Further partners for each link: at first, at most, and at least where the user allows them.
const FURTHER_AT_FIRST: f64 = 0.02;
const MAX_FURTHER: f64 = 0.4;
const FURTHER_IF_ALLOWED: f64 = 0.2;
/// Further partners are also learnt from as look-alikes, and so some go uncounted.
const FURTHER_PER_COUNTED: f64 = 1.5;

/// A wrong assertion picks one of about four look-alikes. This is the logarithm of that number.
const FEW_LOOK_ALIKES: f32 = 1.5;
/// Whoever asserted a link saw how its ends differ, so the weights against look-alikes keep only this share.
const DIFFERENCES_IF_ASSERTED: f32 = 0.15;

/// The fit has converged when an iteration moves less than this share of the links' probability.
const CONVERGED: f64 = 0.004;
/// The weights against look-alikes are learnt from about this many links of a class pair, with their rivals.
const SAMPLED_LINKS: f64 = 3000.0;
const PAIRS_PER_TASK: usize = 4096;

/// The outcome of an expectation step.
struct Expectation {
    resolution: Resolution,
    /// For each side and class, the expected number of entities with a partner, and of partners beyond the first.
    linked: [Vec<f64>; 2],
    further: [Vec<f64>; 2],
}

/// An entity's expected number of partners.
#[derive(Clone, Copy, Default)]
struct Partnered {
    partners: f32,
    with_twins: f32,
    /// Those with which more than names was compared.
    beyond_names: f32,
}

/// What stays the same while the model is fitted.
pub(super) struct Fitting<'a> {
    data: &'a Comparisons<'a>,
    pub layout: Layout,
    /// u for each field.
    strangers: Vec<Table>,
    pub tolerated_conflicts: f64,
    pub groups: Vec<(ClassPair, Vec<usize>)>,
}

impl Matcher {
    /// The model before anything is learnt.
    pub fn new(scales: Vec<Scale>, data: &Comparisons<'_>) -> Self {
        let fitting = Fitting::new(&scales, data, None);
        let model = |overlap: Overlap| {
            fitting.model(overlap.prior(0.0), &fitting.prior_same(), vec![0.0; fitting.layout.width], 0.0)
        };
        let class_pairs = fitting
            .groups
            .iter()
            .map(|&(classes, _)| (classes, model(Overlap::at_first(data.sizes(classes), data.are_unlike(classes)))));
        let further = |side: usize| further_partner(data.constraints.partners[side], FURTHER_AT_FIRST, 1.0);
        Self {
            class_pairs: class_pairs.collect(),
            shared: model(fitting.no_overlap()),
            further_partners: [0, 1].map(|side| vec![further(side); data.classes[side].sizes.len()]),
            scales,
            is_fixed: false,
        }
    }

    /// Learns for at most this many iterations, and gives the links that follow.
    pub fn fit(&mut self, data: &Comparisons<'_>, iterations: usize) -> Resolution {
        let fitting = Fitting::new(&self.scales, data, None);
        let mut expected = self.expect(data);
        for _ in 0..iterations {
            *self = fitting.maximise(self, &expected);
            let before = std::mem::replace(&mut expected, self.expect(data)).resolution.probabilities;
            let (mut moved, mut links) = (0.0, 0.0);
            for (&before, &after) in before.iter().zip(&expected.resolution.probabilities) {
                moved += f64::from((after - before).abs());
                links += f64::from(after);
            }
            if moved < CONVERGED * links {
                break;
            }
        }
        expected.resolution
    }

    /// Each pair's log-odds, if neither end has another partner.
    pub fn log_odds(&self, data: &Comparisons<'_>) -> Vec<f32> {
        let indexes = (0..data.pairs.len()).into_par_iter().with_min_len(PAIRS_PER_TASK);
        indexes.map(|index| self.of_candidate(data, index).total()).collect()
    }

    /// The links, if someone has asserted the pairs that `is_asserted`, and is right at these `log_odds`.
    ///
    /// A wrong assertion picks one of all the strangers, or one of a few look-alikes or twins. So being picked says
    /// far more against being a stranger than against being either of those.
    pub fn resolve_asserted(&self, data: &Comparisons<'_>, is_asserted: &[bool], log_odds: f32) -> Resolution {
        let with_assertion = |index: usize, own: LogOdds| {
            let [left, right] = data.sizes(data.class_pair(index));
            let asserted = LogOdds {
                stranger: own.stranger + log_odds + left.max(right).max(1.0).ln() as f32,
                look_alike: own.look_alike.max(own.look_alike * DIFFERENCES_IF_ASSERTED) + log_odds + FEW_LOOK_ALIKES,
                twin: own.twin + log_odds,
            };
            if is_asserted[index] { asserted } else { own }
        };
        self.expect_with(data, with_assertion).resolution
    }

    fn expect(&self, data: &Comparisons<'_>) -> Expectation {
        self.expect_with(data, |_, log_odds| log_odds)
    }

    /// `adjust` may change each pair's log-odds, given its number.
    fn expect_with(&self, data: &Comparisons<'_>, adjust: impl Fn(usize, LogOdds) -> LogOdds + Sync) -> Expectation {
        let indexes = (0..data.pairs.len()).into_par_iter().with_min_len(PAIRS_PER_TASK);
        let weighed = indexes.map(|index| {
            let log_odds = adjust(index, self.of_candidate(data, index));
            (log_odds.total(), log_odds.twin)
        });
        let (log_odds, against_twin): (Vec<f32>, Vec<f32>) = weighed.collect();
        let further = [0, 1]
            .map(|side| data.classes[side].of_node.iter().map(|&class| self.further_partner(side, class)).collect());
        let mut resolution = resolve(data.pairs, log_odds, &further, data.constraints);

        let mut partners = data.classes.each_ref().map(|classes| vec![Partnered::default(); classes.of_node.len()]);
        for (index, (pair, probability)) in data.pairs.iter().zip(&mut resolution.probabilities).enumerate() {
            if *probability == 0.0 {
                continue;
            }
            let (with_twins, is_beyond_names) = (*probability, self.is_beyond_names(data.row(index)));
            if with_twins < 1.0 || !data.constraints.verdicts.contains_key(pair) {
                *probability *= sigmoid(against_twin[index]);
            }
            for side in [0, 1] {
                let sums = &mut partners[side][pair[side] as usize];
                sums.with_twins += with_twins;
                sums.partners += *probability;
                sums.beyond_names += if is_beyond_names { *probability } else { 0.0 };
            }
        }
        let zeros = || data.classes.each_ref().map(|classes| vec![0.0; classes.sizes.len()]);
        let (mut linked, mut further) = (zeros(), zeros());
        for side in [0, 1] {
            for ((&class, sums), unlinked) in
                data.classes[side].of_node.iter().zip(&partners[side]).zip(&resolution.unlinked[side])
            {
                linked[side][class as usize] += data.stands_for * f64::from(sums.partners.min(1.0 - unlinked));
                // A name that is there twice may be a namesake's, and is no sign that several partners are usual.
                let beyond_first = (sums.with_twins - (1.0 - unlinked)).max(0.0);
                further[side][class as usize] +=
                    data.stands_for * f64::from(beyond_first * sums.beyond_names / sums.with_twins.max(1e-9));
            }
        }
        Expectation { resolution, linked, further }
    }

    /// Whether more than names was compared.
    fn is_beyond_names(&self, outcomes: &[Outcome]) -> bool {
        let names = name_level(&self.scales, outcomes);
        // Siblings, such as the songs of one album, have the same neighbours. So those count only beside a name.
        let counts =
            |scale: &Scale| !scale.reads_names() && (names.is_some() || !matches!(scale, Scale::Neighbours(_)));
        match names {
            // A label says what its term means, so a second term with that label is no mere namesake.
            Some(level) if level == NameLevel::SameLabel as usize => true,
            // A thesaurus files narrower terms as synonyms, so those are no sign that several partners are usual.
            Some(level) if level == NameLevel::SameSynonym as usize => false,
            _ => self.scales.iter().zip(outcomes).any(|(scale, outcome)| counts(scale) && outcome.split().is_some()),
        }
    }
}

/// The number of a pair's [`NameLevel`].
pub(super) fn name_level(scales: &[Scale], outcomes: &[Outcome]) -> Option<usize> {
    scales.iter().zip(outcomes).find(|(scale, _)| **scale == Scale::Name)?.1.split().map(|(level, _)| level)
}

/// Whether a node is among one in `stride`. They are scattered, as IRIs in sorted order often follow a pattern.
pub(super) fn is_sampled(node: u32, stride: u32) -> bool {
    (node.wrapping_mul(0x9E37_79B1) >> 16).is_multiple_of(stride)
}

/// The odds of a further partner relative to those of a first.
fn further_partner(partners: Partners, further_per_link: f64, free_per_link: f64) -> f32 {
    let further_per_link = match partners {
        Partners::One => 0.0,
        Partners::Several => further_per_link.max(FURTHER_IF_ALLOWED),
        Partners::Learnt => further_per_link.min(MAX_FURTHER),
    };
    (further_per_link * free_per_link).min(1.0) as f32
}

impl<'a> Fitting<'a> {
    pub fn new(scales: &[Scale], data: &'a Comparisons<'a>, probabilities: Option<&[f32]>) -> Self {
        Self {
            data,
            layout: Layout::new(scales),
            strangers: chances::strangers(scales, data, probabilities),
            tolerated_conflicts: FITTED.tolerated_conflicts,
            groups: data.by_class_pair(),
        }
    }

    fn prior_same(&self) -> Vec<Table> {
        (0..self.layout.scales.len()).map(|field| self.prior_of(field)).collect()
    }

    /// m before anything is learnt. Partners are taken to be as complete as any two entities.
    pub fn prior_of(&self, field: usize) -> Table {
        match self.layout.scales[field] {
            Scale::Completeness => self.strangers[field],
            _ => chances::prior_same(&self.layout.levels[field]),
        }
    }

    fn no_overlap(&self) -> Overlap {
        let sizes = self.data.totals();
        Overlap { sizes, links: 0.0, free: sizes, are_unlike: false }
    }

    /// The expected number of a class's entities with no partner, and one more.
    fn free(&self, expected: &Expectation, side: usize, class: u32) -> f64 {
        let size = self.data.size(side, class);
        (size - expected.linked[side][class as usize]).max(LEAST_FREE * size) + 1.0
    }

    fn maximise(&self, matcher: &Matcher, expected: &Expectation) -> Matcher {
        let (data, fields) = (self.data, self.layout.scales.len());
        let probabilities = &expected.resolution.probabilities;
        let overlap = |(classes, indexes): &(ClassPair, Vec<usize>)| Overlap {
            sizes: data.sizes(*classes),
            links: data.stands_for * indexes.iter().map(|&index| f64::from(probabilities[index])).sum::<f64>(),
            free: [0, 1].map(|side| self.free(expected, side, classes[side])),
            are_unlike: data.are_unlike(*classes),
        };
        let overlaps: Vec<Overlap> = self.groups.iter().map(overlap).collect();
        let further_partners = self.further_partners(expected);
        if matcher.is_fixed {
            let mut matcher = Matcher { further_partners, ..matcher.clone() };
            for ((classes, _), overlap) in self.groups.iter().zip(overlaps) {
                matcher
                    .class_pairs
                    .entry(*classes)
                    .and_modify(|model| model.prior = overlap.prior(model.coefficients[0]));
            }
            return matcher;
        }
        let counts: Vec<Vec<Table>> = self
            .groups
            .par_iter()
            .map(|(_, indexes)| chances::count_links(data, indexes, probabilities, fields))
            .collect();
        let all_counts: Vec<Table> = chances::sum(counts.iter(), fields);
        let examples: Vec<Examples> = self
            .groups
            .par_iter()
            .zip(&overlaps)
            .map(|(group, &overlap)| self.examples(matcher, expected, group, overlap))
            .collect();
        let shared =
            look_alikes::improve(&self.layout, &examples, &matcher.shared.coefficients, &vec![0.0; self.layout.width]);

        let model = |group: usize| {
            let classes = self.groups[group].0;
            let same = |field: usize| chances::same(&self.prior_of(field), &counts[group][field], &all_counts[field]);
            // A class pair departs from the shared weights as far as its own links demand.
            let coefficients = if self.groups.len() > 1 && overlaps[group].links >= PSEUDO_LINKS {
                look_alikes::improve(
                    &self.layout,
                    &examples[group..=group],
                    &matcher.model(classes).coefficients,
                    &shared,
                )
            } else {
                shared.clone()
            };
            (
                classes,
                self.model(
                    overlaps[group].prior(coefficients[0]),
                    &(0..fields).map(same).collect::<Vec<_>>(),
                    coefficients,
                    overlaps[group].twins_per_link(),
                ),
            )
        };
        Matcher {
            scales: self.layout.scales.clone(),
            class_pairs: (0..self.groups.len()).into_par_iter().map(model).collect(),
            shared: self.model(self.no_overlap().prior(shared[0]), &self.prior_same(), shared.clone(), 0.0),
            further_partners,
            is_fixed: false,
        }
    }

    fn further_partners(&self, expected: &Expectation) -> [Vec<f32>; 2] {
        let further = |side: usize, class: usize| {
            let linked = expected.linked[side][class] + 1.0;
            let further_per_link = FURTHER_PER_COUNTED * expected.further[side][class] / linked;
            further_partner(
                self.data.constraints.partners[side],
                further_per_link,
                self.free(expected, side, class as u32) / linked,
            )
        };
        [0, 1].map(|side| (0..self.data.classes[side].sizes.len()).map(|class| further(side, class)).collect())
    }

    /// The links of a class pair and their rivals, which are no links because an end has a better partner.
    fn examples(
        &self,
        matcher: &Matcher,
        expected: &Expectation,
        (classes, indexes): &(ClassPair, Vec<usize>),
        overlap: Overlap,
    ) -> Examples {
        let (resolution, model, [left, right]) = (&expected.resolution, matcher.model(*classes), self.data.totals());
        let both_taken = expected.linked[0].iter().sum::<f64>().powi(2) / left.max(right);
        let one_taken_weight = (PROVEN_RIVALS / (PROVEN_RIVALS + both_taken)) as f32;
        // An entity with no partner has a look-alike in first place, where a rival of a link is second at best.
        // The more entities have a partner, the less that tells of the others.
        let unrivalled = 1.0 - overlap.share() as f32;
        let links = overlap.links / self.data.stands_for;
        let stride = (links / SAMPLED_LINKS).max(1.0) as u32;
        // How far a pair counts as a look-alike, by how free its ends are.
        let proven = |free: [f32; 2]| {
            let both = (1.0 - free[0]) * (1.0 - free[1]);
            let is_rival = both + one_taken_weight * (1.0 - free[0] * free[1] - both);
            FITTED.unproven + (1.0 - FITTED.unproven) * is_rival
        };
        let add = |index: usize, examples: &mut Vec<Example>| {
            let (probability, free) = (resolution.probabilities[index], resolution.free[index]);
            // That a vocabulary uses a label twice says little of a label that two vocabularies each use once.
            let proven = match name_level(&self.layout.scales, self.data.row(index)) {
                Some(level) if level <= NameLevel::SameLabel as usize => UNPROVEN_BY_LABEL,
                Some(level) if level == NameLevel::SameSynonym as usize => FITTED.unproven,
                _ => proven(free),
            };
            // A further partner counts as a look-alike, or further partners would vouch for each other without end.
            let alone = |side: usize| {
                free[side]
                    / (free[side] + (1.0 - free[side]) * matcher.further_partner(side, classes[side]))
                        .max(f32::MIN_POSITIVE)
            };
            let as_link = probability * alone(0) * alone(1);
            if as_link > NEGLIGIBLE {
                examples.push(Example { outcomes: self.data.row(index).to_vec(), as_link, as_look_alike: 0.0 });
            }
            if resolution.log_odds[index] > UNTEACHABLE && (1.0 - as_link) * proven > NEGLIGIBLE {
                let outcomes: Vec<_> =
                    self.data.row(index).iter().map(|outcome| outcome.toward_unrivalled(unrivalled)).collect();
                // What chance explains is no look-alike.
                let log_odds = model.log_odds(&outcomes);
                let as_look_alike = (1.0 - as_link) * proven * (log_odds.total() - log_odds.look_alike).exp();
                examples.extend((as_look_alike > NEGLIGIBLE).then_some(Example {
                    outcomes,
                    as_link: 0.0,
                    as_look_alike,
                }));
            }
        };
        let of_chunk = |indexes: &[usize]| {
            let mut examples = Vec::new();
            let teaches = |&&index: &&usize| {
                resolution.log_odds[index] > UNTEACHABLE || resolution.probabilities[index] > NEGLIGIBLE
            };
            let sampled =
                indexes.iter().filter(teaches).filter(|&&index| is_sampled(self.data.pairs[index][0], stride));
            sampled.for_each(|&index| add(index, &mut examples));
            examples
        };
        let mut examples: Vec<Example> = indexes.par_chunks(PAIRS_PER_TASK).flat_map_iter(of_chunk).collect();
        // The examples hold only this share of all look-alikes.
        let seen =
            f64::from(proven([0, 1].map(|side| (overlap.free[side] / (overlap.sizes[side] + 1.0)).min(1.0) as f32)));
        for example in &mut examples {
            example.as_link *= stride as f32;
            example.as_look_alike *= stride as f32;
        }
        Examples { examples, offset: (overlap.share() / FITTED.look_alikes / seen).ln() as f32, links }
    }

    /// `twins` is the share of the links, beside the usual one, whose conflicts are put down to twins.
    pub fn model(&self, prior: LogOdds, same: &[Table], coefficients: Vec<f32>, twins: f64) -> ClassPairModel {
        let field = |field: usize| {
            let (scale, levels) = (self.layout.scales[field], &self.layout.levels[field]);
            let (prior, weights) = (self.prior_of(field), self.layout.weights(&coefficients, field));
            // Names differ in many ways, each of them rare, so their conflicts are counted together.
            let is_counted_with =
                |at: usize, other: usize| other == at || (scale == Scale::Name && levels[other].is_conflict);
            let harmless = |at: usize| {
                let conflicts: f64 =
                    (0..levels.len()).filter(|&other| is_counted_with(at, other)).map(|other| same[field][other]).sum();
                same[field][at] * (1.0 - (self.tolerated_conflicts + twins) / conflicts)
            };
            let mut model = FieldModel::default();
            for (at, level) in levels.iter().enumerate() {
                let chance = same[field][at] + PRIOR_SHARE * (prior[at] - same[field][at]);
                let believed = if level.is_conflict { harmless(at).max(prior[at]) } else { chance };
                model[at] = LevelModel {
                    same: chance as f32,
                    stranger: self.strangers[field][at] as f32,
                    against_look_alike: weights[at],
                    ..against_twin(scale, level, (believed / prior[at]).ln() as f32)
                };
            }
            if scale == Scale::Name {
                // A common name is as often equal as a rare one, however few of the links have one so far.
                let common = NameLevel::EqualCommon as usize;
                model[common].same = model[common].same.max(prior[common] as f32);
            }
            if scale == Scale::Completeness {
                // Strangers are drawn from all classes, so being complete or bare as its class is must not help a pair.
                model[..2].iter_mut().for_each(|level| level.same = level.same.min(level.stranger));
            }
            model
        };
        ClassPairModel { prior, fields: (0..self.layout.scales.len()).map(field).collect(), coefficients }
    }
}

/// What a level says against a twin. `commonness` is the logarithm of how much commoner it is in the links than expected.
pub(super) fn against_twin(scale: Scale, level: &Level, commonness: f32) -> LevelModel {
    let nothing = LevelModel::default();
    let is_contradiction = level.is_contradiction;
    let conflict = |weight: f32| LevelModel { conflict: (weight + commonness).min(0.0), is_contradiction, ..nothing };
    match scale {
        Scale::Name if level.is_conflict => conflict(DECISIVE),
        // Names that differ in a way that is rare in the links are in conflict too.
        Scale::Name if level.weight < 0.0 => conflict(level.weight),
        _ if level.is_conflict => conflict(level.weight),
        // Names that differ and have one meaning are translations or synonyms.
        Scale::Neighbours(_) | Scale::Meaning(Given::NamesOverlap | Given::NoNameInCommon) => {
            LevelModel { not_shared_by_twins: level.weight.max(0.0) / 2.0, ..nothing }
        }
        // A twin stands out from the crowd just as the partner would.
        Scale::Text(_) | Scale::Meaning(_) => nothing,
        Scale::Identifier | Scale::Usage => LevelModel { not_shared_by_twins: level.weight, ..nothing },
        _ => LevelModel { shared_by_twins: level.weight.clamp(0.0, MAX_SHARED_BY_TWINS), ..nothing },
    }
}
