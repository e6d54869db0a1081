//! The pairs under comparison, and their outcomes.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::pairing::Attribute;
use crate::matcher::Outcome;
use crate::matcher::levels::NameLevel;
use crate::records::{LEFT, Pair, RIGHT};
use crate::store::Rows;

/// What the texts and names of a pair give its fields. Aligning names is dear, so this is kept while the fields change.
#[derive(Clone, Copy, Default)]
pub(super) struct Texts {
    pub cosine: f32,
    /// `None` unless the names were compared.
    pub level: Option<NameLevel>,
    pub names: Outcome,
    /// The same where no attribute can be compared.
    pub bare_names: Outcome,
    pub by_sound: Outcome,
    pub are_translated: bool,
    pub is_qualifier: bool,
}

/// What the outcomes of some candidates rest on. It tells which of them still hold later.
#[derive(Clone, Default)]
pub(super) struct Basis {
    pub recounts: u32,
    /// The paths that hold names.
    pub names: [Vec<u32>; 2],
    pub attributes: Vec<Attribute>,
}

/// A pair's number is its place in [`Candidates::pairs`].
#[derive(Default)]
pub(crate) struct Candidates {
    /// Sorted.
    pub pairs: Vec<Pair>,
    /// Pair after pair, one for each field.
    outcomes: Vec<Outcome>,
    /// For each pair, how alike all its text is.
    pub similarities: Vec<f32>,
    pub(super) texts: Vec<Texts>,
    pub(super) basis: Basis,
    /// The numbers of each right node's pairs.
    by_right: OnceLock<Rows<u32>>,
}

impl Candidates {
    /// Candidates with no outcomes yet.
    pub(super) fn by_texts(basis: Basis, pairs: Vec<Pair>, texts: Vec<Texts>, similarities: Vec<f32>) -> Self {
        let basis = Basis { attributes: Vec::new(), ..basis };
        Self { pairs, texts, similarities, basis, ..Self::default() }
    }

    pub(super) fn with_outcomes(self, basis: Basis, outcomes: Vec<Outcome>) -> Self {
        Self { outcomes, basis, ..self }
    }

    /// Adds a pair of `other`, which must sort after these.
    pub fn push_from(&mut self, other: &Self, index: usize) {
        if self.pairs.is_empty() {
            self.basis = other.basis.clone();
        }
        self.pairs.push(other.pairs[index]);
        self.texts.push(other.texts[index]);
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

    /// The numbers of a left node's pairs.
    pub(super) fn span(&self, left: u32) -> std::ops::Range<usize> {
        let start = self.pairs.partition_point(|pair| pair[LEFT] < left);
        start..start + self.pairs[start..].iter().take_while(|pair| pair[LEFT] == left).count()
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
