//! Two records side by side, for a person or a language model to judge.

use rustc_hash::FxHashSet;

use super::explanation::{Card, CardRow, CardValue};
use super::pairing::{Paired, RowPairing};
use super::record::{Row, Topic, Value, record};
use super::words::shortened_at_difference;
use super::{Entity, Finding};
use crate::Linking;
use crate::records::{LEFT, Pair, RIGHT, SIDES};
use crate::value::heading;

const MAX_ROWS: usize = 60;
const MAX_VALUES: usize = 40;
/// An equal value is found wherever it stands. One in another spelling is sought among this many.
const MAX_COMPARED: usize = 200;
const MAX_VALUE_CHARACTERS: usize = 600;

impl Card {
    /// The same with source and target swapped.
    pub(crate) fn turned(mut self) -> Self {
        self.entities.reverse();
        for row in &mut self.rows {
            row.properties.reverse();
            row.values.reverse();
            row.more_values.reverse();
        }
        self
    }
}

/// One entity's record, as the source's half of a card.
#[cfg(feature = "review-server")]
pub(crate) fn lone_rows(side: &crate::records::Side, node: u32) -> Vec<CardRow> {
    let mut rows = record(side, node, false);
    rows.sort_by_key(|row| row.topic);
    rows.into_iter().take(MAX_ROWS).map(|row| card_row(&[Some(row), None], |_| false)).collect()
}

fn card_row(rows: &Paired, are_same: impl Fn([&Value; 2]) -> bool) -> CardRow {
    let all = rows.each_ref().map(|row| row.as_ref().map_or(&[][..], |row| &row.values));
    let mut values = SIDES.map(|at| {
        let literal =
            |value: &Value| value.value.filter(|_| value.node.is_none() && heading::split(&value.text).is_none());
        let literals_of_other = FxHashSet::from_iter(all[1 - at].iter().filter_map(literal));
        let others = || all[1 - at].iter().take(MAX_COMPARED);
        let value = |own: &Value| {
            let common = |other: &&Value| own.text.bytes().zip(other.text.bytes()).take_while(|(a, b)| a == b).count();
            let closest = others().max_by_key(common).map_or("", |other| &other.text);
            CardValue {
                text: shortened_at_difference(&own.text, closest, MAX_VALUE_CHARACTERS),
                is_shared: literal(own).is_some_and(|value| literals_of_other.contains(&value))
                    || others().any(|other| are_same(if at == LEFT { [own, other] } else { [other, own] })),
            }
        };
        all[at].iter().map(value).collect::<Vec<_>>()
    });
    let is_compared = rows.iter().all(|row| row.as_ref().is_some_and(|row| row.topic != Topic::Bookkeeping));
    let finding = match values.each_ref().map(|values| values.iter().all(|value| value.is_shared)) {
        [true, true] if !all.iter().any(|values| values.is_empty()) => Finding::Agrees,
        _ if !is_compared => Finding::Neutral,
        [false, false] => Finding::Differs,
        _ => Finding::Near,
    };
    let more_values = SIDES.map(|at| {
        values[at].sort_by_key(|value| value.is_shared);
        let cut = values[at].len().saturating_sub(MAX_VALUES);
        values[at].truncate(MAX_VALUES);
        cut + rows[at].as_ref().map_or(0, |row| row.unread)
    });
    let properties = rows.each_ref().map(|row| row.as_ref().map(|row| row.heading.clone()).unwrap_or_default());
    let is_name = rows.iter().flatten().any(|row| row.topic == Topic::Name);
    CardRow { properties, values, more_values, finding, is_name }
}

impl Linking {
    /// With `is_wide`, the records take in what is said about named neighbours too.
    pub(crate) fn card(&self, pair: Pair, is_wide: bool) -> Card {
        let records = SIDES.map(|at| record(&self.job.description.sides[at], pair[at], is_wide));
        let mut rows: Vec<(Topic, CardRow)> = Vec::new();
        for paired in self.paired(records) {
            let topic = paired.iter().flatten().map(|row| row.topic).min().unwrap_or(Topic::Own);
            rows.push((topic, card_row(&paired, |values| self.are_same(values))));
        }
        let order = [Finding::Differs, Finding::Near, Finding::Agrees, Finding::Neutral];
        rows.sort_by_key(|(topic, row)| {
            (*topic != Topic::Name, order.iter().position(|&own| own == row.finding), *topic)
        });
        let more_rows = rows.len().saturating_sub(MAX_ROWS);
        let entities = SIDES.map(|at| Entity::of(&self.job.description.sides[at], pair[at]));
        let card = Card { entities, rows: rows.into_iter().take(MAX_ROWS).map(|row| row.1).collect(), more_rows };
        if self.orientation.turn(SIDES) == SIDES { card } else { card.turned() }
    }

    /// Rows go together by their headings, by what the run learnt, as names, or by a value that they share.
    fn paired(&self, [mut lefts, mut rights]: [Vec<Row>; 2]) -> Vec<Paired> {
        let pairing = self.learner.as_ref().map(|learner| &learner.scorer.pairing);
        let is_name = |at: usize, row: &Row| {
            row.topic == Topic::Name
                || pairing.is_some_and(|pairing| row.paths.iter().any(|path| pairing.names[at].contains(path)))
        };
        for (at, rows) in [&mut lefts, &mut rights].into_iter().enumerate() {
            rows.iter_mut().filter(|row| is_name(at, row)).for_each(|row| row.topic = Topic::Name);
            rows.sort_by_key(|row| {
                (row.topic, row.paths.first().map(|&path| self.job.description.sides[at].role(path)))
            });
        }
        let shares_value = |[a, b]: [&Row; 2]| {
            a.values.iter().take(MAX_VALUES).any(|a| b.values.iter().take(MAX_VALUES).any(|b| self.are_same([a, b])))
        };
        let are_names = |rows: [&Row; 2]| rows.iter().all(|row| row.topic == Topic::Name);
        let fields = pairing.iter().flat_map(|pairing| &pairing.attributes).flat_map(|field| {
            field.paths[LEFT].iter().flat_map(|&left| field.paths[RIGHT].iter().map(move |&right| [left, right]))
        });
        let mut rows = RowPairing::new(lefts, rights);
        rows.pair_by_paths(fields);
        rows.pair_by_headings();
        rows.pair_where(|rows| are_names(rows) && shares_value(rows));
        rows.pair_where(are_names);
        rows.pair_by_paths(self.path_pairs().iter().map(|pair| pair.paths));
        rows.pair_where(|rows| rows.iter().all(|row| row.topic != Topic::Bookkeeping) && shares_value(rows));
        rows.into_rows()
    }

    /// Whether a left and a right value are one, however they are written.
    fn are_same(&self, [left, right]: [&Value; 2]) -> bool {
        let (sides, lexicon) = (&self.job.description.sides, &self.job.description.lexicon);
        if let (Some(left), Some(right)) = (left.node, right.node)
            && (sides[LEFT].iri(left) == sides[RIGHT].iri(right) || self.is_link([left, right]))
        {
            return true;
        }
        let Some((a, b)) = left.value.zip(right.value) else {
            return left.node.or(right.node).is_none() && left.text == right.text;
        };
        lexicon.agree([a, b]) && !heading::years_differ([&left.text, &right.text])
    }
}
