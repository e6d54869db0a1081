//! The pairs that the search proposed, with how alike their texts are.

use super::text::{RANKED, TextField};
use crate::best::highest;
use crate::records::{Description, LEFT, Pair, RIGHT, SIDES, on_both_sides};
use crate::search::Proposed;
use crate::signal::Signals;
use crate::store::Rows;

/// Up to this many pairs are all compared. A smaller job needs even its poor pairs, to learn what rivals are like.
const MAX_UNSCREENED: usize = 500_000;

pub(super) struct Found {
    pub(super) text: TextField,
    /// Sorted. Within one graph, each has its lower node first.
    pub(super) pairs: Vec<Pair>,
    pub(super) cosines: Vec<f32>,
}

impl Found {
    pub(super) fn new(
        description: &Description,
        Proposed { pairs, by_keys, text_spaces }: Proposed,
        signals: Signals,
    ) -> Self {
        let text = TextField::new(description, text_spaces, signals);
        let rights = Rows::group(description.sides[LEFT].len(), pairs.iter().map(|&[left, right]| (left, right)));
        let cosines = Rows::build_with(
            rights.len(),
            || text.scratch(),
            |scratch, left, row| row.extend(text.cosines(scratch, left, &rights[left])),
        );
        let mut found = Self { text, pairs, cosines: cosines.into_items() };
        if found.pairs.len() > MAX_UNSCREENED && !description.is_one_graph() {
            found.screen(description, &by_keys);
        }
        found
    }

    /// Drops the pairs that neither end has among its most alike, unless a search `by_keys` found them.
    fn screen(&mut self, description: &Description, by_keys: &[Pair]) {
        let scored = || self.pairs.iter().copied().zip(self.cosines.iter().copied());
        let best = on_both_sides(|side| highest::<RANKED>(description.sides[side].len(), side, scored()));
        let mut by_keys = by_keys.iter().peekable();
        let is_kept = |(pair, cosine): &(Pair, f32)| {
            by_keys.next_if_eq(&pair).is_some()
                || SIDES.into_iter().any(|side| *cosine >= best[side][pair[side] as usize][RANKED - 1])
        };
        (self.pairs, self.cosines) = scored().filter(is_kept).unzip();
    }
}

/// The better half of [`mutual_best`].
pub(super) fn standing_out(mutual_best: &[Pair]) -> &[Pair] {
    &mutual_best[..(mutual_best.len() / 2).max(30).min(mutual_best.len())]
}

/// The pairs that are the best of both their ends. Those that lead their rivals by most come first.
pub(super) fn mutual_best(description: &Description, pairs: &[Pair], scores: &[f32]) -> Vec<Pair> {
    let scored = || pairs.iter().copied().zip(scores.iter().copied());
    let tops = SIDES.map(|side| highest::<2>(description.sides[side].len(), side, scored()));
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
