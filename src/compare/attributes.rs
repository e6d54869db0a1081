//! The paired properties, each compared on its own.

use rustc_hash::FxHashMap;

use super::columns::facts_on;
use super::pairing::Attribute;
use super::values::{Closest, amount};
use super::words::Aligner;
use crate::matcher::Outcome;
use crate::records::{Copies, Description, LEFT, Lexicon, Pair, RIGHT, Role, SIDES};
use crate::statistics::extended;

pub(crate) struct AttributeField {
    pub attribute: Attribute,
    /// For each value that more than two entities have, the share of the others that do.
    frequencies: FxHashMap<u32, f32>,
    /// The chance that a stranger has any rarer value.
    rare: f32,
    /// See [`coincidences`].
    pub coincidences: f32,
}

/// How many other entities are expected to have a value that only one is seen with, by Good and Turing.
///
/// It is near 1 for the birthdays in a large register, and near 0 for identifiers. `doc_freq` are those of each value.
pub(crate) fn coincidences(doc_freq: impl Iterator<Item = u32>) -> f32 {
    let (mut once, mut twice) = (0.0, 0.0);
    for count in doc_freq {
        once += f32::from(count == 1);
        twice += f32::from(count == 2);
    }
    good_turing(once, twice)
}

/// The same from the numbers of values that are seen once and twice.
pub(crate) fn good_turing(once: f32, twice: f32) -> f32 {
    f32::min(1.0, 2.0 * twice / (once + 1.0))
}

impl AttributeField {
    pub fn new(description: &Description, copies: &Copies, attribute: Attribute) -> Self {
        let (mut doc_freq, mut filled, mut values) = (FxHashMap::<u32, u32>::default(), 0, Vec::new());
        let mut rare = 0.0;
        for at in [RIGHT, LEFT] {
            let (side, paths) = (&description.sides[at], &attribute.paths[at]);
            for node in (0..side.len() as u32).filter(|&node| copies.is_counted(at, node)) {
                values.extend(facts_on(side, node, paths).map(|fact| description.lexicon.folded(fact.value)));
                values.sort_unstable();
                values.dedup();
                filled += u32::from(!values.is_empty());
                values.drain(..).for_each(|value| *doc_freq.entry(value).or_default() += 1);
            }
            // Within one graph, or across two, a value that two have may well be one thing's.
            if at == RIGHT && !description.is_one_graph() && description.whole().is_none() {
                rare = coincidences(doc_freq.values().copied());
            }
            for &path in paths.iter().filter(|_| at == RIGHT && description.whole().is_some()) {
                let path = side.path_name(path).key();
                filled = description.frequencies(path)[RIGHT].max(filled);
                let known = description.whole().and_then(|whole| whole.layout.coincidences.get(&path));
                rare = known.map_or(rare, |&known| known.max(rare));
                for (&value, doc_freq) in &mut doc_freq {
                    let key = extended(path, description.lexicon.keys.get(value));
                    *doc_freq = description.frequencies(key)[RIGHT].max(*doc_freq);
                }
            }
        }
        let frequencies = doc_freq
            .into_iter()
            .filter(|entry| entry.1 > 2)
            .map(|(value, doc_freq)| (value, (doc_freq - 2) as f32 / filled as f32));
        Self { attribute, frequencies: frequencies.collect(), rare: rare / filled.max(1) as f32, coincidences: rare }
    }

    pub fn closest(&self, description: &Description, aligner: &Aligner, pair: Pair) -> Option<Closest> {
        let (sides, lexicon, scale) = (&description.sides, &description.lexicon, self.attribute.scale);
        let closest = if let [[left], [right]] = self.attribute.paths.each_ref().map(Vec::as_slice) {
            // The usual field has one path on each side, whose facts need be found only once.
            let facts = [sides[LEFT].facts_on(pair[LEFT], *left), sides[RIGHT].facts_on(pair[RIGHT], *right)];
            Closest::find(lexicon, aligner, scale, facts.map(<[_]>::iter))?
        } else {
            let facts = SIDES.map(|side| facts_on(&sides[side], pair[side], &self.attribute.paths[side]));
            Closest::find(lexicon, aligner, scale, facts)?
        };
        let Some(tolerance) = self.attribute.tolerance else { return Some(closest) };
        let [a, b] = closest.facts.map(|fact| amount(&description.lexicon, fact.value));
        let last_level = self.attribute.scale.levels().len() - 1;
        Some(Closest { position: if tolerance.admits([a?.0, b?.0]) { 0.0 } else { last_level as f32 }, ..closest })
    }

    pub fn outcome(&self, lexicon: &Lexicon, closest: Closest) -> Outcome {
        let [left, right] = closest.facts.map(|fact| lexicon.folded(fact.value));
        let is_shared = left == right && closest.position <= 1.0;
        let chance = if is_shared { self.frequencies.get(&left).copied().unwrap_or(self.rare) } else { 0.0 };
        if chance > 0.0 { closest.outcome().with_chance(chance) } else { closest.outcome() }
    }

    /// Whether it holds row numbers that turned out to be identifiers. No search reads those.
    pub fn was_bookkeeping(&self, description: &Description) -> bool {
        SIDES.into_iter().any(|side| {
            self.attribute.paths[side].iter().any(|&path| description.sides[side].role(path) == Role::Bookkeeping)
        })
    }

    /// The pairs that alone share a value.
    pub fn sole_holders(&self, description: &Description) -> Vec<Pair> {
        let [left, right] = SIDES.map(|at| {
            let side = &description.sides[at];
            let values = (0..side.len() as u32).flat_map(move |node| {
                facts_on(side, node, &self.attribute.paths[at])
                    .map(move |fact| (description.lexicon.folded(fact.value), node))
            });
            values.filter(|(value, _)| !self.frequencies.contains_key(value))
        });
        let doc_freq: FxHashMap<u32, u32> = left.collect();
        right.filter_map(|(value, node)| Some([*doc_freq.get(&value)?, node])).collect()
    }
}
