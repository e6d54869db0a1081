//! What every published method is given, and what it gives back.

use crate::Progress;
use crate::records::{Description, Pair, SIDES};
use crate::search::Scope;
use crate::vectors::Embedder;

/// A candidate pair.
pub(crate) struct Ranked {
    pub pair: Pair,
    pub score: f32,
    /// Above one half for a link. It is no probability.
    pub confidence: f32,
}

/// What an aligner works on.
#[cfg_attr(not(feature = "training"), allow(dead_code))]
pub(crate) struct Problem<'a> {
    pub description: &'a Description,
    pub scope: &'a Scope,
    pub seeds: Vec<Pair>,
    pub embedder: Option<&'a dyn Embedder>,
    pub is_trained: bool,
    pub progress: &'a dyn Progress,
}

/// Makes a link of each pair that is the sole best of both its ends. The papers stop at the ranking.
pub(super) fn mutual_best(description: &Description, scored: &[(Pair, f32)]) -> Vec<Ranked> {
    let mut best = description.sides.each_ref().map(|side| vec![(f32::MIN, 0); side.len()]);
    for &(pair, score) in scored {
        for side in SIDES {
            let (top, ties) = &mut best[side][pair[side] as usize];
            (*top, *ties) = (top.max(score), usize::from(score >= *top) + if score > *top { 0 } else { *ties });
        }
    }
    let rank = |&(pair, score): &(Pair, f32)| {
        let is_link = SIDES.into_iter().all(|side| best[side][pair[side] as usize] == (score, 1));
        Ranked { pair, score, confidence: if is_link { 0.75 + 0.24 * score.tanh() } else { 0.0 } }
    };
    scored.iter().map(rank).collect()
}
