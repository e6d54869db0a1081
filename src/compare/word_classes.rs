//! What part a word plays in a name: a filler, a letter, a number or a negation.

use crate::value::text::is_number;

/// Larger Roman numerals are more often words or initials: MIX, DC, LI.
const MAX_ROMAN: i32 = 39;
const FILLERS: &[&str] = &[
    "the", "of", "and", "an", "in", "for", "s", "de", "du", "des", "la", "le", "les", "et", "der", "die", "das", "und",
    "von", "van", "del", "di",
];
const NEGATIONS: &[&str] = &["non", "not", "no", "without", "anti", "sans", "ohne", "nicht", "sin", "senza"];
/// These number a person or a volume as digits do.
const ORDINALS: &[&str] = &["jr", "sr", "junior", "senior", "elder", "younger", "fils", "pere"];
const NUMBER_WORDS: [[&str; 2]; 10] = [
    ["one", "first"],
    ["two", "second"],
    ["three", "third"],
    ["four", "fourth"],
    ["five", "fifth"],
    ["six", "sixth"],
    ["seven", "seventh"],
    ["eight", "eighth"],
    ["nine", "ninth"],
    ["ten", "tenth"],
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumCount)]
pub(super) enum Class {
    Plain,
    Filler,
    /// An initial, or the letter of "vitamin D".
    Letter,
    Number,
    /// A negation or a sign, which changes a name even with no counterpart.
    Negation,
}

pub(crate) fn is_negation(spelling: &str) -> bool {
    class(spelling) == Class::Negation
}

pub(super) fn class(spelling: &str) -> Class {
    let is_in = |list: &[&str]| spelling.len() <= 7 && list.contains(&spelling);
    match spelling {
        _ if is_number(spelling) || is_in(ORDINALS) => Class::Number,
        _ if is_in(NEGATIONS) || spelling.starts_with(['+', '#', '-', '<', '>']) => Class::Negation,
        _ if is_in(FILLERS) => Class::Filler,
        _ if spelling.len() == 1 => Class::Letter,
        _ => Class::Plain,
    }
}

/// The number that a word spells in digits, in Roman numerals or in English.
pub(super) fn number(spelling: &str) -> Option<i32> {
    if spelling.len() > 7 {
        return None;
    }
    let spelt = || NUMBER_WORDS.iter().position(|words| words.contains(&spelling)).map(|at| at as i32 + 1);
    let roman =
        || spelling.bytes().all(|letter| b"ivx".contains(&letter)).then(|| roman::from_lower(spelling)).flatten();
    spelling.parse().ok().or_else(roman).or_else(spelt).filter(|number| *number <= MAX_ROMAN)
}

pub(crate) fn is_filler(spelling: &str) -> bool {
    class(spelling) == Class::Filler
}
