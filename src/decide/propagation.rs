//! Belief propagation on the candidate graph.
//!
//! A set of links weighs the product of its pairs' odds, times an entity's openness for each partner past its first.

use super::Decision;
use crate::describe::{LEFT, Pair, RIGHT, SIDES};

const ITERATIONS: usize = 8;
/// Pairs with lower log-odds take nothing from their rivals.
const NEGLIGIBLE: f32 = -7.0;
/// Nor do those that ask less than this of both ends, once the strong pairs have been heard.
const FAINT_CLAIM: f64 = 1e-3;
/// Log-odds stay within 10 of this, so that an `f64` can still subtract one claim from their sum.
const KNEE: f32 = 16.0;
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

/// A pair that is in the running, and what it asks of each of its ends.
struct Contender {
    index: u32,
    pair: Pair,
    odds: f64,
    claims: [f64; 2],
}

/// `openness` is per node. The ends of the `given` links are taken.
pub(super) fn propagate(pairs: &[Pair], log_odds: &[f32], openness: &[Vec<f32>; 2], given: &[Pair]) -> Decision {
    let contender = |(index, (&pair, &log_odds)): (usize, (&Pair, &f32))| {
        // Squeezed, not cut, so that the better of two very likely pairs still wins.
        let squeezed = if log_odds < KNEE { log_odds } else { KNEE + 10.0 * ((log_odds - KNEE) / 20.0).tanh() };
        (log_odds > NEGLIGIBLE).then(|| f64::from(squeezed.exp())).map(|odds| Contender {
            index: index as u32,
            pair,
            odds,
            claims: [odds; 2],
        })
    };
    let mut contenders: Vec<Contender> = pairs.iter().zip(log_odds).enumerate().filter_map(contender).collect();
    let mut demands = SIDES.map(|side| vec![0.0; openness[side].len()]);
    let open = |side: usize, pair: Pair| f64::from(openness[side][pair[side] as usize]);
    let gather = |side: usize, contenders: &[Contender], demands: &mut [f64]| {
        demands.fill(0.0);
        given.iter().for_each(|pair| demands[pair[side] as usize] = CERTAIN);
        for &Contender { pair, claims, .. } in contenders {
            demands[pair[side] as usize] = add(demands[pair[side] as usize], claims[side], open(side, pair));
        }
    };
    // How free an end is, and how available.
    let end = |side: usize, contender: &Contender, demands: &[f64]| {
        let free = free(demands[contender.pair[side] as usize], contender.claims[side], open(side, contender.pair));
        (free, free + open(side, contender.pair) * (1.0 - free))
    };
    for iteration in 0..ITERATIONS {
        for side in SIDES {
            gather(side, &contenders, &mut demands[side]);
            contenders.iter_mut().for_each(|contender| {
                contender.claims[1 - side] = contender.odds * end(side, contender, &demands[side]).1
            });
        }
        if iteration == 1 || iteration == 4 {
            contenders.retain(|contender| contender.claims.iter().any(|&claim| claim > FAINT_CLAIM));
        }
    }
    gather(LEFT, &contenders, &mut demands[LEFT]);

    let unclaimed = demands
        .each_ref()
        .map(|demands| demands.iter().map(|demand| (1.0 / (1.0 + demand)) as f32).collect::<Vec<_>>());
    let mut decision = Decision {
        probabilities: vec![0.0; pairs.len()],
        free: pairs.iter().map(|pair| SIDES.map(|side| unclaimed[side][pair[side] as usize])).collect(),
    };
    for contender in &contenders {
        let ends = SIDES.map(|side| end(side, contender, &demands[side]));
        // The two ends agree once the messages have settled. Until then the lesser keeps ties below one half.
        let odds = (contender.claims[LEFT] * ends[LEFT].1).min(contender.claims[RIGHT] * ends[RIGHT].1);
        decision.probabilities[contender.index as usize] = (odds / (1.0 + odds)) as f32;
        decision.free[contender.index as usize] = ends.map(|(free, _)| free as f32);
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
        crate::testing::check(
            (proptest::collection::vec(-3.0..6.0_f32, 6), [0.0..0.5_f32, 0.0..0.5]),
            |(log_odds, open)| {
                let weight = |set: u32| {
                    let chosen = || (0..6).filter(move |index| set >> index & 1 == 1);
                    let further = |side: usize| {
                        (0..4)
                            .map(|node| {
                                chosen().filter(|&index| pairs[index][side] == node).count().saturating_sub(1) as i32
                            })
                            .sum()
                    };
                    chosen().map(|index| log_odds[index]).sum::<f32>().exp()
                        * open[0].powi(further(0))
                        * open[1].powi(further(1))
                };
                let decision = propagate(&pairs, &log_odds, &open.map(|open| vec![open; 4]), &[]);
                for (index, probability) in decision.probabilities.into_iter().enumerate() {
                    let exact = (0..64).filter(|set| set >> index & 1 == 1).map(weight).sum::<f32>()
                        / (0..64).map(weight).sum::<f32>();
                    assert!((probability - exact).abs() < 2e-3, "{probability} {exact}");
                }
            },
        );
    }
}
