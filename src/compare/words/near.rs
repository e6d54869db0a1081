//! Finds counterparts for the words that two texts do not share as they are: compounds, acronyms and other spellings.

use super::{Aligner, Text, hash_bit};
use crate::compare::spelling::{self, Likeness, Sketch};
use crate::compare::word_classes::Class;
use crate::records::{Lexicon, SIDES};
use crate::signal::Signal;

/// A number this long may be written in groups, as 981-000040 is.
const MIN_GROUPED_DIGITS: usize = 6;
/// An acronym has at most this many letters.
const MAX_ACRONYM: usize = 6;
/// About how many names have a word with a given initial.
const INITIAL_CHANCE: f32 = 0.1;

impl Aligner {
    /// Matches a word of `side` with two or three of the other text that spell it. Gives the chance of those words.
    pub(super) fn match_compounds(&self, lexicon: &Lexicon, texts: &mut [Text<'_>; 2], side: usize) -> f32 {
        let mut chance = 1.0;
        let initials = texts[1 - side].initials;
        let may_be_split = |&(_, word): &(usize, u32)| match self.word(word).class {
            Class::Number => self.word(word).sketch.length() >= MIN_GROUPED_DIGITS,
            class => class == Class::Plain && initials & hash_bit(self.word(word).sketch.initial) != 0,
        };
        for (at, word) in texts[side].left_over().filter(may_be_split) {
            let other = texts[1 - side];
            let spells = |start: usize| {
                let mut rest = lexicon.spellings.get(word);
                for (part_at, part) in other
                    .left_over()
                    .skip_while(|part| part.0 < start)
                    .take(3)
                    .zip(start..)
                    .take_while(|(part, at)| part.0 == *at)
                    .map(|(part, _)| part)
                {
                    // A group of digits has lost its leading zeros.
                    let part = lexicon.spellings.get(part);
                    rest = rest.strip_prefix(part).or_else(|| rest.trim_start_matches('0').strip_prefix(part))?;
                    if rest.is_empty() {
                        return Some((start, part_at + 1 - start));
                    }
                }
                None
            };
            let whole = self.word(word).sketch;
            let mut starts = other.left_over().filter(|&(_, part)| whole.may_start_with(self.word(part).sketch));
            if let Some((start, count)) = starts.find_map(|(start, _)| spells(start)) {
                texts[side].close(at, 1);
                texts[1 - side].close(start, count);
                chance *= self.frequency(word);
            }
        }
        chance
    }

    /// Matches a word of `side` with the run of the other text whose initials it is, with or without those of its
    /// fillers: "GmbH", or "BoE" for Bank of England. Gives the chance of that word.
    pub(super) fn match_acronym(&self, lexicon: &Lexicon, texts: &mut [Text<'_>; 2], side: usize) -> Option<f32> {
        let other = texts[1 - side];
        let run_from = |start: usize, acronym: &str| {
            let mut rest = acronym.as_bytes();
            for (at, &word) in
                other.words.iter().enumerate().skip(start).take_while(|(at, _)| other.open >> at & 1 == 1)
            {
                match rest.strip_prefix(&[self.word(word).sketch.initial]) {
                    Some([]) => return Some(at + 1 - start),
                    Some(after) => rest = after,
                    None if at > start && self.word(word).class == Class::Filler => {}
                    None => return None,
                }
            }
            None
        };
        // Two initials are too easily a coincidence, unless the names share more.
        let fewest_letters = if other.has_a_counterpart() { 2 } else { 3 };
        let (at, word, start, count) = texts[side].only(texts[side].plain).left_over().find_map(|(at, word)| {
            let sketch = self.word(word).sketch;
            if other.initials & hash_bit(sketch.initial) == 0
                || !(fewest_letters..=MAX_ACRONYM).contains(&sketch.length())
            {
                return None;
            }
            let mut starts = other.left_over().filter(|first| self.word(first.1).sketch.initial == sketch.initial);
            starts.find_map(|(start, _)| Some((at, word, start, run_from(start, lexicon.spellings.get(word))?)))
        })?;
        texts[side].close(at, 1);
        texts[1 - side].close(start, count);
        Some(self.frequency(word).max(INITIAL_CHANCE.powi(count as i32)))
    }

    /// Matches the words that are spelt alike. Gives the loosest likeness that it took, and the chance of those words.
    pub(super) fn match_near_words(
        &self,
        lexicon: &Lexicon,
        texts: &mut [Text<'_>; 2],
        is_transliterated: bool,
    ) -> (Likeness, f32) {
        let (mut loosest, mut chance) = (Likeness::Equal, 1.0);
        let [spelt, other_spelt] = texts.map(|text| text.plain | text.letters);
        // Initials come last, so that they take no word that has a better counterpart.
        for takes_initials in [false, true] {
            if takes_initials && !texts[0].has_a_counterpart() {
                break;
            }
            for (at, word) in texts[0].only(spelt).left_over() {
                let among = match (takes_initials, texts[0].letters >> at & 1 == 1) {
                    (false, false) => texts[1].plain,
                    (false, true) => 0,
                    (true, false) => texts[1].letters,
                    (true, true) => other_spelt,
                };
                let closest = self.closest(lexicon, word, texts[1].only(among), is_transliterated);
                let Some((likeness, other_at, other)) = closest else { continue };
                texts[0].close(at, 1);
                texts[1].close(other_at, 1);
                loosest = loosest.max(likeness);
                chance *= if takes_initials { INITIAL_CHANCE } else { self.frequency(word).max(self.frequency(other)) };
            }
        }
        (loosest, chance)
    }

    /// The open word of `text` that is most like a `word`, with its place.
    fn closest(
        &self,
        lexicon: &Lexicon,
        word: u32,
        text: Text<'_>,
        is_transliterated: bool,
    ) -> Option<(Likeness, usize, u32)> {
        let (sketch, variants) = (self.word(word).sketch, self.variants.get(&word).map_or(&[][..], Vec::as_slice));
        let mut closest = None;
        for (at, other) in text.left_over() {
            let likeness = match variants.iter().find(|variant| variant.0 == other) {
                Some(variant) => Some(variant.1),
                None if !is_transliterated && Sketch::are_strangers([sketch, self.word(other).sketch]) => None,
                None => self.likeness(lexicon, [word, other], is_transliterated),
            };
            if let Some(found) = likeness.map(|likeness| (likeness, at, other)) {
                closest = Some(closest.map_or(found, |known| found.min(known)));
            }
        }
        closest
    }

    fn likeness(&self, lexicon: &Lexicon, ids: [u32; 2], is_transliterated: bool) -> Option<Likeness> {
        let sketches = [self.word(ids[0]).sketch, self.word(ids[1]).sketch];
        // Most pairs are ruled out by their sketches, and their letters are never fetched.
        let words = || ids.map(|id| lexicon.spellings.get(id));
        let start_alike = sketches[0].initial == sketches[1].initial;
        if start_alike && self.glossary.stems.are_inflections(words()) {
            return Some(Likeness::Plural);
        }
        let by_form = (start_alike || is_transliterated).then(|| spelling::by_form(words(), is_transliterated));
        let by_edits = || {
            let is_possible = self.signals.uses(Signal::Edits) && Sketch::allow_edits(sketches);
            is_possible.then(|| spelling::by_edits(words()))?
        };
        let by_substring = || {
            let is_possible = self.signals.uses(Signal::Substring) && Sketch::allow_substrings(sketches);
            is_possible.then(|| spelling::by_substring(words()))?
        };
        match by_form.flatten().or_else(by_edits).or_else(by_substring)? {
            // Two words that one graph uses side by side are two words, such as Carol and Carlo.
            Likeness::Typo
                if !is_transliterated
                    && SIDES.into_iter().any(|side| ids.iter().all(|&id| self.doc_freq(id)[side] > 1)) =>
            {
                Some(Likeness::Respelt)
            }
            // No transliteration is the right one, so its spelling says no more than an initial.
            Likeness::Respelt if is_transliterated => Some(Likeness::Abbreviated),
            likeness => Some(likeness),
        }
    }
}
