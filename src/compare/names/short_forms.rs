//! Learns from likely partners which words one graph writes in place of the other's, as "Av." for "Avenue".

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Names, SAMPLE};
use crate::compare::spelling::{self, Likeness};
use crate::records::{Description, Pair, SIDES};
use crate::value::text::is_number;

/// Two words are one word's forms once so many likely partners differ in just those.
const MIN_SWAPS: usize = 3;
/// A word is one graph's habit from this [`Names::one_sidedness`] up. That is five times as often.
const ONE_SIDED: f32 = 1.6;

impl Names {
    /// The pairs of words that these likely partners show to be one word's two forms, as "AG" and "Aktiengesellschaft".
    ///
    /// One of them must be the habit of one graph. Two words that both graphs use, such as "noir" and "blanc", differ.
    /// Neither may be a word that tells siblings apart.
    pub fn short_forms(&self, description: &Description, partners: &[Pair]) -> FxHashSet<[u32; 2]> {
        let swap = |&pair: &Pair| match self.left_over(description, &self.compare(description, pair)?) {
            [left, right] if left.len() == 1 && right.len() == 1 => Some([left[0], right[0]]),
            _ => None,
        };
        let sample = partners.par_iter().step_by(partners.len() / SAMPLE + 1);
        let mut swaps: Vec<[u32; 2]> = sample.filter_map(swap).collect();
        swaps.sort_unstable();
        let is_one_word = |run: &&[[u32; 2]]| {
            let spellings = run[0].map(|word| description.lexicon.spellings.get(word));
            let telling = self.siblings.contrasts(run[0])
                + run[0].iter().map(|&word| self.siblings.of_word(word).added).sum::<f32>();
            run.len() >= if spelling::is_within(spellings) { MIN_SWAPS - 1 } else { MIN_SWAPS }
                && !spellings.into_iter().all(is_number)
                && SIDES.into_iter().any(|side| self.one_sidedness(side, run[0][side]) >= ONE_SIDED)
                && telling * MIN_SWAPS as f32 <= run.len() as f32
        };
        swaps.chunk_by(|a, b| a == b).filter(is_one_word).map(|run| run[0]).collect()
    }

    /// Takes each left word for a form of its right one.
    pub fn take_short_forms(&mut self, words: FxHashSet<[u32; 2]>) {
        self.aligner.add_variants(words.iter().copied(), Likeness::Abbreviated);
        self.short_forms = words;
    }

    pub fn into_short_forms(self) -> FxHashSet<[u32; 2]> {
        self.short_forms
    }
}
