//! The terms of one vocabulary: their parents and children, and which of their names is a wider form of another name.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compare::word_classes::{is_filler, is_negation};
use crate::records::{Lexicon, Role, Side};
use crate::store::Rows;

/// In these languages a phrase starts with its noun.
const NOUN_FIRST: [&str; 6] = ["fr", "es", "it", "pt", "ro", "ca"];
/// A word is generic, as "trait" or "disease" is, once this share of a vocabulary's names have it, and this many.
const GENERIC_SHARE: f32 = 0.02;
const MIN_GENERIC: f32 = 5.0;
/// Beside the weights of the shared words: what a generic word that only the wider name has takes, as a share of its
/// weight, and what having the other's noun adds.
const GENERIC_COST: f32 = 0.5;
const NOUN_BONUS: f32 = 6.0;
/// About this many of a vocabulary's own names are tried, to measure how often a wider name is an ancestor's.
const TRIALS: usize = 500;
/// Only this many names are tried for one word.
const MAX_PER_WORD: usize = 200;

/// A name as the noun that says what the term is, and all its words.
pub(super) struct Phrase {
    pub term: u32,
    noun: u32,
    words: Vec<u32>,
}

/// How a wider name fits a narrower one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fit {
    pub has_noun: bool,
    pub adds_generic_words: bool,
}

/// The term whose name is the nearest wider form of another name.
pub(super) struct Wider {
    pub term: u32,
    pub fit: Fit,
    /// How many words of the narrower name it lacks.
    pub distance: usize,
}

pub(super) struct Hierarchy {
    pub phrases: Vec<Phrase>,
    pub parents: Rows<u32>,
    pub children: Rows<u32>,
    doc_freq: FxHashMap<u32, f32>,
    by_rarest_word: FxHashMap<u32, Vec<usize>>,
}

impl Phrase {
    fn of(term: u32, words: &[u32], language: &str, lexicon: &Lexicon) -> Option<Self> {
        let spelling = |word: &u32| lexicon.spellings.get(*word);
        let before_of = || words.iter().position(|word| spelling(word) == "of").unwrap_or(words.len());
        let end = if NOUN_FIRST.contains(&language) { 1 } else { before_of() };
        let noun = *words.get(end.checked_sub(1)?)?;
        let mut words = Vec::from_iter(words.iter().copied().filter(|word| !is_filler(spelling(word))));
        words.sort_unstable();
        words.dedup();
        // What is "non-vascular" is not vascular.
        (!words.is_empty() && !words.iter().map(spelling).any(is_negation)).then_some(Self { term, noun, words })
    }
}

impl Hierarchy {
    /// Of the live terms that the user chose.
    pub fn of(side: &Side, lexicon: &Lexicon) -> Self {
        let is_term = |node: &u32| side.sorts[*node as usize].is_term() && side.is_selected(*node);
        let names = side.candidates().filter(is_term).flat_map(|node| side.texts(node).map(move |fact| (node, fact)));
        let phrases: Vec<Phrase> = names
            .filter(|(_, fact)| side.role(fact.path) == Role::Name)
            .filter_map(|(node, fact)| Phrase::of(node, &lexicon.words[fact.value], side.language(fact), lexicon))
            .collect();
        let mut doc_freq = FxHashMap::<u32, f32>::default();
        phrases.iter().flat_map(|phrase| &phrase.words).for_each(|&word| *doc_freq.entry(word).or_default() += 1.0);
        let mut by_rarest_word = FxHashMap::<u32, Vec<usize>>::default();
        for (at, phrase) in phrases.iter().enumerate() {
            let rarest = phrase.words.iter().min_by(|a, b| doc_freq[a].total_cmp(&doc_freq[b]));
            rarest.into_iter().for_each(|&word| by_rarest_word.entry(word).or_default().push(at));
        }
        let upward = side.steps_to_parents();
        Self {
            phrases,
            parents: Rows::group(side.len(), upward.iter().copied()),
            children: Rows::group(side.len(), upward.iter().map(|&(below, above)| (above, below))),
            doc_freq,
            by_rarest_word,
        }
    }

    /// Among the terms that `admits` takes, the one whose name says part of what `narrow` says, and nothing else but
    /// generic words: "anthocyanin content" for "leaf blade anthocyanin".
    pub fn wider(&self, narrow: &Phrase, admits: impl Fn(u32) -> bool) -> Option<Wider> {
        let count = self.phrases.len() as f32;
        let weight = |word: &u32| (count / self.doc_freq[word]).ln();
        let is_generic = |word: &u32| self.doc_freq[word] >= MIN_GENERIC.max(GENERIC_SHARE * count);
        let scored = |wide: &Phrase| {
            let (shared, added): (Vec<u32>, Vec<u32>) = wide.words.iter().partition(|word| narrow.words.contains(word));
            let fit = Fit { has_noun: shared.contains(&narrow.noun), adds_generic_words: !added.is_empty() };
            let score = shared.iter().map(weight).sum::<f32>() - GENERIC_COST * added.iter().map(weight).sum::<f32>()
                + if fit.has_noun { NOUN_BONUS } else { 0.0 };
            let distance = narrow.words.len() - shared.len();
            (distance > 0 && added.iter().all(is_generic) && admits(wide.term))
                .then_some((score, Wider { term: wide.term, fit, distance }))
        };
        let places = narrow.words.iter().filter_map(|word| self.by_rarest_word.get(word));
        let places = places.flat_map(|places| places.iter().take(MAX_PER_WORD));
        let found = places.filter_map(|&at| scored(&self.phrases[at]));
        found.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.term.cmp(&a.1.term))).map(|best| best.1)
    }

    pub fn is_ancestor(&self, above: u32, below: u32) -> bool {
        let (mut seen, mut next) = (FxHashSet::default(), vec![below]);
        while let Some(term) = next.pop() {
            next.extend(self.parents[term].iter().filter(|&&parent| seen.insert(parent)));
        }
        seen.contains(&above)
    }

    /// For each way to fit, how often the wider name of one of this vocabulary's own terms is that of an ancestor.
    pub fn trials(&self) -> FxHashMap<Fit, Trials> {
        let mut trials = FxHashMap::<Fit, Trials>::default();
        let placed = Vec::from_iter(self.phrases.iter().filter(|phrase| !self.parents[phrase.term].is_empty()));
        for phrase in placed.iter().step_by(placed.len() / TRIALS + 1) {
            if let Some(wider) = self.wider(phrase, |term| term != phrase.term) {
                trials.entry(wider.fit).or_default().add(self.is_ancestor(wider.term, phrase.term));
            }
        }
        trials
    }
}

/// How often a way to guess was right where the answer is known.
#[derive(Clone, Copy, Default)]
pub(super) struct Trials {
    right: f32,
    all: f32,
}

impl Trials {
    pub fn add(&mut self, is_right: bool) {
        (self.right, self.all) = (self.right + f32::from(is_right), self.all + 1.0);
    }

    /// By Laplace's rule, so it is one half where nothing could be tried.
    pub fn confidence(self) -> f32 {
        (self.right + 1.0) / (self.all + 2.0)
    }
}
