//! Belief propagation on the candidate graph.
//!
//! A set of links weighs the product of its pairs' odds, times an entity's openness for each partner past its first.

use super::Decision;
use crate::describe::{LEFT, Pair, RIGHT, SIDES};

const ITERATIONS: usize = 12;
/// Pairs with lower log-odds take nothing from their rivals.
const NEGLIGIBLE: f32 = -7.0;
/// Keeps the sums within what an `f64` can subtract from.
const MAX_LOG_ODDS: f32 = 26.0;
const CERTAIN: f64 = 1e14;

/// Adds a pair's claim to the odds that a node has a link.
fn add(demand: f64, claim: f64, openness: f64) -> f64 {
    (demand + claim + openness * demand * claim).min(1e200)
}

/// The probability that a node has no link, apart from the pair with this `claim`.
fn free(demand: f64, claim: f64, openness: f64) -> f64 {
    let others = 1.0 + openness * claim;
    others / (others + (demand - claim).max(0.0))
}

/// `openness` is per node. The ends of the `given` links are taken.
pub(super) fn propagate(pairs: &[Pair], log_odds: &[f32], openness: &[Vec<f32>; 2], given: &[Pair]) -> Decision {
    // Squeezed, not cut, so that the better of two very likely pairs still wins.
    let knee = MAX_LOG_ODDS - 10.0;
    let odds = |log_odds: f32| f64::from(if log_odds < knee { log_odds } else { knee + 10.0 * ((log_odds - knee) / 20.0).tanh() }.exp());
    let active: Vec<usize> = (0..pairs.len()).filter(|&index| log_odds[index] > NEGLIGIBLE).collect();
    let contenders: Vec<(Pair, f64)> = active.iter().map(|&index| (pairs[index], odds(log_odds[index]))).collect();
    let mut claims = SIDES.map(|_| contenders.iter().map(|&(_, odds)| odds).collect::<Vec<_>>());
    let mut demands = SIDES.map(|side| vec![0.0; openness[side].len()]);
    let open = |side: usize, node: u32| f64::from(openness[side][node as usize]);
    let gather = |side: usize, claims: &[f64], demands: &mut [f64]| {
        demands.fill(0.0);
        given.iter().for_each(|pair| demands[pair[side] as usize] = CERTAIN);
        for ((pair, _), &claim) in contenders.iter().zip(claims) {
            demands[pair[side] as usize] = add(demands[pair[side] as usize], claim, open(side, pair[side]));
        }
    };
    for side in SIDES.into_iter().cycle().take(2 * crate::knob("BP", ITERATIONS as f32) as usize) {
        gather(side, &claims[side], &mut demands[side]);
        for (at, &(pair, odds)) in contenders.iter().enumerate() {
            let openness = open(side, pair[side]);
            let free = free(demands[side][pair[side] as usize], claims[side][at], openness);
            claims[1 - side][at] = odds * (free + openness * (1.0 - free));
        }
    }
    gather(LEFT, &claims[LEFT], &mut demands[LEFT]);

    let unclaimed = demands.each_ref().map(|demands| demands.iter().map(|demand| (1.0 / (1.0 + demand)) as f32).collect::<Vec<_>>());
    let mut decision = Decision { probabilities: vec![0.0; pairs.len()], free: pairs.iter().map(|pair| SIDES.map(|side| unclaimed[side][pair[side] as usize])).collect() };
    for (at, &index) in active.iter().enumerate() {
        let pair = pairs[index];
        let free = SIDES.map(|side| free(demands[side][pair[side] as usize], claims[side][at], open(side, pair[side])));
        // The two ends agree once the messages have settled. Until then the lesser keeps ties below one half.
        let odds = SIDES.map(|side| claims[side][at] * (free[side] + open(side, pair[side]) * (1.0 - free[side])));
        let odds = odds[LEFT].min(odds[RIGHT]);
        (decision.probabilities[index], decision.free[index]) = ((odds / (1.0 + odds)) as f32, free.map(|free| free as f32));
    }
    decision
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Belief propagation is exact where the candidates form no cycle.
    #[test]
    fn on_a_tree_it_equals_the_sum_over_all_sets_of_links() {
        let pairs: [Pair; 6] = [[0, 0], [0, 1], [1, 1], [2, 1], [2, 2], [0, 3]];
        crate::testing::check((proptest::collection::vec(-3.0..6.0_f32, 6), [0.0..0.5_f32, 0.0..0.5]), |(log_odds, open)| {
            let weight = |set: u32| {
                let chosen = || (0..6).filter(move |index| set >> index & 1 == 1);
                let further = |side: usize| (0..4).map(|node| chosen().filter(|&index| pairs[index][side] == node).count().saturating_sub(1) as i32).sum();
                chosen().map(|index| log_odds[index]).sum::<f32>().exp() * open[0].powi(further(0)) * open[1].powi(further(1))
            };
            let decision = propagate(&pairs, &log_odds, &open.map(|open| vec![open; 4]), &[]);
            for (index, probability) in decision.probabilities.into_iter().enumerate() {
                let exact = (0..64).filter(|set| set >> index & 1 == 1).map(weight).sum::<f32>() / (0..64).map(weight).sum::<f32>();
                assert!((probability - exact).abs() < 1e-4, "{probability} {exact}");
            }
        });
    }
}
