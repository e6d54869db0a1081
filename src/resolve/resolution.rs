//! The probability of each pair, once its rivals have had their say.

use rustc_hash::FxHashMap;

use crate::pair::{Pair, SIDES};

/// A pair with lower log-odds is no link, and takes nothing from its rivals.
pub(crate) const LEAST_CONTENDING: f32 = -7.0;

/// Two rivals are tied if both are this close to one half.
pub(super) const NEAR_TIE: f32 = 0.1;

/// The odds of a link that is given.
pub(super) const CERTAIN: f64 = 1e14;

/// The outcome for each candidate pair.
#[derive(Default, Clone)]
pub(crate) struct Resolution {
    /// From the pair's own evidence, if neither end has another partner.
    pub log_odds: Vec<f32>,
    /// The probability of a link.
    pub probabilities: Vec<f32>,
    /// The probability that each end has no other partner.
    pub free: Vec<[f32; 2]>,
    /// For each node, the probability that it has no partner at all.
    pub unlinked: [Vec<f32>; 2],
}

impl Resolution {
    /// Holds each link that a rival for one of its ends nearly equals to one half, so that it is no link.
    pub fn level_near_ties(&mut self, pairs: &[Pair]) {
        let mut best_losers = [FxHashMap::<u32, f32>::default(), FxHashMap::default()];
        let least_ratio = (0.5 - NEAR_TIE) / (0.5 + NEAR_TIE);
        for (pair, &probability) in pairs.iter().zip(&self.probabilities) {
            for side in SIDES.into_iter().filter(|_| (0.5 * least_ratio..=0.5).contains(&probability)) {
                let best = best_losers[side].entry(pair[side]).or_default();
                *best = best.max(probability);
            }
        }
        for (pair, probability) in pairs.iter().zip(&mut self.probabilities) {
            let is_contested = |side: usize| {
                best_losers[side].get(&pair[side]).is_some_and(|&rival| rival >= least_ratio * *probability)
            };
            if *probability <= 0.5 + NEAR_TIE && SIDES.into_iter().any(is_contested) {
                *probability = probability.min(0.5);
            }
        }
    }
}
