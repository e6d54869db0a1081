//! For a term with no equal, the nearest term of the target that is broader or narrower.

use rustc_hash::FxHashMap;

use super::Linking;
use crate::records::hints::{Hint, statements};
use crate::records::{Lexicon, Role, Side};
use crate::store::Rows;
use crate::{Link, LinkSet, Origin};

/// A longer name has too many parts to try.
const MAX_WORDS: usize = 8;
/// The hierarchy is followed for this many steps.
const MAX_STEPS: usize = 3;
/// These only rank the guesses. What the hierarchy gives is as sure as the link that it rests on.
const BY_NAME: f32 = 0.5;
const BY_SIBLING: f32 = 0.2;
/// In these languages a phrase starts with its noun.
const NOUN_FIRST: [&str; 6] = ["fr", "es", "it", "pt", "ro", "ca"];

/// A name as the noun that says what the term is, and its other words in sorted order.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Phrase {
    head: u32,
    modifiers: Vec<u32>,
}

impl Phrase {
    fn of(words: &[u32], language: &str, lexicon: &Lexicon) -> Option<Self> {
        let is_of = |word: &u32| lexicon.spellings.get(*word) == "of";
        let end = if NOUN_FIRST.contains(&language) { 1 } else { words.iter().position(is_of).unwrap_or(words.len()) };
        let head = *words.get(end.checked_sub(1)?).filter(|_| words.len() <= MAX_WORDS)?;
        let mut modifiers: Vec<u32> = words.iter().copied().filter(|word| *word != head && !is_of(word)).collect();
        modifiers.sort_unstable();
        // What is "non-vascular" is not vascular.
        let is_negated =
            modifiers.iter().any(|&word| crate::compare::word_classes::is_negation(lexicon.spellings.get(word)));
        (!is_negated).then_some(Self { head, modifiers })
    }

    /// The phrase with some of its modifiers left out.
    fn wider(&self) -> impl Iterator<Item = Self> {
        (0..(1_u32 << self.modifiers.len()) - 1).map(|kept| Self {
            head: self.head,
            modifiers: (0..)
                .zip(&self.modifiers)
                .filter(|(at, _)| kept >> at & 1 == 1)
                .map(|(_, &word)| word)
                .collect(),
        })
    }
}

/// The live terms of one graph.
struct Vocabulary {
    phrases: Vec<(u32, Phrase)>,
    parents: Rows<u32>,
    children: Rows<u32>,
}

impl Vocabulary {
    fn of(side: &Side, lexicon: &Lexicon) -> Self {
        let is_term = |node: &u32| side.sorts[*node as usize].is_term() && side.is_selected(*node);
        let names = side.candidates().filter(is_term).flat_map(|node| side.texts(node).map(move |fact| (node, fact)));
        let phrases = names.filter(|(_, fact)| side.role(fact.path) == Role::Name).filter_map(|(node, fact)| {
            Some((node, Phrase::of(&lexicon.words[fact.value], side.language(fact), lexicon)?))
        });
        let steps = |hint: Hint| {
            statements(&side.graph, hint).filter_map(|(subject, object)| side.node(subject).zip(side.node(object)))
        };
        let upward: Vec<(u32, u32)> =
            steps(Hint::Broader).chain(steps(Hint::Narrower).map(|(above, below)| (below, above))).collect();
        Self {
            phrases: phrases.collect(),
            parents: Rows::group(side.len(), upward.iter().copied()),
            children: Rows::group(side.len(), upward.iter().map(|&(below, above)| (above, below))),
        }
    }
}

/// A term of the target, for one of the source. The nearest sorts first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Near {
    is_guess: bool,
    is_narrower: bool,
    /// In steps of the hierarchy, or in words.
    distance: usize,
    doubt: f32,
    target: u32,
}

impl Linking {
    /// Each source's best candidate, by its own evidence.
    fn best_targets(&self) -> impl Iterator<Item = (u32, u32)> {
        let mut best: FxHashMap<u32, (f32, u32)> = FxHashMap::default();
        for (&pair, &log_odds) in self.ranking.candidates.pairs.iter().zip(&self.ranking.resolution.log_odds) {
            let [source, target] = self.orientation.turn(pair);
            let known = best.entry(source).or_insert((log_odds, target));
            *known = if log_odds > known.0 { (log_odds, target) } else { *known };
        }
        best.into_iter().map(|(source, (_, target))| (source, target))
    }

    /// Like [`Linking::link_set`]. Each term of the source with no link also gets the nearest that is broader, or else
    /// narrower: the partner of a term above or below it, a term whose name has fewer or more modifiers, or at last
    /// the parent of its best look-alike.
    pub fn link_set_with_broader(&self) -> LinkSet {
        let (sides, lexicon) = (self.sides(), &self.job.description.lexicon);
        let [source, target] = sides.map(|side| Vocabulary::of(side, lexicon));
        let pairs = self.pairs().into_iter().map(|(pair, confidence)| (self.orientation.turn(pair), confidence));
        let partners: FxHashMap<u32, (u32, f32)> =
            pairs.map(|([own, other], confidence)| (own, (other, confidence))).collect();
        let mut nearest: FxHashMap<u32, Near> = FxHashMap::default();
        let mut offer = |node: u32, near: Near| {
            let pair = self.orientation.turn([node, near.target]);
            if !partners.contains_key(&node) && self.is_wanted(pair) && self.job.scope.admits(self.job.originals(pair))
            {
                nearest.entry(node).and_modify(|best| *best = if near < *best { near } else { *best }).or_insert(near);
            }
        };
        for (is_narrower, long, short) in [(false, &source, &target), (true, &target, &source)] {
            let by_phrase: FxHashMap<&Phrase, u32> =
                short.phrases.iter().rev().map(|(node, phrase)| (phrase, *node)).collect();
            for (node, phrase) in &long.phrases {
                for (wider, other) in phrase.wider().filter_map(|wider| by_phrase.get_key_value(&wider)) {
                    let [own, target] = if is_narrower { [*other, *node] } else { [*node, *other] };
                    offer(
                        own,
                        Near {
                            is_guess: false,
                            is_narrower,
                            distance: phrase.modifiers.len() - wider.modifiers.len(),
                            doubt: 1.0 - BY_NAME,
                            target,
                        },
                    );
                }
            }
        }
        for (&linked, &(target, confidence)) in &partners {
            for (is_narrower, steps) in [(false, &source.children), (true, &source.parents)] {
                let mut level = vec![linked];
                for distance in 1..=MAX_STEPS {
                    level = level
                        .iter()
                        .flat_map(|&node| &steps[node])
                        .copied()
                        .filter(|node| !partners.contains_key(node))
                        .collect();
                    level.sort_unstable();
                    level.dedup();
                    level.iter().for_each(|&node| {
                        offer(node, Near { is_guess: false, is_narrower, distance, doubt: 1.0 - confidence, target })
                    });
                }
            }
        }
        for (node, look_alike) in self.best_targets() {
            let words = |side: usize, node: u32| {
                sides[side].label_fact(node).map_or(&[][..], |fact| &lexicon.words[fact.value])
            };
            let shared = |other: u32| words(1, other).iter().filter(|word| words(0, node).contains(word)).count();
            let parent = target.parents[look_alike].iter().copied().max_by_key(|&parent| (shared(parent), parent));
            if let Some(target) = parent.filter(|_| shared(look_alike) > 0 && sides[0].sorts[node as usize].is_term()) {
                offer(node, Near { is_guess: true, is_narrower: false, distance: 1, doubt: 1.0 - BY_SIBLING, target });
            }
        }
        let mut set = self.link_set();
        for (node, near) in nearest {
            let (source, target) = (sides[0].iri(node).to_owned(), sides[1].iri(near.target).to_owned());
            let link = Link { source, target, confidence: f64::from(1.0 - near.doubt), origin: Origin::Matcher };
            if near.is_narrower { &mut set.narrower } else { &mut set.broader }.push(link);
        }
        set.tidy();
        set
    }
}
