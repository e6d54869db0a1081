//! A graph's properties as columns: what kind of values each holds, and which only repeat each other.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::values::amount;
use crate::matcher::Scale;
use crate::records::hints::Hint;
use crate::records::property_names::{END, START, topic};
use crate::records::{Description, Fact, Lexicon, Role, Side, View};
use crate::value::Form;

/// About this many entities of a graph are read to profile its columns.
const SAMPLE: usize = 4000;
/// Of the properties of a graph, only this many are paired: those that most entities fill.
const MAX_COLUMNS: usize = 120;
/// A property repeats another if they agree in this share of the entities that fill both.
const REPEATING: f32 = 0.8;
/// Longer values are free text.
const MAX_MEAN_WORDS: f32 = 24.0;
/// Shorter comments are no sentences, whatever their property is meant for.
const MIN_DEFINITION_WORDS: usize = 5;
/// A whole number from here up identifies, and measures nothing.
const MIN_IDENTIFIER: f64 = 1e5;
/// A column has unique codes if this share of its values are codes that it has only once.
const UNIQUE: f32 = 0.95;
const MAX_CODE_BYTES: usize = 24;
const MIN_YEAR: i16 = 1000;

/// One or more paths that say the same.
#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub paths: Vec<u32>,
    pub scale: Scale,
    pub is_free_text: bool,
    /// Whether each entity has a code of its own in it, such as a gene's locus.
    pub has_unique_codes: bool,
    /// The words of the property's name.
    pub topic: BTreeSet<String>,
    /// The share of its values that fall into each bucket: a word, a decade, an order of magnitude or a length.
    histogram: FxHashMap<i32, f32>,
    /// The sampled entities that fill it, sorted.
    filled: Vec<u32>,
}

impl Column {
    /// With `keeps_parts`, every property is a column of its own, as the graph gives it.
    pub fn all(description: &Description, at: usize, keeps_parts: bool) -> Vec<Self> {
        let side = &description.sides[at];
        let mut values: Vec<Vec<(u32, u32)>> = vec![Vec::new(); side.paths.len()];
        for node in (0..side.len() as u32).step_by(side.len() / SAMPLE + 1) {
            side.facts[node].iter().for_each(|fact| values[fact.path as usize].push((node, fact.value)));
        }
        let is_column = |&path: &u32| {
            let is_compared = match (side.paths[path as usize].view, side.role(path)) {
                (view, role) if view.is_search_key() || role == Role::Constant => false,
                (View::Interval, _) => !keeps_parts,
                (View::NeighbourName, Role::Key) => {
                    values[path as usize].iter().all(|entry| description.lexicon.form(entry.1) == Form::Identifier)
                }
                (_, Role::Piece) => keeps_parts,
                (View::Item, _) => !keeps_parts,
                _ => true,
            };
            is_compared && !side.is_type(path) && !values[path as usize].is_empty()
        };
        let mut paths: Vec<u32> = (0..side.paths.len() as u32).filter(is_column).collect();
        paths.sort_by_key(|&path| (side.role(path) > Role::Alias, std::cmp::Reverse(values[path as usize].len())));
        let mut columns: Vec<Self> = Vec::new();
        for path in paths.into_iter().take(MAX_COLUMNS) {
            let column = Self::of(side, &description.lexicon, path, &values[path as usize]);
            let is_mergeable = |path: u32| {
                !keeps_parts
                    && !matches!(side.role(path), Role::Name | Role::Alias | Role::Bookkeeping)
                    && side.paths[path as usize].view != View::Item
            };
            match columns.iter_mut().find(|earlier| {
                is_mergeable(path)
                    && is_mergeable(earlier.paths[0])
                    && column.repeats(earlier, side, &description.lexicon)
            }) {
                Some(earlier) => {
                    earlier.paths.push(path);
                    earlier.topic.extend(column.topic);
                }
                None => columns.push(column),
            }
        }
        columns
    }

    fn of(side: &Side, lexicon: &Lexicon, path: u32, values: &[(u32, u32)]) -> Self {
        let described = &side.paths[path as usize];
        let scale = scale(lexicon, described.view, values.iter().map(|entry| entry.1));
        let mut histogram: FxHashMap<i32, f32> = FxHashMap::default();
        for &(_, value) in values {
            let buckets = buckets(lexicon, scale, value);
            buckets.iter().for_each(|&bucket| {
                *histogram.entry(bucket).or_default() += 1.0 / (buckets.len() * values.len()) as f32
            });
        }
        let topic = match described.view {
            View::Start => BTreeSet::from([START.to_owned()]),
            View::End => BTreeSet::from([END.to_owned()]),
            _ => described.route.terms.iter().flat_map(|term| topic(term)).collect(),
        };
        let is_definition = described.route.has_hint(Hint::Definition);
        let words: usize = values.iter().map(|entry| lexicon.words[entry.1].len()).sum();
        let mut filled: Vec<u32> = values.iter().map(|entry| entry.0).collect();
        filled.dedup();
        // An address has a number too, but is mostly words.
        let is_code =
            |key: &str| key.len() <= MAX_CODE_BYTES && key.bytes().filter(u8::is_ascii_digit).count() * 3 >= key.len();
        let codes = values.iter().map(|entry| entry.1).filter(|&value| is_code(lexicon.keys.get(value)));
        let has_unique_codes = FxHashSet::from_iter(codes).len() as f32 >= UNIQUE * values.len() as f32;
        Self {
            paths: vec![path],
            scale,
            is_free_text: words as f32 > MAX_MEAN_WORDS * values.len() as f32
                || (is_definition && words > MIN_DEFINITION_WORDS * values.len()),
            has_unique_codes,
            topic,
            histogram,
            filled,
        }
    }

    pub fn facts<'a>(&'a self, side: &'a Side, node: u32) -> impl Iterator<Item = &'a Fact> + Clone {
        facts_on(side, node, &self.paths)
    }

    fn filled_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u32> + Clone {
        self.filled.iter().copied().filter(|node| other.filled.binary_search(node).is_ok())
    }

    fn repeats(&self, other: &Self, side: &Side, lexicon: &Lexicon) -> bool {
        if self.scale != other.scale {
            return false;
        }
        let agree =
            |a: &Fact, b: &Fact| a.value == b.value || (self.scale == Scale::Date && lexicon.agree([a.value, b.value]));
        let both: Vec<u32> = self.filled_with(other).take(100).collect();
        let agreeing = both.iter().filter(|&&node| {
            self.facts(side, node).take(8).any(|a| other.facts(side, node).take(8).any(|b| agree(a, b)))
        });
        agreeing.count() as f32 > REPEATING * (both.len() + 1) as f32
    }

    /// Whether entities fill one or the other, as with the properties of two classes.
    pub fn is_alternative_to(&self, other: &Self) -> bool {
        self.filled_with(other).count() * 20 <= self.filled.len().min(other.filled.len())
    }

    /// How much of the two distributions of values coincides, from 0 to 1.
    pub fn overlap(&self, other: &Self) -> f32 {
        let mut shared: Vec<f32> = self
            .histogram
            .iter()
            .filter_map(|(bucket, share)| Some(share.min(*other.histogram.get(bucket)?)))
            .collect();
        shared.sort_unstable_by(f32::total_cmp);
        shared.iter().sum()
    }
}

pub(super) fn facts_on<'a>(side: &'a Side, node: u32, paths: &'a [u32]) -> impl Iterator<Item = &'a Fact> + Clone {
    paths.iter().flat_map(move |&path| side.facts_on(node, path))
}

/// The scale that most of the values fit.
fn scale(lexicon: &Lexicon, view: View, values: impl Iterator<Item = u32> + Clone) -> Scale {
    let values = values.filter(|&value| lexicon.form(value) != Form::Number(0.0));
    let mostly = |test: &dyn Fn(u32, Form) -> bool| {
        values.clone().filter(|&value| test(value, lexicon.form(value))).count() * 3 >= values.clone().count() * 2
    };
    let is_date = |_, form: Form| {
        matches!(form, Form::Date { .. } | Form::Span(_))
            || form.date().is_some_and(|[year, ..]| !(0..MIN_YEAR).contains(&year))
    };
    let is_identifier = |_, form: Form| match form {
        Form::Number(number) => number >= MIN_IDENTIFIER && number.fract() == 0.0,
        _ => form == Form::Identifier,
    };
    match view {
        View::Start | View::End | View::FullDate => Scale::Date,
        View::Interval => Scale::Interval,
        _ if mostly(&|_, form| matches!(form, Form::Point(_))) => Scale::Point,
        _ if mostly(&is_date) => Scale::Date,
        _ if mostly(&is_identifier) => Scale::Identifier,
        _ if mostly(&|value, _| amount(lexicon, value).is_some()) => Scale::Measure,
        _ => Scale::Words,
    }
}

fn buckets(lexicon: &Lexicon, scale: Scale, value: u32) -> Vec<i32> {
    match scale {
        Scale::Date => lexicon.form(value).span().map(|[[year, ..], _]| i32::from(year) / 20).into_iter().collect(),
        Scale::Measure => amount(lexicon, value).map(|(number, _)| number.abs().log2() as i32).into_iter().collect(),
        Scale::Identifier => vec![lexicon.keys.get(value).len() as i32 / 3],
        Scale::Point | Scale::Interval => vec![0],
        _ => lexicon.words[value].iter().map(|&word| word as i32).collect(),
    }
}
