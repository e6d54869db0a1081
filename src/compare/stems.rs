//! Whether two words are a singular and its plural, by Snowball's stemmers for the languages of the graphs' names.

use rust_stemmers::{Algorithm, Stemmer};

use crate::records::Description;

/// So many names of a graph are read to tell their language, where they have no tags.
const SAMPLE: usize = 100;
/// The stemmers of at most this many languages are asked.
const MAX_LANGUAGES: usize = 3;
/// Each language that is written in Latin letters, by its two-letter and three-letter codes, with the last
/// letters of its plurals and genders. A stemmer also cuts the endings that make another word, as "reviewer" is of "review".
const STEMMERS: [(&str, Algorithm, &str); 14] = [
    ("en eng", Algorithm::English, "se"),
    ("da", Algorithm::Danish, "er"),
    ("nl nld", Algorithm::Dutch, "sn"),
    ("fi", Algorithm::Finnish, "t"),
    ("fr fra", Algorithm::French, "sxe"),
    ("de deu", Algorithm::German, "enrs"),
    ("hu", Algorithm::Hungarian, "k"),
    ("it ita", Algorithm::Italian, "ie"),
    ("no nb nn", Algorithm::Norwegian, "er"),
    ("pt por", Algorithm::Portuguese, "saoe"),
    ("ro", Algorithm::Romanian, "ie"),
    ("es spa", Algorithm::Spanish, "saoe"),
    ("sv swe", Algorithm::Swedish, "rn"),
    ("tr tur", Algorithm::Turkish, "r"),
];

pub(super) struct Stems(Vec<(Stemmer, &'static str)>);

impl Stems {
    /// For the languages that the names are tagged with. Names with no tags are taken for English, and for what they look like.
    pub fn of(description: &Description) -> Self {
        let mut languages = Vec::from_iter(description.sides[0].languages.iter().map(String::as_str));
        if languages.is_empty() {
            let looks = description.sides.each_ref().map(|side| {
                let names = side.candidates().step_by(side.len() / SAMPLE + 1).filter_map(|node| side.label_fact(node));
                whichlang::detect_language(&Vec::from_iter(names.map(|name| side.written(name))).join(" "))
            });
            languages.extend(["eng"].into_iter().chain(looks.map(whichlang::Lang::three_letter_code)));
        }
        let stemmer = |tag: &&str| {
            STEMMERS.iter().position(|own| own.0.split(' ').any(|code| tag.split('-').next() == Some(code)))
        };
        let mut places = Vec::from_iter(languages.iter().filter_map(stemmer).take(MAX_LANGUAGES));
        places.sort_unstable();
        places.dedup();
        Self(places.into_iter().map(|at| (Stemmer::create(STEMMERS[at].1), STEMMERS[at].2)).collect())
    }

    /// Whether two words have one stem, and the longer ends as a plural or a gender does.
    pub fn are_inflections(&self, [a, b]: [&str; 2]) -> bool {
        let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
        let shared = short.bytes().zip(long.bytes()).take_while(|(a, b)| a == b).count();
        let is_plural_in = |(stemmer, endings): &(Stemmer, &str)| {
            long.ends_with(|last| endings.contains(last)) && stemmer.stem(short) == stemmer.stem(long)
        };
        shared >= 3 && short.len() < long.len() && long.len() - shared <= 3 && self.0.iter().any(is_plural_in)
    }
}
