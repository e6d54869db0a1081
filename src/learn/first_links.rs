//! The first labels: the pairs that are the best of both their ends.
//!
//! Those that stand out more than chance makes any pair do are sure. The others are taken as likely. That is too
//! hopeful where partners are rare, but later rounds give up a wrong link far more readily than they find a missed one.

use rustc_hash::FxHashMap;

use super::Label;
use crate::describe::{Description, Pair, SIDES, Side};

/// Links are sure down to where chance explains this share of them.
const MAX_CHANCE: f32 = 0.05;
const LIKELY: f32 = 0.7;
/// A rival with this share of a link's score, and no link of its own, is left unlabelled.
const CLOSE_RIVAL: f32 = 0.7;
/// The least evidence, in log-odds by the prior weights, for a sure and for a likely link. It keeps unrelated graphs apart.
const MIN_SURE_SCORE: f32 = 4.0;
const MIN_LIKELY_SCORE: f32 = 3.0;

/// Within one graph siblings always look alike, so a first link needs more.
const MIN_DUPLICATE_SCORE: f32 = 11.0;

pub(crate) struct FirstLinks {
    labels: FxHashMap<Pair, f32>,
    /// For each node, its first link and the score of that.
    taken_at: [Vec<Option<(Pair, f32)>>; 2],
}

/// The pairs that are the best of both their ends, with their score times their smaller lead, best first.
fn standing_out(pairs: &[Pair], scores: &[f32], sizes: [usize; 2]) -> Vec<(f32, usize)> {
    let mut tops = sizes.map(|size| vec![[0.0_f32; 2]; size]);
    for (pair, &score) in pairs.iter().zip(scores) {
        for side in SIDES {
            let [best, second] = &mut tops[side][pair[side] as usize];
            (*best, *second) = (best.max(score), second.max(best.min(score)));
        }
    }
    let lead = |index: usize| {
        SIDES
            .map(|side| scores[index] - tops[side][pairs[index][side] as usize][1])
            .into_iter()
            .fold(f32::MAX, f32::min)
    };
    let mut ranked: Vec<_> =
        (0..pairs.len()).filter(|&index| lead(index) > 0.0).map(|index| (scores[index] * lead(index), index)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked
}

impl FirstLinks {
    /// `given` verdicts come first.
    pub fn find(description: &Description, pairs: &[Pair], scores: &[f32], given: &FxHashMap<Pair, bool>) -> Self {
        let sizes = description.sides.each_ref().map(Side::len);
        let floor = if description.is_reflexive { MIN_DUPLICATE_SCORE } else { MIN_LIKELY_SCORE };
        let ranked = standing_out(pairs, scores, sizes);
        // With the mutual best pairs gone, what stands out is chance.
        let mut rest = scores.to_vec();
        ranked.iter().for_each(|&(_, index)| rest[index] = 0.0);
        let chance = standing_out(pairs, &rest, sizes);
        let is_clear = |count: &usize| {
            chance.partition_point(|by_chance| by_chance.0 >= ranked[count - 1].0) as f32 <= MAX_CHANCE * *count as f32
        };
        let clear = (1..=ranked.len()).rev().find(is_clear).unwrap_or(0);

        let mut first = Self { labels: FxHashMap::default(), taken_at: sizes.map(|size| vec![None; size]) };
        given.iter().for_each(|(&pair, &is_link)| first.insert(pair, f32::from(is_link), f32::MAX));
        for (rank, &(_, index)) in ranked.iter().enumerate().filter(|(_, ranked)| scores[ranked.1] >= floor) {
            if !given.contains_key(&pairs[index]) && first.ends(pairs[index]) == [None; 2] {
                first.insert(
                    pairs[index],
                    if rank < clear && scores[index] >= MIN_SURE_SCORE { 1.0 } else { LIKELY },
                    scores[index],
                );
            }
        }
        first
    }

    fn insert(&mut self, pair: Pair, label: f32, score: f32) {
        self.labels.insert(pair, label);
        SIDES
            .into_iter()
            .filter(|_| label > 0.0)
            .for_each(|side| self.taken_at[side][pair[side] as usize] = Some((pair, score)));
    }

    fn ends(&self, pair: Pair) -> [Option<(Pair, f32)>; 2] {
        SIDES.map(|side| self.taken_at[side][pair[side] as usize])
    }

    /// In sorted order.
    pub fn sure(&self) -> Vec<(Pair, f32)> {
        let mut sure: Vec<_> =
            self.labels.iter().map(|(&pair, &label)| (pair, label)).filter(|link| link.1 > LIKELY).collect();
        sure.sort_unstable_by_key(|link| link.0);
        sure
    }

    /// The rivals of the first links are the negatives, but for those that may be further partners.
    pub fn label(&self, description: &Description, pair: Pair, score: f32) -> Label {
        let is_negative = match self.ends(pair) {
            [None, None] => false,
            [Some((link, best)), None] | [None, Some((link, best))] => {
                score < CLOSE_RIVAL * best || description.kinds(link) != description.kinds(pair)
            }
            [Some(_), Some(_)] => true,
        };
        // A ban may be an exception, which only the learnt weights can tell.
        self.labels.get(&pair).map_or((0.0, f32::from(is_negative)), |&label| (label, f32::from(label > 0.0)))
    }
}
