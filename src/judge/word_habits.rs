//! Which words partners leave out, and which they keep. "Trait" is often left out of a name, and "Live" never.

use rustc_hash::FxHashMap;

use super::case::{Case, Entry};
use crate::pair::SIDES;

/// How many likely partners have a word in both names, and how many in only one.
#[derive(Clone, Copy, Default)]
pub(super) struct Habit {
    pub kept: f32,
    pub dropped: f32,
    /// How many pairs of siblings have it in only one name.
    pub parting: f32,
}

pub(super) struct WordHabits {
    of_word: FxHashMap<u32, Habit>,
    /// How many likely partners there are, and how many have their words in another order.
    pub partners: f32,
    pub reordered: f32,
    /// How many have a first word with no counterpart in either name, and how many a last.
    pub differing_at: [f32; 2],
}

impl WordHabits {
    pub fn new(case: &Case<'_>, shortlist: &[Entry]) -> Self {
        let mut habits = Self { of_word: FxHashMap::default(), partners: 0.0, reordered: 0.0, differing_at: [0.0; 2] };
        for entry in shortlist {
            let (weight, as_siblings) = (entry.weight_as_partners(), entry.weight_as_siblings(case));
            for names in entry.names.iter().filter(|_| as_siblings > 0.5) {
                let words = SIDES.into_iter().flat_map(|side| names.words(case.description, side));
                words
                    .filter(|word| word.1)
                    .for_each(|(word, _)| habits.of_word.entry(word).or_default().parting += 1.0);
            }
            let Some(names) = entry.names.as_ref().filter(|_| weight > 0.1) else { continue };
            habits.partners += weight;
            habits.reordered += weight * f32::from(names.is_reordered);
            for (sum, differs) in habits.differing_at.iter_mut().zip(names.differ_at_ends(case.description)) {
                *sum += weight * f32::from(differs);
            }
            for (word, is_left_over) in SIDES.into_iter().flat_map(|side| names.words(case.description, side)) {
                let habit = habits.of_word.entry(word).or_default();
                // A word that is kept is met in both names.
                if is_left_over { habit.dropped += weight } else { habit.kept += weight / 2.0 }
            }
        }
        habits
    }

    /// The habit of a word that is left over in this `entry`, among the other pairs.
    pub fn elsewhere(&self, word: u32, entry: &Entry) -> Habit {
        let (habit, own) = (self.of_word.get(&word).copied().unwrap_or_default(), entry.weight_as_partners());
        Habit { dropped: (habit.dropped - if own > 0.1 { own } else { 0.0 }).max(0.0), ..habit }
    }
}
