//! Compares two values as what they are: dates, points, measures, identifiers or words.

use super::words::Aligner;
use crate::matcher::levels::{DateLevel, NEAREST_KM, WordsLevel};
use crate::matcher::{Outcome, Scale};
use crate::records::{Fact, Lexicon};
use crate::value::Form;
use crate::value::date::{self, Span};

/// This many values of a property are compared with as many of the other.
const MAX_VALUES: usize = 8;
/// The number of the last level of [`Scale::Point`].
const FARTHEST_LEVEL: f32 = 9.0;
/// The relative differences at which the levels of [`Scale::Measure`] end.
const MEASURE_STEPS: [f32; 3] = [0.03, 0.15, 0.5];

/// The closest two values of a field.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Closest {
    pub facts: [Fact; 2],
    /// On the field's scale, where 0 is equal.
    pub position: f32,
}

impl Closest {
    pub fn find<'a>(
        lexicon: &Lexicon,
        aligner: &Aligner,
        scale: Scale,
        [left, right]: [impl Iterator<Item = &'a Fact> + Clone; 2],
    ) -> Option<Self> {
        let compare = |a: &Fact, b: &Fact| {
            Some(Self { facts: [*a, *b], position: position(lexicon, aligner, scale, [a.value, b.value])? })
        };
        let mut best: Option<Self> = None;
        for (at, a) in left.take(MAX_VALUES * MAX_VALUES).enumerate() {
            let equal = right.clone().take(MAX_VALUES * MAX_VALUES).find(|b| b.value == a.value);
            let others = right.clone().take(if at < MAX_VALUES && equal.is_none() { MAX_VALUES } else { 0 });
            for other in equal.into_iter().chain(others).filter_map(|b| compare(a, b)) {
                best = best.filter(|best| best.position <= other.position).or(Some(other));
            }
            if best.is_some_and(|best| best.position == 0.0) {
                break;
            }
        }
        best
    }

    pub fn kilometres(self, lexicon: &Lexicon) -> Option<f32> {
        let [Form::Point(a), Form::Point(b)] = self.facts.map(|fact| lexicon.form(fact.value)) else { return None };
        Some(a.kilometres_to(b))
    }

    pub fn outcome(self) -> Outcome {
        Outcome::graded(self.position)
    }

    /// From 0 to 1, to tell which properties say the same.
    pub fn agreement(self, scale: Scale) -> f32 {
        let by_level: &[f32] = match scale {
            Scale::Date => &[1.0, 1.0, 0.5, 0.2],
            Scale::Point => &[1.0, 1.0, 1.0, 1.0, 0.8, 0.6, 0.3],
            Scale::Interval => &[1.0, 1.0, 0.8, 0.4],
            Scale::Measure => &[1.0, 0.7, 0.5, 0.2],
            Scale::Identifier => &[1.0],
            _ => &[1.0, 0.9, 0.6, 0.5, 0.2],
        };
        by_level.get(self.position.round() as usize).copied().unwrap_or(0.0)
    }
}

/// `None` where a value is not of the scale's kind.
fn position(lexicon: &Lexicon, aligner: &Aligner, scale: Scale, values: [u32; 2]) -> Option<f32> {
    match (scale, values.map(|value| lexicon.form(value))) {
        (Scale::Date, [a, b]) => Some(f32::from(date_level(a.span()?, b.span()?) as u8)),
        (Scale::Point, [Form::Point(a), Form::Point(b)]) => {
            Some((2.0 * (a.kilometres_to(b) / NEAREST_KM).log10()).clamp(0.0, FARTHEST_LEVEL))
        }
        (Scale::Point, _) => None,
        (Scale::Identifier, _) => Some(f32::from(!lexicon.are_spellings(values))),
        _ if lexicon.are_spellings(values) => Some(0.0),
        (_, [Form::Interval(a), Form::Interval(b)]) => {
            let shared = a[1].min(b[1]).saturating_sub(a[0].max(b[0]));
            Some(measure_level(1.0 - shared as f32 / (a[1].max(b[1]) - a[0].min(b[0])).max(1) as f32))
        }
        (Scale::Measure, _) => {
            let [(a, a_unit), (b, b_unit)] = [amount(lexicon, values[0])?, amount(lexicon, values[1])?];
            let difference = (a - b).abs() / a.abs().max(b.abs()).max(f32::MIN_POSITIVE);
            (a_unit == b_unit).then(|| measure_level(difference))
        }
        (_, [Form::Identifier, Form::Identifier]) => Some(f32::from(WordsLevel::Unlike as u8)),
        (_, forms) => {
            let level = aligner.align(lexicon, values).words_level();
            let may_be_translated =
                matches!(forms, [Form::Text(a), Form::Text(b)] if a != b) && level == WordsLevel::Unlike;
            (!may_be_translated).then_some(f32::from(level as u8))
        }
    }
}

/// For two different amounts or intervals, by the share of the larger that the other lacks.
fn measure_level(difference: f32) -> f32 {
    1.0 + MEASURE_STEPS.partition_point(|&step| step < difference) as f32
}

/// A number, or a quantity and its base unit.
pub(crate) fn amount(lexicon: &Lexicon, value: u32) -> Option<(f32, &str)> {
    match lexicon.form(value) {
        Form::Number(number) => Some((number as f32, "")),
        _ => {
            let (number, unit) = lexicon.keys.get(value).split_once(' ')?;
            Some((number.parse().ok().filter(|_| crate::value::quantity::is_base_unit(unit))?, unit))
        }
    }
}

fn date_level(left: Span, right: Span) -> DateLevel {
    // The ends that are nearest each other.
    let [a, b] = if left <= right { [left[1], right[0]] } else { [left[0], right[1]] };
    let are_days = a[2] != 0 && b[2] != 0 && left[0] == left[1] && right[0] == right[1];
    let differing = a.iter().zip(b).filter(|&(&a, b)| a != b).count();
    match a[0].abs_diff(b[0]) {
        _ if are_days && a == b => DateLevel::SameDay,
        _ if date::overlap(left, right) => DateLevel::Agree,
        0..=10 if are_days && (differing == 1 || a == [b[0], b[2], b[1]]) => DateLevel::NearDay,
        0..=2 if !are_days => DateLevel::NearYear,
        0..=15 => DateLevel::Differ,
        _ => DateLevel::FarApart,
    }
}
