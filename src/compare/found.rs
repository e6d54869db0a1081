//! The pairs that the search proposed, with how alike their texts are.

use super::text::TextField;
use crate::records::{Description, LEFT, Pair, RIGHT, SIDES};
use crate::search::Proposed;
use crate::signal::Signals;
use crate::store::Rows;

pub(super) struct Found {
    pub(super) text: TextField,
    /// Sorted. Within one graph, each has its lower node first.
    pub(super) pairs: Vec<Pair>,
    pub(super) cosines: Vec<f32>,
}

impl Found {
    pub(super) fn new(description: &Description, Proposed { pairs, text_spaces }: Proposed, signals: Signals) -> Self {
        let text = TextField::new(description, text_spaces, signals);
        let rights = Rows::group(description.sides[LEFT].len(), pairs.iter().map(|&[left, right]| (left, right)));
        let cosines = Rows::build_with(
            rights.len(),
            || text.scratch(),
            |scratch, left, row| row.extend(text.cosines(scratch, left, &rights[left])),
        );
        Self { text, pairs, cosines: cosines.into_items() }
    }
}

/// The better half of [`mutual_best`].
pub(super) fn standing_out(mutual_best: &[Pair]) -> &[Pair] {
    &mutual_best[..(mutual_best.len() / 2).max(30).min(mutual_best.len())]
}

/// The pairs that are the best of both their ends. Those that lead their rivals by most come first.
pub(super) fn mutual_best(description: &Description, pairs: &[Pair], scores: &[f32]) -> Vec<Pair> {
    let mut tops = description.sides.each_ref().map(|side| vec![[0.0_f32; 2]; side.len()]);
    for (pair, &score) in pairs.iter().zip(scores) {
        for side in SIDES {
            let [best, second] = &mut tops[side][pair[side] as usize];
            (*best, *second) = (best.max(score), second.max(best.min(score)));
        }
    }
    let lead =
        |pair: &Pair, score: f32| score - tops[LEFT][pair[LEFT] as usize][1].max(tops[RIGHT][pair[RIGHT] as usize][1]);
    let mut ranked: Vec<(f32, Pair)> = pairs
        .iter()
        .zip(scores)
        .map(|(pair, &score)| (score * lead(pair, score), *pair))
        .filter(|entry| entry.0 > 0.0)
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|entry| entry.1).collect()
}
