//! The first sure links: those that stand out more than chance makes any pair do.

use crate::describe::{Pair, SIDES};

/// Links are taken down to where chance explains this share of them.
const MAX_CHANCE: f32 = 0.05;

/// The pairs that are the best of both their ends, with their score times their smaller lead, best first.
fn standing_out(pairs: &[Pair], scores: &[f32], sizes: [usize; 2]) -> Vec<(f32, usize)> {
    let mut tops = sizes.map(|size| vec![[0.0_f32; 2]; size]);
    for (pair, &score) in pairs.iter().zip(scores) {
        for side in SIDES {
            let [best, second] = &mut tops[side][pair[side] as usize];
            (*best, *second) = (best.max(score), second.max(best.min(score)));
        }
    }
    let lead = |index: usize| SIDES.map(|side| scores[index] - tops[side][pairs[index][side] as usize][1]).into_iter().fold(f32::MAX, f32::min);
    let mut ranked: Vec<_> = (0..pairs.len()).filter(|&index| lead(index) > 0.0).map(|index| (scores[index] * lead(index), index)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked
}

/// The numbers of the first links. `scores` are positive, and no link scores below `floor`.
pub(crate) fn first_links(pairs: &[Pair], scores: &[f32], sizes: [usize; 2], floor: f32) -> (Vec<usize>, Vec<(usize, f32)>) {
    let ranked = standing_out(pairs, scores, sizes);
    // With the mutual best pairs gone, what stands out is chance.
    let mut rest = scores.to_vec();
    ranked.iter().for_each(|&(_, index)| rest[index] = 0.0);
    let chance = standing_out(pairs, &rest, sizes);
    let limit = crate::knob("CHANCE", MAX_CHANCE);
    let is_clear = |count: &usize| chance.partition_point(|by_chance| by_chance.0 >= ranked[count - 1].0) as f32 <= limit * *count as f32;
    let count = (1..=ranked.len()).rev().find(is_clear).unwrap_or(0);
    let links: Vec<usize> = ranked[..count].iter().map(|&(_, index)| index).filter(|&index| scores[index] >= floor).collect();
    let by_chance = |rank: usize| chance.partition_point(|by_chance| by_chance.0 >= ranked[rank].0) as f32;
    let window = (ranked.len() / 8).max(5);
    let rest: Vec<(usize, f32)> = (count..ranked.len()).map(|rank| {
        let (from, to) = (rank.saturating_sub(window), (rank + window).min(ranked.len() - 1));
        (ranked[rank].1, (1.0 - crate::knob("LFDR", 1.0) * (by_chance(to) - by_chance(from) + 1.0) / (to - from + 1) as f32).max(crate::knob("DMIN", 0.7)))
    }).collect();
    if crate::knob("TRACE", 0.0) > 0.0 {
        eprintln!("first: mutual {} chance {} clear {count} floor {} {:.2?}", ranked.len(), chance.len(), links.len(), rest.iter().step_by(rest.len() / 8 + 1).map(|r| (r.1, scores[r.0])).collect::<Vec<_>>());
    }
    (links, rest.into_iter().filter(|&(index, _)| scores[index] >= crate::knob("FLOOR2", 3.0)).collect())
}
