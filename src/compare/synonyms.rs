//! Words that a vocabulary itself uses for one another, as in "gastric wall", a synonym of "stomach wall".

use rustc_hash::{FxHashMap, FxHashSet};

use super::siblings::hash_of;
use super::spelling::are_opposites;
use crate::records::{Description, Role, SIDES};

/// Two words are synonyms once they replace each other in the names of this many terms.
const MIN_TERMS: u32 = 2;
/// They must do so this many times as often as they tell two terms apart.
const MIN_RATIO: u32 = 3;
/// Only this many words of a name, and names of a term, are read.
const MAX_WORDS: usize = 8;
const MAX_NAMES: usize = 24;

/// A word of a name. `frame` is a hash of the name's side and other words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    frame: u64,
    term: u32,
    word: u32,
}

fn slots(description: &Description) -> Vec<Slot> {
    let mut slots = Vec::new();
    for at in SIDES {
        let side = &description.sides[at];
        for term in side.candidates().filter(|&node| side.sorts[node as usize].is_term()) {
            for name in side.texts(term).filter(|fact| side.role(fact.path) <= Role::Alias).take(MAX_NAMES) {
                let words = &description.lexicon.words[name.value];
                let all = hash_of(words).wrapping_add(at as u64);
                let slot = |&word: &u32| Slot { frame: all.wrapping_sub(hash_of(&[word])), term, word };
                slots.extend(words.iter().filter(|_| words.len() <= MAX_WORDS).map(slot));
            }
        }
    }
    slots.sort_unstable();
    slots.dedup();
    slots
}

/// Each pair of synonyms, both ways round.
pub(super) fn learn(description: &Description) -> Vec<[u32; 2]> {
    let slots = slots(description);
    let mut replacements: FxHashSet<([u32; 2], u32)> = FxHashSet::default();
    for same in slots.chunk_by(|a, b| (a.frame, a.term) == (b.frame, b.term)) {
        for (at, a) in same.iter().enumerate() {
            replacements.extend(same[at + 1..].iter().map(|b| ([a.word, b.word], a.term)));
        }
    }
    let mut counts: FxHashMap<[u32; 2], u32> = FxHashMap::default();
    replacements.into_iter().for_each(|(words, _)| *counts.entry(words).or_default() += 1);
    counts.retain(|words, count| {
        *count >= MIN_TERMS && !are_opposites(words.map(|word| description.lexicon.spellings.get(word)))
    });

    let mut frames: FxHashMap<u32, FxHashMap<u64, u32>> =
        counts.keys().flatten().map(|&word| (word, FxHashMap::default())).collect();
    for slot in &slots {
        frames.entry(slot.word).and_modify(|terms| _ = terms.insert(slot.frame, slot.term));
    }
    let contrasts = |words: [u32; 2]| {
        let mut terms = words.map(|word| &frames[&word]);
        terms.sort_by_key(|terms| terms.len());
        terms[0].iter().filter(|(frame, term)| terms[1].get(frame).is_some_and(|other| other != *term)).count() as u32
    };
    let synonyms = counts.into_iter().filter(|&(words, count)| count >= MIN_RATIO * contrasts(words));
    synonyms.flat_map(|([a, b], _)| [[a, b], [b, a]]).collect()
}
