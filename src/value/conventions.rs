//! How a column writes its values, as far as its clear values settle the ambiguous ones.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::date::{self, DateOrder};
use super::text::normalise;
use super::{calendar, number};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Conventions {
    pub date_order: DateOrder,
    /// The language of its months.
    pub language: Option<String>,
    /// Whether 19940304 is a day.
    pub has_basic_dates: bool,
    pub has_decimal_comma: bool,
}

impl Conventions {
    /// Where nothing is known but what all the literals of a graph or a sheet show.
    pub fn of_all<'a>(literals: impl Iterator<Item = &'a str>) -> Self {
        Self { date_order: DateOrder::of(literals), ..Self::default() }
    }

    /// Those of a column with this `sample` of literals. What it does not show stays as in `self`.
    pub fn of_column(&self, sample: &[&str]) -> Self {
        let sample =
            Vec::from_iter(sample.iter().map(|text| text.trim()).filter(|text| text.contains(char::is_numeric)));
        let is_most = |count: usize| count * 10 > sample.len() * 9;
        let own_order = DateOrder::of(sample.iter().copied());
        let date_order = if own_order == DateOrder::Unknown { self.date_order } else { own_order };

        let marks = Vec::from_iter(sample.iter().filter_map(|text| number::shows_decimal_comma(text)));
        let is_basic = |text: &&&str| text.len() == 8 && text.parse().ok().and_then(date::basic).is_some();

        let is_written = |text: &&&str| date::has_year(text) && text.chars().filter(|c| c.is_alphabetic()).count() > 2;
        let written = Vec::from_iter(sample.iter().filter(is_written).map(|text| normalise(text)));
        let words = BTreeSet::from_iter(written.iter().flat_map(|text| text.split(' ')));
        let language = (written.len() * 2 > sample.len()).then(|| calendar::language_of_months(words.into_iter()));
        Self {
            date_order,
            language: language.flatten(),
            has_basic_dates: is_most(sample.iter().filter(is_basic).count()),
            has_decimal_comma: marks.iter().filter(|&&is_comma| is_comma).count() * 2 > marks.len(),
        }
    }
}
