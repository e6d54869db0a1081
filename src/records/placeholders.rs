//! The values that a column uses in place of a missing one.

use rustc_hash::FxHashMap;

use super::lexicon::LexiconBuilder;
use super::paths;
use super::property_names::is_name_part;
use super::route::Route;
use crate::value::Form;
use crate::value::placeholder::CUSTOMARY;

/// About this many uses of a column are counted.
const SAMPLE: usize = 4000;
/// A value that is used this many times as often as any real one is none.
const SPIKE: usize = 10;
/// That shows only in a column with this many different values. A column of few has a most usual one.
const MIN_VARIETY: usize = 20;
/// A column has at most this many such values.
const MAX_SPIKES: usize = 3;
/// One or two works may be called "Unknown".
const MIN_REPEATED_NAMES: usize = 3;

pub(super) struct Placeholders<'a> {
    lexicon: &'a LexiconBuilder,
    /// For each value, whether it is one of [`CUSTOMARY`].
    is_customary: Vec<bool>,
}

impl<'a> Placeholders<'a> {
    pub fn new(lexicon: &'a LexiconBuilder) -> Self {
        let mut is_customary = vec![false; lexicon.len()];
        CUSTOMARY.iter().filter_map(|key| lexicon.get(key)).for_each(|value| is_customary[value as usize] = true);
        Self { lexicon, is_customary }
    }

    /// Those of a column with these `values`, one entry for each use.
    pub fn of_column(&self, values: &[u32], route: &Route) -> Vec<u32> {
        let holds_names = paths::is_called_a_name(route);
        // A film may be called "Unknown", but it is nobody's family name.
        let holds_name_parts = route.terms.iter().any(|term| is_name_part(term));
        let step = values.len() / SAMPLE + 1;
        let sampled = counted(values.iter().copied().step_by(step));
        let is_unique = sampled.len() >= MIN_VARIETY && sampled.len() * 10 >= values.len() / step * 9;
        let usual_uses = sampled.get(sampled.len() / 2).map_or(1, |median| median.0);
        let is_placeholder = |&(uses, value): &(usize, u32)| match self.lexicon.form(value) {
            Form::Text(_) => holds_name_parts || !(holds_names || is_unique) || uses >= MIN_REPEATED_NAMES,
            // Somebody was born on 1 January 1900, but no more were than on other days.
            _ => uses >= 2 * usual_uses && uses * SAMPLE >= values.len(),
        };
        let customary = counted(values.iter().copied().filter(|&value| self.is_customary[value as usize]));
        let mut found = Vec::from_iter(customary.iter().filter(|entry| is_placeholder(entry)).map(|entry| entry.1));
        // "Untitled" and "Sonata" are names, however many works have them.
        if !holds_names && sampled.len() >= MIN_VARIETY {
            let spikes = (1..=MAX_SPIKES).rfind(|&count| sampled[count - 1].0 >= SPIKE * sampled[count].0);
            found.extend(sampled[..spikes.unwrap_or(0)].iter().map(|entry| entry.1));
            // A word that is repeated among dates or numbers, such as "s.d.".
            let words = Vec::from_iter(sampled.iter().filter(|entry| self.lexicon.form(entry.1).is_text()));
            let is_stray = |entry: &&&(usize, u32)| words.len() <= MAX_SPIKES && entry.0 > 1;
            found.extend(words.iter().filter(is_stray).map(|entry| entry.1));
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// Each value after the number of its uses, most used first.
fn counted(values: impl Iterator<Item = u32>) -> Vec<(usize, u32)> {
    let mut uses: FxHashMap<u32, usize> = FxHashMap::default();
    values.for_each(|value| *uses.entry(value).or_default() += 1);
    let mut counted = Vec::from_iter(uses.into_iter().map(|(value, uses)| (uses, value)));
    counted.sort_unstable_by(|a, b| b.cmp(a));
    counted
}
