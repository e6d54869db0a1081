//! Where a pair stands among the other candidates of each of its ends.

use crate::best::rank_among;
use crate::pair::{LEFT, Pair, RIGHT, SIDES};
use crate::records::Description;

/// For each node, the three highest scores of its pairs.
pub(crate) struct Standings {
    best: [Vec<[f32; 3]>; 2],
    /// Within one graph a pair has no left and right end, and counts for both its nodes on both sides.
    is_one_graph: bool,
}

impl Standings {
    /// A node with fewer than three pairs has the `lowest` score for the others.
    pub fn new(description: &Description, lowest: f32, scored: impl Iterator<Item = (Pair, f32)>) -> Self {
        let mut best = description.sides.each_ref().map(|side| vec![[lowest; 3]; side.len()]);
        let is_one_graph = description.is_one_graph();
        for (pair, score) in scored {
            for side in SIDES {
                rank_among(&mut best[if is_one_graph { LEFT } else { side }][pair[side] as usize], score);
            }
        }
        Self { best, is_one_graph }
    }

    /// The scores of a node's best, second and third pair.
    pub fn of(&self, side: usize, node: u32) -> [f32; 3] {
        self.best[if self.is_one_graph { LEFT } else { side }][node as usize]
    }

    /// How far a pair with this `score` leads the best other pair of each end. It is negative where it trails.
    /// Within one graph the greater lead comes first.
    pub fn leads(&self, pair: Pair, score: f32) -> [f32; 2] {
        let leads = SIDES.map(|side| {
            let [first, second, _] = self.of(side, pair[side]);
            score - if score < first { first } else { second }
        });
        if self.is_one_graph && leads[LEFT] < leads[RIGHT] { [leads[RIGHT], leads[LEFT]] } else { leads }
    }

    /// Whether a pair with this `score` is among the best `count` of its left end, or within one graph of either end.
    pub fn is_among_best(&self, count: usize, pair: Pair, score: f32) -> bool {
        let is_so = |side: usize| score >= self.of(side, pair[side])[count - 1];
        is_so(LEFT) || (self.is_one_graph && is_so(RIGHT))
    }
}
