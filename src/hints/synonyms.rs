//! Words and phrases that a user says mean the same, and the other ways to write a text that follow from them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::load::{Syntax, table};
use crate::records::hints::{Hint, statements};
use crate::value::text::normalise;
use crate::{Error, Graph, Input, Result};

/// A first row with one of these cells, or with only tags of languages, is a header.
const HEADERS: [&str; 12] = [
    "name",
    "label",
    "term",
    "word",
    "symbol",
    "synonym",
    "synonyms",
    "abbreviation",
    "source",
    "target",
    "short",
    "long",
];
/// A word of up to this many letters, with a capital among them, is a symbol. "In" is indium, and "in" is not.
const MAX_SYMBOL_LETTERS: usize = 3;
const MAX_VARIANTS: usize = 12;

/// Sets of words or phrases that mean the same.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Synonyms(Vec<Vec<String>>);

impl From<Vec<Vec<String>>> for Synonyms {
    fn from(mut sets: Vec<Vec<String>>) -> Self {
        sets.retain(|set| set.iter().filter(|phrase| !phrase.is_empty()).count() > 1);
        Self(sets)
    }
}

impl Synonyms {
    /// Reads a table, in which each row is one set, or RDF such as SKOS, in which the labels of each concept are.
    ///
    /// # Errors
    /// If it cannot be read, or has no two words that mean the same.
    pub fn read_from(input: &Input) -> Result<Self> {
        let document =
            input.document_as(crate::load::syntax_of(&Input::path_of(input.location())).unwrap_or(Syntax::Table))?;
        let synonyms = if matches!(document.syntax, Syntax::Table | Syntax::Workbook) {
            let mut rows = table::plain_rows(&document)?;
            let is_tag = |cell: &String| cell.len() == 2 && cell.chars().all(|letter| letter.is_ascii_lowercase());
            let is_header = |row: &Vec<String>| {
                row.iter().all(is_tag) || row.iter().any(|cell| HEADERS.contains(&&*cell.to_lowercase()))
            };
            let headers = usize::from(document.is_frame() || rows.first().is_some_and(is_header));
            Self::from(rows.split_off(headers.min(rows.len())))
        } else {
            Self::of_labels(&input.load()?.graph)
        };
        if synonyms.is_empty() {
            let expected = "Give a table with two or more columns, or SKOS concepts with several labels";
            return Err(Error::Input(format!("{}: there are no synonyms in it. {expected}", document.name)));
        }
        Ok(synonyms)
    }

    /// The names and the exact synonyms of each entity of a graph.
    pub(crate) fn of_labels(graph: &Graph) -> Self {
        let mut labels: BTreeMap<u32, Vec<String>> = BTreeMap::new();
        for (entity, label) in statements(graph, Hint::Name).chain(statements(graph, Hint::Alias)) {
            labels.entry(entity).or_default().extend(graph.is_literal(label).then(|| graph.text(label).to_owned()));
        }
        Self::from(Vec::from_iter(labels.into_values()))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the `others`.
    pub fn extend(&mut self, others: Self) {
        self.0.extend(others.0);
    }

    pub(super) fn sets(&self) -> &[Vec<String>] {
        &self.0
    }
}

/// The words of a text as it is written. Signs between words are dropped.
fn words(text: &str) -> Vec<&str> {
    text.split(|own: char| own.is_whitespace() || "_-,;:/()".contains(own)).filter(|word| !word.is_empty()).collect()
}

/// Finds the phrases of some synonyms in texts.
#[derive(Default)]
pub(crate) struct Thesaurus {
    sets: Vec<Vec<String>>,
    /// For each phrase in normal spelling, the number of each set that has it, and its place there.
    places: FxHashMap<String, Vec<[usize; 2]>>,
    /// How many words of a text are searched for at once. With 0, only the whole text is.
    longest: usize,
}

/// Where a text has a phrase: its words, and the places of that phrase among the sets.
type Found<'a> = (std::ops::Range<usize>, Vec<&'a [usize; 2]>);

impl Thesaurus {
    /// Replaces words within a text, as a glossary does.
    pub fn of_phrases(synonyms: &Synonyms) -> Self {
        let longest = synonyms.0.iter().flatten().map(|phrase| words(phrase).len()).max().unwrap_or(0);
        Self { longest, ..Self::of_names(synonyms) }
    }

    /// Replaces only a whole text. That a thing has two names says little of longer names that contain one of them.
    pub fn of_names(synonyms: &Synonyms) -> Self {
        let mut places: FxHashMap<String, Vec<[usize; 2]>> = FxHashMap::default();
        for (number, set) in synonyms.0.iter().enumerate() {
            for (place, phrase) in set.iter().enumerate().filter(|(_, phrase)| !normalise(phrase).is_empty()) {
                places.entry(normalise(phrase)).or_default().push([number, place]);
            }
        }
        Self { sets: synonyms.0.clone(), places, longest: 0 }
    }

    fn places_of(&self, written: &str) -> Vec<&[usize; 2]> {
        let fits = |&&[set, place]: &&[usize; 2]| {
            let phrase = self.sets[set][place].trim_end_matches('.');
            let is_symbol = phrase.chars().count() <= MAX_SYMBOL_LETTERS && phrase.contains(char::is_uppercase);
            !is_symbol || phrase == written.trim_end_matches('.')
        };
        self.places.get(&normalise(written)).into_iter().flatten().filter(fits).collect()
    }

    /// From left to right, and the longest first.
    fn phrases_in(&self, words: &[&str]) -> Vec<Found<'_>> {
        let (mut found, mut start) = (Vec::new(), 0);
        while start < words.len() {
            let ends =
                (start + 1..=words.len()).rev().filter(|end| end - start <= self.longest || end - start == words.len());
            let phrase = ends
                .map(|end| (start..end, self.places_of(&words[start..end].join(" "))))
                .find(|phrase| !phrase.1.is_empty());
            start = phrase.as_ref().map_or(start + 1, |phrase| phrase.0.end);
            found.extend(phrase);
        }
        found
    }

    /// Other ways to write a text: with all its phrases in the words of another column, and with any one replaced.
    pub fn variants(&self, text: &str) -> Vec<String> {
        let words = words(text);
        let phrases = self.phrases_in(&words);
        // `replacement` gives the set and the place of what a phrase becomes.
        let rewritten = |replacement: &dyn Fn(&Found<'_>) -> Option<[usize; 2]>| {
            let mut parts = words.clone();
            for phrase in phrases.iter().rev() {
                if let Some(new) =
                    replacement(phrase).and_then(|[set, place]| self.sets[set].get(place)).filter(|new| !new.is_empty())
                {
                    parts.splice(phrase.0.clone(), [new.as_str()]);
                }
            }
            parts.join(" ")
        };
        let columns = phrases.iter().map(|phrase| self.sets[phrase.1[0][0]].len()).max().unwrap_or(0);
        let mut variants =
            Vec::from_iter((0..columns).map(|column| rewritten(&|phrase| Some([phrase.1[0][0], column]))));
        for (range, places) in &phrases {
            let others = places
                .iter()
                .flat_map(|&&[set, _]| (0..self.sets[set].len()).map(move |place| [set, place]))
                .take(MAX_VARIANTS);
            variants.extend(others.map(|other| rewritten(&|phrase| (phrase.0 == *range).then_some(other))));
        }
        let mut seen = std::collections::BTreeSet::from([normalise(text)]);
        variants.retain(|variant| seen.insert(normalise(variant)));
        variants.truncate(MAX_VARIANTS);
        variants
    }
}
