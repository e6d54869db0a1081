//! The pairs under comparison, and their outcomes.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::scorer::{MEANING, TEXT, neighbours_field};
use super::{Scorer, text};
use crate::matcher::Outcome;
use crate::records::{Description, LEFT, Pair, RIGHT};
use crate::search::Entry;
use crate::store::{Pool, Rows};

/// A pair's number is its place in [`Candidates::pairs`].
#[derive(Default)]
pub(crate) struct Candidates {
    /// Sorted.
    pub pairs: Vec<Pair>,
    /// Pair after pair, one for each field.
    outcomes: Vec<Outcome>,
    /// For each pair, how alike all its text is.
    pub similarities: Vec<f32>,
    /// The numbers of each right node's pairs.
    by_right: OnceLock<Rows<u32>>,
}

/// This many pairs are compared in one task.
const PAIRS_PER_TASK: usize = 2048;

impl Candidates {
    /// Compares the sorted `pairs`. What `earlier` holds is taken over, but for the neighbours. It must be by the same fields.
    pub fn compare(description: &Description, scorer: &Scorer, pairs: Vec<Pair>, earlier: &Self) -> Self {
        let width = scorer.width();
        let (mut outcomes, mut similarities) = (vec![Outcome::MISSING; pairs.len() * width], vec![0.0; pairs.len()]);
        let pool = Pool::new(|| {
            (
                scorer.text.scratch(),
                scorer.neighbours.as_ref().map(|neighbours| neighbours.scratch()).unwrap_or_default(),
            )
        });
        let tasks = (
            pairs.par_chunks(PAIRS_PER_TASK),
            outcomes.par_chunks_mut(PAIRS_PER_TASK * width),
            similarities.par_chunks_mut(PAIRS_PER_TASK),
        );
        tasks.into_par_iter().for_each(|(pairs, outcomes, similarities)| {
            let mut rows = outcomes.chunks_mut(width).zip(similarities);
            pool.with(|scratch| {
                for pairs in pairs.chunk_by(|a, b| a[LEFT] == b[LEFT]) {
                    earlier.compare_one_left(
                        description,
                        scorer,
                        scratch,
                        pairs,
                        rows.by_ref().take(pairs.len()).collect(),
                    );
                }
            });
        });
        Self { pairs, outcomes, similarities, by_right: OnceLock::new() }
    }

    /// Fills the `rows` of pairs with one left node: from these candidates where they have them, and else afresh.
    fn compare_one_left(
        &self,
        description: &Description,
        scorer: &Scorer,
        (text_scratch, neighbour_scratch): &mut (text::Scratch, Vec<Entry>),
        pairs: &[Pair],
        mut rows: Vec<(&mut [Outcome], &mut f32)>,
    ) {
        let (left, known) = (pairs[0][LEFT], self.span(pairs[0][LEFT]));
        let mut new = Vec::new();
        for (pair, (outcomes, similarity)) in pairs.iter().zip(&mut rows) {
            if let Ok(at) = self.pairs[known.clone()].binary_search(pair) {
                outcomes.copy_from_slice(self.outcomes_of(known.start + at));
                **similarity = self.similarities[known.start + at];
            } else {
                new.push((*pair, outcomes, similarity));
            }
        }
        let rights: Vec<u32> = new.iter().map(|entry| entry.0[RIGHT]).collect();
        let cosines = if new.is_empty() { Vec::new() } else { scorer.text.cosines(text_scratch, left, &rights) };
        for ((pair, outcomes, similarity), cosine) in new.into_iter().zip(cosines) {
            **similarity = scorer.compare_own(description, pair, cosine, outcomes);
        }
        if let Some(neighbours) = &scorer.neighbours {
            let rights: Vec<u32> = pairs.iter().map(|pair| pair[RIGHT]).collect();
            for ((outcomes, _), outcome) in
                rows.into_iter().zip(neighbours.compare(&scorer.edges, neighbour_scratch, left, &rights))
            {
                outcomes[neighbours_field(outcomes)] = outcome;
            }
        }
    }

    /// Adds a pair of `other`, which must sort after these.
    pub fn push_from(&mut self, other: &Self, index: usize) {
        self.pairs.push(other.pairs[index]);
        self.outcomes.extend_from_slice(other.outcomes_of(index));
        self.similarities.push(other.similarities[index]);
    }

    /// Candidates that were not compared, such as those of a published method. They must be sorted.
    pub fn uncompared(pairs: Vec<Pair>) -> Self {
        Self { pairs, ..Self::default() }
    }

    /// Lets `change` set each pair's outcomes, given its similarity.
    pub(super) fn revise(&mut self, change: impl Fn(Pair, f32, &mut [Outcome]) + Sync) {
        let width = (self.outcomes.len() / self.pairs.len().max(1)).max(1);
        let rows = (&self.pairs, &self.similarities, self.outcomes.par_chunks_mut(width));
        rows.into_par_iter().for_each(|(&pair, &similarity, outcomes)| change(pair, similarity, outcomes));
    }

    fn span(&self, left: u32) -> std::ops::Range<usize> {
        self.pairs.partition_point(|pair| pair[LEFT] < left)..self.pairs.partition_point(|pair| pair[LEFT] <= left)
    }

    /// The numbers of the pairs that have this node on this side.
    pub fn of_node(&self, side: usize, node: u32) -> Vec<usize> {
        if side == LEFT {
            return self.span(node).collect();
        }
        let by_right = self.by_right.get_or_init(|| {
            let rights = self.pairs.iter().map(|pair| pair[RIGHT]);
            Rows::group(rights.clone().max().map_or(0, |last| last as usize + 1), rights.zip(0..))
        });
        let numbers = if (node as usize) < by_right.len() { &by_right[node] } else { &[] };
        numbers.iter().map(|&number| number as usize).collect()
    }

    pub fn find(&self, pair: Pair) -> Option<usize> {
        self.pairs.binary_search(&pair).ok()
    }

    /// Pair after pair, one for each field.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    pub fn outcomes_of(&self, index: usize) -> &[Outcome] {
        let width = self.outcomes().len() / self.pairs.len();
        &self.outcomes()[index * width..][..width]
    }
}

impl Scorer {
    /// Within one graph, weighs each candidate's text against the other clusters. Its own is no crowd.
    pub fn measure_crowds_between(
        &mut self,
        description: &Description,
        candidates: &mut Candidates,
        cluster_of: &[u32],
    ) {
        self.text.measure_crowds(&candidates.pairs, &candidates.similarities, Some(cluster_of));
        candidates.revise(|pair, similarity, outcomes| {
            for outcome in outcomes[TEXT..MEANING].iter_mut().filter(|outcome| outcome.split().is_some()) {
                *outcome = self.text.outcome(description, pair, similarity, false);
            }
        });
    }
}
