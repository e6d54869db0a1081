//! The weights of the signals: one set for all pairs, from which each class pair departs as far as its data demands.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::regression::{Examples, Prior};
use super::sigmoid;
use crate::compare::{Column, Table};
use crate::describe::{Kind, Pair};
use crate::propose::dense::Vectors;

/// The log-odds of a pair with no evidence, before anything is learnt.
const PRIOR_INTERCEPT: f32 = -9.0;
/// Within one graph, siblings share a vocabulary, neighbours and many values, and duplicates are rare.
const DUPLICATE_INTERCEPT: f32 = -13.0;
/// How firmly the weights and the intercept are held: the shared ones to the prior, a group's own to the shared.
const SHARED_PRECISION: (f32, f32) = (0.5, 0.05);
const OWN_PRECISION: (f32, f32) = (1.0, 0.3);
/// The labels are the model's own, so more of them must not let it stray further.
const PRECISION_PER_LINK: f32 = 0.001;
/// About this many pairs are drawn to learn from.
const SAMPLE: f32 = 12_000.0;
/// The chance of being drawn, for a pair that is clearly no link, relative to that of a link.
const EASY_PAIR: f32 = 0.02;
/// A class pair with fewer sampled pairs uses the shared weights.
const MIN_GROUP_ROWS: usize = 20;

/// Pairs that are weighed alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Group {
    pub kinds: [Kind; 2],
    /// Whether the language model read both entities.
    pub is_embedded: bool,
}

#[derive(Default)]
pub(crate) struct Groups {
    pub all: Vec<Group>,
    pub of_pair: Vec<u32>,
}

impl Groups {
    pub fn new(pairs: &[Pair], group_of: impl Fn(Pair) -> Group) -> Self {
        let (mut all, mut numbers) = (Vec::new(), FxHashMap::default());
        let number = |&pair: &Pair| {
            *numbers.entry(group_of(pair)).or_insert_with_key(|&group| {
                all.push(group);
                all.len() as u32 - 1
            })
        };
        let of_pair = pairs.iter().map(number).collect();
        Self { all, of_pair }
    }
}

/// The probability that a pair is a link, and how much the pair counts.
pub(crate) type Label = (f32, f32);

/// Each set of weights ends with its intercept.
#[derive(Clone)]
pub(crate) struct Model {
    pub prior_intercept: f32,
    columns: Vec<Column>,
    /// Without and with the language model.
    shared: [Vec<f32>; 2],
    own: FxHashMap<Group, Vec<f32>>,
}

impl Model {
    pub fn new(is_reflexive: bool) -> Self {
        let prior_intercept = if is_reflexive { DUPLICATE_INTERCEPT } else { PRIOR_INTERCEPT };
        Self {
            prior_intercept,
            columns: Vec::new(),
            shared: [0, 1].map(|_| vec![prior_intercept]),
            own: FxHashMap::default(),
        }
    }

    /// Follows a change in the table's columns. A new column starts at `trust` times its prior.
    pub fn adopt(&mut self, table: &Table, trust: f32) {
        let columns: Vec<Column> = table.columns().cloned().collect();
        for weights in self.shared.iter_mut().chain(self.own.values_mut()) {
            let carried = |column: &Column| {
                self.columns.iter().position(|known| known == column).map_or(trust * column.prior, |at| weights[at])
            };
            *weights = columns.iter().map(carried).chain(weights.last().copied()).collect();
        }
        self.columns = columns;
    }

    /// Lets the pairs that the language model read start from what was learnt without it.
    pub fn fork_for_embeddings(&mut self) {
        self.shared[1] = self.shared[0].clone();
        let forks: Vec<_> =
            self.own.iter().map(|(group, weights)| (Group { is_embedded: true, ..*group }, weights.clone())).collect();
        self.own.extend(forks);
    }

    pub fn weights(&self, group: Group) -> &[f32] {
        self.own.get(&group).unwrap_or(&self.shared[usize::from(group.is_embedded)])
    }

    pub fn log_odds(&self, table: &Table, groups: &Groups) -> Vec<f32> {
        let weights: Vec<&[f32]> = groups.all.iter().map(|&group| self.weights(group)).collect();
        let score = |(index, &group): (usize, &u32)| {
            let mut weights = weights[group as usize].iter();
            let sum = table
                .row(index)
                .map(|values| values.iter().zip(&mut weights).map(|(value, weight)| value * weight).sum::<f32>())
                .sum::<f32>();
            sum + weights.sum::<f32>()
        };
        groups.of_pair.par_iter().enumerate().with_min_len(4096).map(score).collect()
    }

    /// Moves the weights toward the `labels`. `log_odds` are the current ones, and say which pairs are hard.
    pub fn fit(&mut self, table: &Table, groups: &Groups, log_odds: &[f32], labels: &[Label], steps: usize) {
        let sample = draw(&table.pairs, log_odds, labels);
        let examples = |rows: &[(usize, f32)]| {
            let mut values = Vec::with_capacity(rows.len() * (self.columns.len() + 1));
            rows.iter().for_each(|&(index, _)| {
                table.row(index).chain([&[1.0][..]]).for_each(|part| values.extend_from_slice(part))
            });
            Examples {
                rows: Vectors { width: self.columns.len() + 1, values },
                labels: rows.iter().map(|&(index, count)| (labels[index].0, count)).collect(),
            }
        };
        let mean: Vec<f32> = self.columns.iter().map(|column| column.prior).chain([self.prior_intercept]).collect();
        let precisions = |weights: f32, intercept: f32| -> Vec<f32> {
            self.columns.iter().map(|column| weights + column.firmness).chain([intercept]).collect()
        };
        let mut by_group = vec![Vec::new(); groups.all.len()];
        sample.iter().for_each(|&row| by_group[groups.of_pair[row.0] as usize].push(row));
        let links = |rows: &[(usize, f32)]| rows.iter().map(|&(index, count)| labels[index].0 * count).sum::<f32>();
        for (is_embedded, shared) in [false, true].into_iter().zip(&mut self.shared) {
            let rows: Vec<_> = sample
                .iter()
                .copied()
                .filter(|&(index, _)| groups.all[groups.of_pair[index] as usize].is_embedded == is_embedded)
                .collect();
            if !rows.is_empty() {
                let precision = SHARED_PRECISION.0 + PRECISION_PER_LINK * links(&rows);
                examples(&rows).fit(
                    &Prior { mean: &mean, precision: &precisions(precision, SHARED_PRECISION.1) },
                    shared,
                    steps,
                );
            }
        }
        let has_siblings =
            |group: &Group| groups.all.iter().any(|other| other != group && other.is_embedded == group.is_embedded);
        let fitted = groups
            .all
            .par_iter()
            .zip(&by_group)
            .filter(|(group, rows)| rows.len() >= MIN_GROUP_ROWS && has_siblings(group))
            .map(|(&group, rows)| {
                let mut weights = self.weights(group).to_vec();
                let precision = OWN_PRECISION.0 + PRECISION_PER_LINK * links(rows);
                examples(rows).fit(
                    &Prior {
                        mean: &self.shared[usize::from(group.is_embedded)],
                        precision: &precisions(precision, OWN_PRECISION.1),
                    },
                    &mut weights,
                    steps,
                );
                (group, weights)
            });
        self.own = fitted.collect();
    }
}

/// Pairs to learn from, with how many each stands for. Links and hard pairs are the likeliest to be drawn.
fn draw(pairs: &[Pair], log_odds: &[f32], labels: &[Label]) -> Vec<(usize, f32)> {
    let interest = |(&log_odds, &(label, count)): (&f32, &Label)| {
        let expected = if log_odds < -8.0 { 0.0 } else { sigmoid(log_odds) };
        count * (EASY_PAIR + 0.2 * label + 2.0 * (expected * (1.0 - expected)).sqrt() + 4.0 * (label - expected).abs())
    };
    let interests: Vec<f32> = log_odds.iter().zip(labels).map(interest).collect();
    let scale = SAMPLE / interests.iter().map(|&interest| f64::from(interest)).sum::<f64>() as f32;
    let drawn = interests.into_iter().enumerate().filter_map(|(index, interest)| {
        // By the pair itself, so that every round draws much the same.
        let [left, right] = pairs[index].map(u64::from);
        let chance = (interest * scale).min(1.0);
        (fastrand::Rng::with_seed(left << 32 | right).f32() < chance).then(|| (index, labels[index].1 / chance))
    });
    drawn.collect()
}
