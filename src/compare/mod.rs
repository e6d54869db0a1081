//! Compares two entities field by field.
//!
//! A [`Scorer`] gives a pair one [`Outcome`](crate::matcher::Outcome) for each field. What an outcome is worth is for the matcher to say.

mod added_words;
pub(crate) mod attributes;
mod candidates;
mod codes;
pub(crate) mod columns;
mod comparing;
mod detail;
mod found;
pub(crate) mod linked;
pub(crate) mod meaning;
pub(crate) mod names;
mod neighbours;
pub(crate) mod pairing;
pub(crate) mod relations;
mod scorer;
mod siblings;
pub(crate) mod spelling;
mod stems;
pub(crate) mod substring;
mod synonyms;
mod text;
pub(crate) mod usage;
pub(crate) mod values;
pub(crate) mod word_classes;
pub(crate) mod words;

pub(crate) use self::candidates::Candidates;
pub(crate) use self::comparing::Comparing;
pub(crate) use self::detail::Detail;
pub(crate) use self::scorer::{NAME, Scorer};
