//! Belief propagation on the candidate graph.
//!
//! A set of links weighs the product of its pairs' odds, times an entity's openness for each partner past its first.

use super::{LEAST_CONTENDING, Resolution};
use crate::pair::{LEFT, Pair, RIGHT, SIDES};
use crate::store::Rows;

const ITERATIONS: usize = 8;
/// Log-odds stay within 10 of this, so that an `f64` can still subtract one claim from their sum.
const KNEE: f32 = 16.0;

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

/// `openness` is per node. The `taken` nodes have other links, at these odds.
pub(super) fn propagate(
    pairs: &[Pair],
    log_odds: &[f32],
    openness: &[Vec<f32>; 2],
    taken: &[Vec<(u32, f64)>; 2],
) -> Resolution {
    let contender = |(index, (&pair, &log_odds)): (usize, (&Pair, &f32))| {
        // Squeezed, not cut, so that the better of two very likely pairs still wins.
        let squeezed = if log_odds < KNEE { log_odds } else { KNEE + 10.0 * ((log_odds - KNEE) / 20.0).tanh() };
        (log_odds > LEAST_CONTENDING).then(|| f64::from(squeezed.exp())).map(|odds| Contender {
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
        taken[side].iter().for_each(|&(node, odds)| demands[node as usize] = odds.max(demands[node as usize]));
        for &Contender { pair, claims, .. } in contenders {
            demands[pair[side] as usize] = add(demands[pair[side] as usize], claims[side], open(side, pair));
        }
    };
    // How free an end is, and how available.
    let end = |side: usize, contender: &Contender, demands: &[f64]| {
        let free = free(demands[contender.pair[side] as usize], contender.claims[side], open(side, contender.pair));
        (free, free + open(side, contender.pair) * (1.0 - free))
    };
    for _ in 0..ITERATIONS {
        for side in SIDES {
            gather(side, &contenders, &mut demands[side]);
            contenders.iter_mut().for_each(|contender| {
                contender.claims[1 - side] = contender.odds * end(side, contender, &demands[side]).1
            });
        }
    }
    gather(LEFT, &contenders, &mut demands[LEFT]);

    let unclaimed = demands
        .each_ref()
        .map(|demands| demands.iter().map(|demand| (1.0 / (1.0 + demand)) as f32).collect::<Vec<_>>());
    let mut decision = Resolution {
        probabilities: vec![0.0; pairs.len()],
        free: pairs.iter().map(|pair| SIDES.map(|side| unclaimed[side][pair[side] as usize])).collect(),
        unlinked: unclaimed,
        log_odds: Vec::new(),
    };
    for contender in &contenders {
        let ends = SIDES.map(|side| end(side, contender, &demands[side]));
        // The two ends agree once the messages have settled. Until then the lesser keeps ties below one half.
        let odds = (contender.claims[LEFT] * ends[LEFT].1).min(contender.claims[RIGHT] * ends[RIGHT].1);
        decision.probabilities[contender.index as usize] = (odds / (1.0 + odds)) as f32;
        decision.free[contender.index as usize] = ends.map(|(free, _)| free as f32);
    }
    share_with_swaps(&contenders, &mut decision.probabilities, openness.each_ref().map(Vec::len));
    decision
}

/// Two links whose partners could be swapped form a loop, in which propagation turns the least lead into certainty.
/// So a link is held to its odds against all such swaps, and the swapped pairs get the rest.
fn share_with_swaps(contenders: &[Contender], probabilities: &mut [f32], sizes: [usize; 2]) {
    let is_link = |contender: &&Contender| probabilities[contender.index as usize] > 0.5;
    let mut link_of = sizes.map(|size| vec![None::<&Contender>; size]);
    for link in contenders.iter().filter(is_link) {
        SIDES.into_iter().for_each(|side| link_of[side][link.pair[side] as usize] = Some(link));
    }
    let lefts = Rows::group(sizes[LEFT], contenders.iter().map(|own| (own.pair[LEFT], (own.pair[RIGHT], own.odds))));
    let mut swaps = Vec::new();
    for crossed in contenders.iter().filter(|contender| !is_link(contender)) {
        let [Some(own), Some(other)] = SIDES.map(|side| link_of[side][crossed.pair[side] as usize]) else { continue };
        let of_other = &lefts[other.pair[LEFT]];
        if let Ok(at) = of_other.binary_search_by_key(&own.pair[RIGHT], |back| back.0) {
            swaps.push((own.index, crossed.index, crossed.odds * of_other[at].1 / (own.odds * other.odds)));
        }
    }
    for swaps in swaps.chunk_by(|a, b| a.0 == b.0) {
        let total = 1.0 + swaps.iter().map(|swap| swap.2).sum::<f64>();
        let link = probabilities[swaps[0].0 as usize];
        let any_way = (link + swaps.iter().map(|swap| probabilities[swap.1 as usize]).sum::<f32>()).min(1.0);
        probabilities[swaps[0].0 as usize] = link.min(any_way / total as f32);
        for &(_, crossed, odds) in swaps {
            let crossed = &mut probabilities[crossed as usize];
            *crossed = crossed.max(any_way * (odds / total).min(0.5) as f32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_namesakes_a_side_get_the_odds_of_the_two_ways_to_pair_them() {
        let pairs = [[0, 0], [0, 1], [1, 0], [1, 1]];
        let found = propagate(&pairs, &[12.5, 12.0, 12.0, 12.5], &[vec![0.0; 2], vec![0.0; 2]], &Default::default())
            .probabilities;
        let straight = 1.0 / (1.0 + (-1.0_f32).exp());
        let exact = [straight, 1.0 - straight, 1.0 - straight, straight];
        assert!(found.iter().zip(exact).all(|(found, exact)| (found - exact).abs() < 0.01), "{found:?}");
    }

    #[test]
    fn a_slight_lead_stays_slight_where_two_namesakes_may_also_have_no_partner() {
        let (pairs, [straight, crossed]) = ([[0, 0], [0, 1], [1, 0], [1, 1]], [3.0_f32, 2.9]);
        let log_odds = [straight, crossed, crossed, straight];
        let found = propagate(&pairs, &log_odds, &[vec![0.0; 2], vec![0.0; 2]], &Default::default()).probabilities;
        // Each way to pair them weighs its odds, with the other pair linked or not.
        let [straight, crossed] = [straight, crossed].map(|log_odds| log_odds.exp() * (1.0 + log_odds.exp()));
        assert!((found[1] / found[0] - crossed / straight).abs() < 0.01, "{found:?}");
    }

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
                let decision = propagate(&pairs, &log_odds, &open.map(|open| vec![open; 4]), &Default::default());
                for (index, probability) in decision.probabilities.into_iter().enumerate() {
                    let exact = (0..64).filter(|set| set >> index & 1 == 1).map(weight).sum::<f32>()
                        / (0..64).map(weight).sum::<f32>();
                    assert!((probability - exact).abs() < 1e-4, "{probability} {exact}");
                }
            },
        );
    }
}
