//! A user's keys, in the terms of one job.

use std::collections::BTreeMap;

use super::Orientation;
use crate::hints::{Key, KeyPart};
use crate::records::{Description, LEFT, Pair, RIGHT, SIDES, Side};
use crate::value::{self, Conventions, Form, Reading};
use crate::{Error, PropertySetting, Result, grouped};

/// A value that would make more links than this identifies nothing. Several entities of one side may have one partner.
const MAX_LINKS_PER_VALUE: usize = 1000;
/// An entity with several values in several parts has at most this many keys.
const MAX_KEYS: usize = 64;

#[derive(Clone)]
struct KeyValue {
    /// What all spellings of it have in common.
    folded: String,
    key: String,
    exact: String,
    form: Form,
}

impl KeyValue {
    fn of(reading: Reading<'_>, folded: &str) -> Self {
        Self {
            folded: folded.replace(' ', ""),
            key: reading.key.into(),
            exact: reading.exact.into(),
            form: reading.form,
        }
    }

    fn reading(&self) -> Reading<'_> {
        Reading { key: &self.key, exact: &self.exact, form: self.form }
    }
}

pub(crate) struct BoundKey {
    pub text: String,
    /// For each part and each side, the values of each node.
    parts: Vec<[Vec<Vec<KeyValue>>; 2]>,
}

fn values(description: &Description, side: &Side, (name, role): (&str, &'static str)) -> Result<Vec<Vec<KeyValue>>> {
    let (lexicon, nodes) = (&description.lexicon, 0..side.len() as u32);
    match KeyPart::parse(name)? {
        KeyPart::Field(name) => {
            let paths = side.field_called(name, PropertySetting::Key, role)?;
            let of_node = |node: u32| {
                let facts = paths.iter().flat_map(|&path| side.facts_on(node, path));
                facts
                    .map(|fact| KeyValue::of(lexicon.reading(fact.value), lexicon.keys.get(lexicon.folded(fact.value))))
                    .collect()
            };
            Ok(nodes.map(of_node).collect())
        }
        KeyPart::OfIri(pattern) => {
            let of_node = |node: u32| {
                let (key, form) =
                    value::parse(&KeyPart::piece_of(side.iri(node), pattern.as_ref())?, &Conventions::default())?;
                let reading = Reading::new(&key, form);
                Some(KeyValue::of(reading, reading.key))
            };
            let values = Vec::from_iter(nodes.map(|node| Vec::from_iter(of_node(node))));
            match side.candidates().next().filter(|_| values.iter().all(Vec::is_empty)) {
                Some(first) => Err(Error::Input(format!(
                    "{name} matches no IRI of the {role}. One of them is {}",
                    side.iri(first)
                ))),
                None => Ok(values),
            }
        }
    }
}

impl BoundKey {
    pub fn new(description: &Description, orientation: Orientation, key: &Key) -> Result<Self> {
        let part = |[source, target]: &[String; 2]| {
            let [left, right] = orientation.turn([(source.as_str(), "source"), (target.as_str(), "target")]);
            Ok([
                values(description, &description.sides[LEFT], left)?,
                values(description, &description.sides[RIGHT], right)?,
            ])
        };
        Ok(Self { text: key.text.clone(), parts: key.parts.iter().map(part).collect::<Result<_>>()? })
    }

    /// For each part that both fill, whether any two of their values pass the `test`.
    fn compared<'a>(
        &'a self,
        pair: Pair,
        test: fn(Reading<'a>, Reading<'a>) -> bool,
    ) -> impl Iterator<Item = Option<bool>> {
        self.parts.iter().map(move |part| {
            let [left, right] = SIDES.map(|side| &part[side][pair[side] as usize]);
            let passes = || {
                left.iter().any(|a| {
                    right.iter().any(|b| a.folded == b.folded && a.exact == b.exact || test(a.reading(), b.reading()))
                })
            };
            (!left.is_empty() && !right.is_empty()).then(passes)
        })
    }

    pub fn is_equal(&self, pair: Pair) -> bool {
        self.compared(pair, Reading::is_spelling_of).all(|part| part == Some(true))
    }

    /// A year and a day of that year are not equal, and do not differ either.
    pub fn differs(&self, pair: Pair) -> bool {
        self.compared(pair, Reading::agrees_with).any(|part| part == Some(false))
    }

    /// Whether a left node fills any part.
    pub fn is_filled(&self, node: u32) -> bool {
        self.parts.iter().flatten().any(|values| !values[node as usize].is_empty())
    }

    fn keys_of(&self, side: usize, node: u32) -> Vec<Vec<&str>> {
        self.parts.iter().fold(vec![Vec::new()], |keys, part| {
            let longer = |key: Vec<_>| {
                part[side][node as usize].iter().map(move |value| [&key[..], &[value.folded.as_str()]].concat())
            };
            keys.into_iter().flat_map(longer).take(MAX_KEYS).collect()
        })
    }

    /// The pairs whose keys are equal.
    ///
    /// # Errors
    /// If one value would link very many.
    pub fn links(&self, description: &Description) -> Result<Vec<Pair>> {
        let mut holders: BTreeMap<Vec<&str>, [Vec<u32>; 2]> = BTreeMap::new();
        for (at, side) in description.sides.iter().enumerate() {
            for node in side.candidates().filter(|&node| side.is_selected(node)) {
                self.keys_of(at, node).into_iter().for_each(|key| holders.entry(key).or_default()[at].push(node));
            }
        }
        let mut links = Vec::new();
        for (value, [lefts, rights]) in holders {
            if lefts.len().min(rights.len()) > 1 && lefts.len() * rights.len() > MAX_LINKS_PER_VALUE {
                let [lefts, rights] = [lefts.len(), rights.len()].map(grouped);
                return Err(Error::Input(format!(
                    "{} is no key: {lefts} and {rights} entities have the value {:.80}",
                    self.text,
                    value.join(" + ")
                )));
            }
            let pairs = lefts.iter().flat_map(|&left| rights.iter().map(move |&right| [left, right]));
            links.extend(pairs.filter(|&[left, right]| {
                !(description.is_one_graph() && left == right) && self.is_equal([left, right])
            }));
        }
        Ok(links)
    }
}
