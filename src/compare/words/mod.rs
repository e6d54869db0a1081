//! Aligns two short texts word by word: what they share, and what each has left over.

mod glossary;
mod near;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use strum::EnumCount;

pub(crate) use self::glossary::Glossary;
use self::glossary::Word;
use super::spelling::{self, Likeness};
use super::word_classes::{Class, number};
use crate::matcher::levels::{NameLevel, WordsLevel};
use crate::pair::on_both_sides;
use crate::records::{Copies, Description, Lexicon, SIDES};
use crate::signal::Signals;
use crate::statistics::Counted;
use crate::value::code::is_one_code;
use crate::value::text::is_number;
use crate::value::{Form, Script};

/// Only this many words of a text are aligned, one for each bit of a mask.
const MAX_WORDS: usize = 64;
/// The share of a text's weight from which it is mostly covered, and up to which it is hardly so.
const MOSTLY: f32 = 0.6;
const HARDLY: f32 = 0.15;
/// Texts that share less than this are too unlike for one word to be what tells them apart.
const MIN_CONTRASTED: f32 = 0.35;
/// A person's name has at most this many words.
const MAX_PERSONAL: usize = 4;
/// Words are counted in this many parts of a graph at once. Each part needs a count for every word.
const COUNTED_PARTS: usize = 4;

/// How common a word is.
#[derive(Clone, Copy)]
struct Count {
    /// How many entities of each side have it.
    doc_freq: [u32; 2],
    weight: f32,
}

/// The words of some paths of both graphs, with their frequencies.
pub(crate) struct Aligner {
    pub(super) glossary: Arc<Glossary>,
    /// For each word.
    counts: Vec<Count>,
    entities: f32,
    signals: Signals,
    /// How many entities of each side have any of the paths.
    sizes: [f32; 2],
    /// Words of the left graph, each with those that the job has shown to stand for it in the right one.
    variants: FxHashMap<u32, Vec<(u32, Likeness)>>,
}

/// What the words of two texts are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Words {
    /// Both texts are in one alphabet.
    Spelt,
    /// They are in two scripts, and meet only in Latin letters.
    Transliterated,
    /// Each is an ideograph, which is either the same or another.
    Ideographs,
}

/// One of the two texts.
#[derive(Clone, Copy, Default)]
struct Text<'a> {
    words: &'a [u32],
    /// A bit for each word with no counterpart yet.
    open: u64,
    /// A [`hash_bit`] for each of its words' initials, and for their canonical numbers. They rule most words out at once.
    initials: u64,
    canonicals: u64,
    /// A bit for each word that is plain, and for each that is a single letter.
    plain: u64,
    letters: u64,
}

fn hash_bit(number: impl Into<u32>) -> u64 {
    1 << (number.into() % u64::BITS)
}

impl Text<'_> {
    /// With only those words open that are `among` these.
    fn only(self, among: u64) -> Self {
        Self { open: self.open & among, ..self }
    }

    fn left_over(self) -> impl Iterator<Item = (usize, u32)> + Clone {
        let mut open = self.open;
        std::iter::from_fn(move || {
            let at = open.trailing_zeros() as usize;
            open &= open.wrapping_sub(1);
            Some((at, *self.words.get(at)?))
        })
    }

    fn has_a_counterpart(self) -> bool {
        (self.open.trailing_ones() as usize) < self.words.len()
    }

    /// Whether it could be a person's name, whose first and last words have counterparts.
    fn lacks_only_middle_names(self) -> bool {
        self.words.len() <= MAX_PERSONAL && self.left_over().all(|(at, _)| at > 0 && at + 1 < self.words.len())
    }

    /// The words before and after a place. `None` at an end of the text.
    fn around(self, at: usize) -> [Option<u32>; 2] {
        [at.wrapping_sub(1), at + 1].map(|at| self.words.get(at).copied())
    }

    fn close(&mut self, start: usize, count: usize) {
        self.open &= !(((1 << count) - 1) << start);
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Alignment {
    pub level: NameLevel,
    /// How much of each text's weight the other covers.
    pub cover: [f32; 2],
    /// The chance that a stranger has the shared words too, were words independent.
    pub chance: f32,
    /// The loosest likeness among the words that were matched.
    pub(super) likeness: Likeness,
    /// For each text, a bit for each word with no counterpart.
    pub(super) open: [u64; 2],
    /// Whether the shared words stand in another order.
    pub(super) is_reordered: bool,
}

impl Alignment {
    /// With a `level` that is no better than this.
    fn at_best(self, level: NameLevel) -> Self {
        let likeness = if self.level < level { Likeness::Typo } else { self.likeness };
        Self { level: self.level.max(level), likeness, ..self }
    }

    /// Whether the other text has none of the first `count` words of this `side`, and those are not none.
    pub fn lacks_first(self, side: usize, count: u8) -> bool {
        count > 0 && self.open[side].trailing_ones() >= u32::from(count)
    }

    /// Whether the other text has all of the first `count` words of this `side`, and those are not none.
    pub fn has_first(self, side: usize, count: u8) -> bool {
        count > 0 && self.open[side].trailing_zeros() >= u32::from(count)
    }

    pub fn words_level(self) -> WordsLevel {
        match self.level {
            level if level <= NameLevel::EqualAlias => WordsLevel::Equal,
            NameLevel::Typo | NameLevel::Abbreviated | NameLevel::Respelt => WordsLevel::Near,
            NameLevel::MostlyWithin | NameLevel::PartlyWithin | NameLevel::NumberAdded => WordsLevel::Within,
            NameLevel::Unlike => WordsLevel::Unlike,
            _ if f32::midpoint(self.cover[0], self.cover[1]) >= MOSTLY => WordsLevel::MostlyShared,
            _ => WordsLevel::PartlyShared,
        }
    }
}

/// How many entities of a side have each word on the paths that `reads` accepts, and how many have any such path.
fn count_doc_freqs(
    description: &Description,
    copies: &Copies,
    side: usize,
    reads: impl Fn(u32) -> bool + Sync,
) -> (Vec<u32>, usize) {
    let (lexicon, facts) = (&description.lexicon, &description.sides[side].facts);
    let count_part = |part: usize| {
        let (mut doc_freq, mut entities) = (vec![0_u32; lexicon.spellings.len()], 0);
        let mut last_entity = vec![u32::MAX; doc_freq.len()];
        let [start, end] = [part, part + 1].map(|part| (facts.len() * part / COUNTED_PARTS) as u32);
        for node in (start..end).filter(|&node| copies.is_counted(side, node)) {
            let mut read = facts[node].iter().filter(|fact| reads(fact.path)).peekable();
            entities += usize::from(read.peek().is_some());
            for &word in read.flat_map(|fact| lexicon.words[fact.value].iter().chain(lexicon.exact_words(fact.value))) {
                doc_freq[word as usize] += u32::from(std::mem::replace(&mut last_entity[word as usize], node) != node);
            }
        }
        (doc_freq, entities)
    };
    let add = |(mut doc_freq, entities): (Vec<u32>, usize), more: (Vec<u32>, usize)| {
        doc_freq.iter_mut().zip(more.0).for_each(|(sum, count)| *sum += count);
        (doc_freq, entities + more.1)
    };
    (0..COUNTED_PARTS).into_par_iter().map(count_part).reduce_with(add).unwrap_or_default()
}

impl Aligner {
    /// Counts the words on the paths that `reads` accepts. Equal records count once.
    pub fn new(
        description: &Description,
        glossary: Arc<Glossary>,
        copies: &Copies,
        signals: Signals,
        reads: impl Fn(usize, u32) -> bool + Sync,
    ) -> Self {
        let lexicon = &description.lexicon;
        let [(in_left, left), (in_right, right)] =
            on_both_sides(|side| count_doc_freqs(description, copies, side, |path| reads(side, path)));
        let entities = (description.left_out() + left + right) as f32;
        let count = |(id, mut doc_freq): (usize, [u32; 2])| {
            if doc_freq != [0, 0] && description.whole().is_some() {
                let in_whole = description.frequencies(Counted::Word.key(lexicon.spellings.get(id as u32)));
                doc_freq = SIDES.map(|side| doc_freq[side].max(in_whole[side]));
            }
            let weight = if glossary.words[id].class == Class::Filler {
                0.0
            } else {
                (entities / (doc_freq[0] + doc_freq[1]).max(1) as f32).ln_1p()
            };
            Count { doc_freq, weight }
        };
        Self {
            counts: in_left.into_par_iter().zip(in_right).map(Into::into).enumerate().map(count).collect(),
            glossary,
            entities: entities.max(1.0),
            signals,
            sizes: [left, right + description.left_out()].map(|size| size.max(1) as f32),
            variants: FxHashMap::default(),
        }
    }

    /// Takes each right word for a variant of its left one. The first `likeness` that a pair is given stands.
    pub(super) fn add_variants(&mut self, pairs: impl IntoIterator<Item = [u32; 2]>, likeness: Likeness) {
        pairs.into_iter().for_each(|[left, right]| self.variants.entry(left).or_default().push((right, likeness)));
    }

    /// The words of a text that found no counterpart, fillers aside.
    pub(super) fn left_over<'a>(&'a self, words: &'a [u32], open: u64) -> impl Iterator<Item = u32> + Clone {
        let text = Text { words: &words[..words.len().min(MAX_WORDS)], open, ..Text::default() };
        text.left_over().map(|open| open.1).filter(|&word| self.word(word).class != Class::Filler)
    }

    fn word(&self, id: u32) -> &Word {
        &self.glossary.words[id as usize]
    }

    pub(super) fn weight(&self, word: u32) -> f32 {
        self.counts[word as usize].weight
    }

    pub(super) fn doc_freq(&self, word: u32) -> [u32; 2] {
        self.counts[word as usize].doc_freq
    }

    /// The logarithm of how many entities of the other side would have a word if they had it as often as this `side`,
    /// over how many do.
    pub(super) fn one_sidedness(&self, side: usize, word: u32) -> f32 {
        let [own, other] = [side, 1 - side].map(|at| self.doc_freq(word)[at] as f32);
        ((own * self.sizes[1 - side] / self.sizes[side] + 0.5) / (other + 0.5)).ln()
    }

    /// The share of the other entities that have a word. The two at hand are left out.
    fn frequency(&self, id: u32) -> f32 {
        let [left, right] = self.doc_freq(id);
        (left + right).saturating_sub(2) as f32 / self.entities
    }

    /// `values` are the left one and the right one. Two texts in one script are compared in that script.
    pub fn align(&self, lexicon: &Lexicon, values: [u32; 2]) -> Alignment {
        let [left, right] = values;
        let folded = [&lexicon.words[left], &lexicon.words[right]];
        let exact = [lexicon.exact_words(left), lexicon.exact_words(right)];
        let start_alike = || self.word(folded[0][0]).sketch.initial == self.word(folded[1][0]).sketch.initial;
        let align = |words: [&[u32]; 2]| self.align_words(lexicon, words, Words::Spelt);
        match [lexicon.form(left), lexicon.form(right)] {
            [Form::Text(a), Form::Text(b)] if a != b => self.align_words(lexicon, folded, Words::Transliterated),
            [Form::Text(Script::HAN), Form::Text(_)] => self.align_words(lexicon, exact, Words::Ideographs),
            _ if start_alike() && is_one_code(values.map(|value| lexicon.keys.get(value))) => align([folded[0]; 2]),
            // Not by `==`, which is slow for empty slices on some processors.
            _ if exact[0].iter().eq(exact[1]) => align(folded),
            [Form::Text(script), Form::Text(_)] if script != Script::LATIN => align(folded).at_best(NameLevel::Typo),
            _ => {
                // Müller is Mueller. It is Muller too, but less surely in a graph that has such a spelling as well.
                let with_digraphs = SIDES.map(|side| if exact[side].is_empty() { folded[side] } else { exact[side] });
                let is_spelt_out_there = |side: usize| {
                    exact[side].iter().any(|word| !folded[side].contains(word) && self.doc_freq(*word)[1 - side] > 0)
                };
                let best = if SIDES.into_iter().any(is_spelt_out_there) { NameLevel::Typo } else { NameLevel::Equal };
                std::cmp::min_by_key(align(folded).at_best(best), align(with_digraphs), |alignment| alignment.level)
            }
        }
    }

    /// With all its words open.
    fn text<'a>(&self, words: &'a [u32]) -> Text<'a> {
        let words = &words[..words.len().min(MAX_WORDS)];
        let mut text = Text { words, open: u64::MAX >> (MAX_WORDS - words.len().max(1)), ..Text::default() };
        for (at, word) in words.iter().map(|&id| self.word(id)).enumerate() {
            // An "s" is an initial at the start of a name, and elsewhere what is left of a possessive.
            let is_initial_s = at == 0 && (word.sketch.initial, word.sketch.length()) == (b's', 1);
            text.initials |= hash_bit(word.sketch.initial);
            text.canonicals |= hash_bit(word.canonical);
            text.plain |= u64::from(word.class == Class::Plain) << at;
            text.letters |= u64::from(word.class == Class::Letter || is_initial_s) << at;
        }
        text
    }

    fn align_words(&self, lexicon: &Lexicon, words: [&[u32]; 2], kind: Words) -> Alignment {
        let mut texts = [self.text(words[0]), self.text(words[1])];
        let (mut chance, mut reads_letter_as_number) = (1.0, false);
        // How often the next shared word stands earlier in the other text.
        let (mut steps_back, mut last) = (0, 0);
        for (at, word) in texts[0].left_over() {
            let canonical = self.word(word).canonical;
            if texts[1].canonicals & hash_bit(canonical) != 0
                && let Some((other_at, other)) =
                    texts[1].left_over().find(|other| self.word(other.1).canonical == canonical)
            {
                texts[0].close(at, 1);
                texts[1].close(other_at, 1);
                chance *= self.frequency(word);
                steps_back += usize::from(other_at < std::mem::replace(&mut last, other_at));
                reads_letter_as_number |= self.word(word).class != self.word(other).class;
            }
        }
        let is_transliterated = kind == Words::Transliterated;
        let (likeness, near_chance) = if kind == Words::Ideographs || texts[0].open == 0 || texts[1].open == 0 {
            (Likeness::Equal, 1.0)
        } else {
            SIDES.into_iter().for_each(|side| chance *= self.match_compounds(lexicon, &mut texts, side));
            let (likeness, near_chance) = self.match_near_words(lexicon, &mut texts, is_transliterated);
            match SIDES.into_iter().find_map(|side| self.match_acronym(lexicon, &mut texts, side)) {
                Some(chance) => (likeness.max(Likeness::Abbreviated), near_chance * chance),
                None => (likeness, near_chance),
            }
        };
        // Chromosome X may be chromosome 10 only where no chromosome X is on offer.
        let likeness = if reads_letter_as_number { likeness.max(Likeness::Abbreviated) } else { likeness };
        // A short form says something beside a word that is shared. By itself, Rom is not Romania.
        let is_only_a_start = || match texts.map(|text| text.words) {
            [&[a], &[b]] => spelling::is_start([a, b].map(|word| lexicon.spellings.get(word))),
            _ => false,
        };
        let likeness = if likeness == Likeness::Abbreviated && !is_transliterated && is_only_a_start() {
            Likeness::Respelt
        } else {
            likeness
        };
        let cover = [self.cover(texts[0]), self.cover(texts[1])];
        // The same words in another order are often one name, as they are in "Lovelace Ada". 海南 is not 南海.
        let is_reordered = steps_back > 0 && !is_transliterated;
        let is_turned_round = steps_back == 1 && texts[0].words.len() >= MAX_PERSONAL;
        let level = match self.level(lexicon, texts, cover, likeness) {
            NameLevel::Equal if is_reordered && kind == Words::Ideographs && !is_turned_round => NameLevel::Contrast,
            NameLevel::Equal if is_reordered => NameLevel::EqualAlias,
            level => level,
        };
        Alignment {
            level,
            cover,
            likeness,
            is_reordered,
            open: texts.map(|text| text.open),
            chance: if level == NameLevel::Unlike { 0.0 } else { chance * near_chance },
        }
    }

    /// The share of a text's weight that has a counterpart.
    fn cover(&self, text: Text<'_>) -> f32 {
        let all: f32 = text.words.iter().map(|&word| self.weight(word)).sum();
        let open: f32 = text.left_over().map(|(_, word)| self.weight(word)).sum();
        1.0 - open / all.max(1e-6)
    }

    /// Whether two of the words left over are opposites, or different numbers in one place, as in "part I" and "part II".
    fn have_contrast(&self, lexicon: &Lexicon, texts: [Text<'_>; 2]) -> bool {
        let is_contrast = |places: [usize; 2], words: [u32; 2]| {
            let [a, b] = words.map(|word| lexicon.spellings.get(word));
            if words.iter().all(|&word| self.word(word).class == Class::Plain) {
                return spelling::are_opposites([a, b]);
            }
            let around = SIDES.map(|side| texts[side].around(places[side]));
            // Version 4.1 is a version 4.
            let refines = |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.starts_with('.'));
            around[0] == around[1]
                && around[0][0].is_some()
                && [a, b].iter().all(|word| is_number(word) || number(word).is_some())
                && !(refines(a, b) || refines(b, a))
        };
        texts[0]
            .left_over()
            .any(|(at, a)| texts[1].left_over().any(|(other_at, b)| is_contrast([at, other_at], [a, b])))
    }

    fn level(&self, lexicon: &Lexicon, texts: [Text<'_>; 2], cover: [f32; 2], likeness: Likeness) -> NameLevel {
        if !texts.iter().all(|text| text.has_a_counterpart()) {
            return NameLevel::Unlike;
        }
        let counts = [0, 1].map(|side| {
            let mut counts = [0; Class::COUNT];
            texts[side].left_over().for_each(|(_, word)| counts[self.word(word).class as usize] += 1);
            counts
        });
        let count = |class: Class| [counts[0][class as usize], counts[1][class as usize]];
        let (plain, numbers, negations) = (count(Class::Plain), count(Class::Number), count(Class::Negation));
        // An "s" is no possessive where the other text has a letter in its place, as in (R)- and (S)-limonene.
        let has_s = |side: usize| texts[side].left_over().any(|(_, word)| lexicon.spellings.get(word) == "s");
        let letters = count(Class::Letter);
        let markers =
            SIDES.map(|side| numbers[side] + letters[side] + usize::from(letters[1 - side] > 0 && has_s(side)));
        let left_over = SIDES.map(|side| plain[side] + markers[side] + negations[side]);
        let (least, most) = (cover[0].min(cover[1]), cover[0].max(cover[1]));
        if left_over == [0, 0] {
            return match likeness {
                Likeness::Equal if count(Class::Filler) == [0, 0] => NameLevel::Equal,
                Likeness::Equal | Likeness::Plural | Likeness::Synonym | Likeness::Typo => NameLevel::Typo,
                Likeness::Abbreviated => NameLevel::Abbreviated,
                Likeness::Respelt => NameLevel::Respelt,
            };
        }
        let replaced = || {
            texts.map(|text| {
                text.left_over()
                    .map(|open| open.1)
                    .find(|&word| self.word(word).class == Class::Plain)
                    .unwrap_or_default()
            })
        };
        if most < HARDLY {
            return NameLevel::Unlike;
        }
        let markers_differ = !markers.contains(&0);
        if (markers_differ || negations != [0, 0])
            && plain.iter().all(|&plain| plain <= 1)
            && left_over.iter().sum::<usize>() <= 4
            && plain[0] == plain[1]
        {
            return NameLevel::Conflict;
        }
        if left_over.contains(&0) {
            return match least {
                _ if (numbers != [0, 0] || negations != [0, 0]) && plain.iter().all(|&plain| plain <= 1) => {
                    NameLevel::NumberAdded
                }
                // Whoever cuts a given name to its initial also leaves out the second.
                _ if likeness == Likeness::Abbreviated
                    && left_over.iter().sum::<usize>() == 1
                    && texts.iter().all(|text| text.lacks_only_middle_names()) =>
                {
                    NameLevel::Abbreviated
                }
                MOSTLY.. => NameLevel::MostlyWithin,
                _ => NameLevel::PartlyWithin,
            };
        }
        if plain == [1, 1] && left_over.iter().sum::<usize>() <= 3 {
            let words = replaced();
            let spellings = words.map(|word| lexicon.spellings.get(word));
            let are_short = texts.iter().all(|text| text.words.len() <= MAX_PERSONAL);
            let are_first = are_short && SIDES.into_iter().all(|side| texts[side].words[0] == words[side]);
            return match words.map(|word| self.doc_freq(word)) {
                _ if spelling::are_opposites(spellings) => NameLevel::Conflict,
                _ if are_first && spelling::is_nickname(spellings) => NameLevel::Abbreviated,
                // Each graph has the other's word too, and so would have used it for the same thing. A long title
                // is more often misquoted.
                [[_, in_right], [in_left, _]] if are_short && in_right > 0 && in_left > 0 => NameLevel::Contrast,
                _ => NameLevel::WordReplaced,
            };
        }
        match f32::midpoint(least, most) {
            MIN_CONTRASTED.. if self.have_contrast(lexicon, texts) => NameLevel::Contrast,
            _ if !numbers.contains(&0) || negations != [0, 0] => NameLevel::NumbersDiffer,
            MOSTLY.. => NameLevel::MostlyShared,
            _ => NameLevel::PartlyShared,
        }
    }
}
