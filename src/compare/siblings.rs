//! The words that tell apart entities of one graph whose names are otherwise equal, as "bis" does two addresses.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Beyond this many names in a graph, only a share of their frames is read.
const MAX_NAMES: usize = 20_000;
/// Longer names have no siblings.
const MAX_WORDS: usize = 16;
/// A sibling adds up to this many words in a row.
const MAX_ADDED: usize = 3;
/// Where more words fill one frame, they are just names, as the given names of all the Smiths are.
const MAX_CONTRASTED: usize = 6;

/// In how many names of the two graphs a word is all that tells the entity from a sibling.
#[derive(Clone, Copy, Default)]
pub(crate) struct Telling {
    /// The sibling lacks it.
    pub added: f32,
    /// The sibling has another word in its place.
    pub swapped: f32,
}

#[derive(Default)]
pub(crate) struct Siblings {
    of_word: FxHashMap<u32, Telling>,
    /// How often two words stand in each other's place. The lower comes first.
    contrasts: FxHashMap<[u32; 2], f32>,
}

/// A hash of some words, whatever their order. That of a name less some of its words is called a frame.
pub(super) fn hash_of(words: &[u32]) -> u64 {
    words.iter().fold(0, |sum, word| sum.wrapping_add(xxhash_rust::xxh3::xxh3_64(&word.to_le_bytes())))
}

impl Siblings {
    /// `names` are the words of one name for each entity of each graph.
    pub fn among(names: [Vec<&[u32]>; 2]) -> Self {
        let mut siblings = Self::default();
        names.iter().for_each(|names| siblings.add_graph(names));
        siblings
    }

    fn add_graph(&mut self, names: &[&[u32]]) {
        // Two siblings have one frame, so a sample of the frames has both or neither.
        let stride = names.len().div_ceil(MAX_NAMES).max(1) as u64;
        let is_read = |frame: &u64| frame.is_multiple_of(stride);
        let whole = FxHashSet::from_iter(names.iter().map(|name| hash_of(name)).filter(is_read));
        let (mut added, mut slots) = (FxHashSet::default(), Vec::new());
        for name in names.iter().filter(|name| (2..=MAX_WORDS).contains(&name.len())) {
            let all = hash_of(name);
            for start in 0..name.len() {
                let mut frame = all;
                for end in start..name.len().min(start + MAX_ADDED.min(name.len() - 1)) {
                    frame = frame.wrapping_sub(hash_of(&name[end..=end]));
                    if is_read(&frame) {
                        slots.extend((end == start).then_some((frame, name[start])));
                        added.extend(
                            name[start..=end].iter().filter(|_| whole.contains(&frame)).map(|&word| (all, word)),
                        );
                    }
                }
            }
        }
        added.into_iter().for_each(|(_, word)| self.of_word.entry(word).or_default().added += stride as f32);
        slots.par_sort_unstable();
        slots.dedup();
        for fillers in slots.chunk_by(|a, b| a.0 == b.0).filter(|fillers| fillers.len() > 1) {
            for (at, &(_, word)) in fillers.iter().enumerate() {
                self.of_word.entry(word).or_default().swapped += stride as f32;
                for &(_, other) in fillers[at + 1..].iter().take_while(|_| fillers.len() <= MAX_CONTRASTED) {
                    *self.contrasts.entry([word, other]).or_default() += stride as f32;
                }
            }
        }
    }

    pub fn of_word(&self, word: u32) -> Telling {
        self.of_word.get(&word).copied().unwrap_or_default()
    }

    /// How many pairs of siblings differ in just these two words.
    pub fn contrasts(&self, [a, b]: [u32; 2]) -> f32 {
        self.contrasts.get(&[a.min(b), a.max(b)]).copied().unwrap_or(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_counted_where_they_alone_tell_two_names_of_one_graph_apart() {
        let [five, rue, bis, ter, six] = [0, 1, 2, 3, 4];
        let left: [&[u32]; 3] = [&[five, rue], &[five, bis, rue], &[five, ter, rue]];
        let siblings = Siblings::among([left.into(), vec![&[six, rue][..]]]);
        assert_eq!((siblings.of_word(bis).added, siblings.of_word(bis).swapped), (1.0, 1.0));
        assert_eq!((siblings.contrasts([ter, bis]), siblings.contrasts([five, six])), (1.0, 0.0));
    }
}
