//! The pairs under comparison, and their outcomes.

use rayon::prelude::*;

use super::{Scorer, neighbours_field};
use crate::index::{Description, LEFT, Pair};
use crate::matcher::Outcome;
use crate::store::Rows;

/// A pair's number is its place in [`Candidates::pairs`].
#[derive(Default)]
pub(crate) struct Candidates {
    /// Sorted.
    pub pairs: Vec<Pair>,
    /// For each left node, its pairs' outcomes, pair after pair.
    outcomes: Rows<Outcome>,
}

impl Candidates {
    /// Compares the `pairs`. What `earlier` holds is taken over, but for the neighbours. It must be by the same fields.
    pub fn compare(description: &Description, scorer: &Scorer, mut pairs: Vec<Pair>, earlier: &Self) -> Self {
        pairs.par_sort_unstable();
        pairs.dedup();
        let rights = Rows::group(description.sides[LEFT].len(), pairs.iter().map(|&[left, right]| (left, right)));
        let width = scorer.width();
        let scratch = || {
            (
                scorer.text.scratch(),
                scorer.neighbours.as_ref().map(|neighbours| neighbours.scratch()).unwrap_or_default(),
            )
        };
        let outcomes = Rows::build_with(rights.len(), scratch, |(text_scratch, neighbour_scratch), left, row| {
            let rights = &rights[left];
            if rights.is_empty() {
                return;
            }
            row.resize(rights.len() * width, Outcome::MISSING);
            let known = earlier.span(left);
            let mut new = Vec::new();
            for (outcomes, &right) in row.chunks_mut(width).zip(rights) {
                match earlier.pairs[known.clone()].binary_search(&[left, right]) {
                    Ok(at) => outcomes.copy_from_slice(&earlier.outcomes[left][at * width..][..width]),
                    Err(_) => new.push((outcomes, right)),
                }
            }
            let cosines = scorer.text.cosines(text_scratch, left, &new.iter().map(|entry| entry.1).collect::<Vec<_>>());
            for ((outcomes, right), cosine) in new.into_iter().zip(cosines) {
                scorer.compare_own(description, [left, right], cosine, outcomes);
            }
            if let Some(neighbours) = &scorer.neighbours {
                let compared = neighbours.compare(&scorer.edges, neighbour_scratch, left, rights);
                row.chunks_mut(width)
                    .zip(compared)
                    .for_each(|(outcomes, outcome)| outcomes[neighbours_field(outcomes)] = outcome);
            }
        });
        Self { pairs, outcomes }
    }

    /// Candidates that were not compared, such as those of a published method. They must be sorted.
    pub fn uncompared(pairs: Vec<Pair>) -> Self {
        Self { pairs, outcomes: Rows::default() }
    }

    fn span(&self, left: u32) -> std::ops::Range<usize> {
        self.pairs.partition_point(|pair| pair[LEFT] < left)..self.pairs.partition_point(|pair| pair[LEFT] <= left)
    }

    pub fn find(&self, pair: Pair) -> Option<usize> {
        self.pairs.binary_search(&pair).ok()
    }

    /// Pair after pair, one for each field.
    pub fn outcomes(&self) -> &[Outcome] {
        self.outcomes.items()
    }

    pub fn outcomes_of(&self, index: usize) -> &[Outcome] {
        let width = self.outcomes().len() / self.pairs.len();
        &self.outcomes()[index * width..][..width]
    }
}
