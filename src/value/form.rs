//! The kinds of value, and the two parts of a value's key.

use super::date::{self, Date, LAST_YEAR, Span};
use super::point::Point;
use super::script::Script;

/// Within a key, this stands between the folded words and the exact ones.
const EXACT: char = '\t';

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Text(Script),
    Number(f64),
    /// `timed` says that a time of day follows.
    Date {
        parts: Date,
        timed: bool,
    },
    /// A vague date or a period: "198X", "19th century", "1850-1900".
    Span(Span),
    /// A start and an end on a line, such as a chromosome.
    Interval([u32; 2]),
    Point(Point),
    Identifier,
}

impl Form {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text(_))
    }

    /// A date's parts, or a number that may be a year or a day.
    pub fn date(self) -> Option<Date> {
        match self {
            Self::Date { parts, .. } => Some(parts),
            Self::Number(year) if year.fract() == 0.0 && year != 0.0 && year.abs() <= f64::from(LAST_YEAR) => {
                Some([year as i16, 0, 0])
            }
            Self::Number(number) => date::basic(number),
            _ => None,
        }
    }

    /// The first and the last date that it may mean.
    pub fn span(self) -> Option<Span> {
        if let Self::Span(span) = self { Some(span) } else { self.date().map(|date| [date; 2]) }
    }

    /// Whether both are dates that may mean the same day.
    pub fn is_same_date(self, other: Self) -> bool {
        let are_numbers = matches!([self, other], [Self::Number(_), Self::Number(_)]);
        !are_numbers && self.span().zip(other.span()).is_some_and(|(a, b)| date::overlap(a, b))
    }
}

/// A value as it was read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading<'a> {
    /// Its words in lower-case ASCII. Values with one key are candidates for each other, and need not be equal.
    pub key: &'a str,
    /// What the key leaves out: a currency, or [`Script::exact_words`]. Empty for most values.
    pub exact: &'a str,
    pub form: Form,
}

impl<'a> Reading<'a> {
    /// `whole_key` is what [`super::parse`] gives.
    pub fn new(whole_key: &'a str, form: Form) -> Self {
        let end = memchr::memchr(EXACT as u8, whole_key.as_bytes());
        let (key, exact) = end.map_or((whole_key, ""), |end| (&whole_key[..end], &whole_key[end + 1..]));
        Self { key, exact, form }
    }
}

/// One text for both parts, so that values which differ in either are kept apart.
pub(crate) fn whole_key(key: String, exact: &str) -> String {
    if exact.is_empty() { key } else { format!("{key}{EXACT}{exact}") }
}
