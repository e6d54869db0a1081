//! Property pairs whose values are alike in linked entities, each compared on its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::likeness::Alike;
use super::{Column, Detail, Likeness, Partners, Scorer, Signal};
use crate::describe::{Description, Fact, LEFT, Pair, RIGHT, Role, SIDES};

const SAMPLE: usize = 400;
const MAX_FIELDS: usize = 14;
const MAX_FIELDS_PER_PATH: usize = 2;
/// This many of an entity's paths are tried, and this many values on each.
const MAX_PATHS: usize = 40;
const MAX_VALUES: usize = 8;
/// Linked entities must be this much more alike in a property pair than others are.
const MIN_GAIN: f32 = 0.15;
const ASPECTS: [(&str, f32); 5] =
    [("alike", 0.3), ("unlike", 0.5), ("lacking", 0.3), ("unequal", 0.0), ("numbers", 0.3)];

/// A pair of paths, and how alike their values are.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Field {
    pub paths: [u32; 2],
    /// The mean over the sampled links that fill both.
    pub likeness: f32,
    /// The share of the links that do.
    pub coverage: f32,
}

pub(crate) struct Fields {
    pub fields: Vec<Field>,
    likeness: Arc<Likeness>,
}

/// Each value against its best counterpart: the best pair, and the mean over the side with fewer values.
fn compare<'a>(
    description: &Description,
    likeness: &Likeness,
    facts: [&'a [Fact]; 2],
) -> Option<([&'a Fact; 2], Alike, f32)> {
    let fewer = usize::from(facts[RIGHT].len() < facts[LEFT].len());
    let (mut best, mut sum): (Option<([&Fact; 2], Alike)>, f32) = (None, 0.0);
    for own in facts[fewer].iter().take(MAX_VALUES) {
        let others = facts[1 - fewer];
        let equal = others.binary_search_by_key(&own.value, |other| other.value).ok().map(|at| &others[at..=at]);
        let scored = equal
            .unwrap_or(others)
            .iter()
            .take(MAX_VALUES)
            .map(|other| (other, likeness.of(&description.lexicon, own.value, other.value)));
        let (other, alike) = scored.max_by(|a, b| a.1.mean().total_cmp(&b.1.mean()))?;
        sum += alike.mean();
        best = best
            .filter(|best| best.1.mean() >= alike.mean())
            .or(Some((if fewer == LEFT { [own, other] } else { [other, own] }, alike)));
    }
    best.map(|(pair, alike)| (pair, alike, sum / facts[fewer].len().min(MAX_VALUES) as f32))
}

/// The likeness of every pair of paths that two entities fill.
fn survey(description: &Description, likeness: &Likeness, pair: Pair) -> Vec<([u32; 2], f32)> {
    let [left, right] = SIDES.map(|at| {
        let side = &description.sides[at];
        let paths = side.facts[pair[at]].chunk_by(|a, b| a.path == b.path);
        paths
            .filter(|facts| side.role(facts[0].path) <= Role::Key && !side.is_type(facts[0].path))
            .take(MAX_PATHS)
            .collect::<Vec<_>>()
    });
    let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| [a, b]));
    pairs
        .filter_map(|facts| Some((facts.map(|facts| facts[0].path), compare(description, likeness, facts)?.1.mean())))
        .collect()
}

impl Fields {
    pub fn learn(description: &Description, likeness: Arc<Likeness>, partners: &Partners) -> Self {
        let links = partners.sure(description, SAMPLE);
        let strangers: Vec<Pair> =
            (0..links.len()).map(|at| [links[at][LEFT], links[(at + links.len() / 2) % links.len()][RIGHT]]).collect();
        let [linked, chance] = [&links, &strangers].map(|pairs| {
            let mut sums: BTreeMap<[u32; 2], (f32, f32)> = BTreeMap::new();
            for (paths, alike) in
                pairs.par_iter().flat_map_iter(|&pair| survey(description, &likeness, pair)).collect::<Vec<_>>()
            {
                let (sum, count) = sums.entry(paths).or_default();
                (*sum, *count) = (*sum + alike, *count + 1.0);
            }
            sums
        });
        let mut ranked: Vec<(f32, Field)> = (linked.iter())
            .filter(|(_, (_, count))| *count >= 3.0)
            .map(|(&paths, &(sum, count))| {
                let gain = sum / (count + 1.0) - chance.get(&paths).map_or(0.0, |(sum, count)| sum / count);
                (gain, Field { paths, likeness: sum / count, coverage: count / links.len() as f32 })
            })
            .filter(|(gain, field)| *gain >= MIN_GAIN && field.coverage >= 0.01)
            .collect();
        ranked.sort_by(|a, b| (b.0 * b.1.coverage.sqrt()).total_cmp(&(a.0 * a.1.coverage.sqrt())));
        let mut fields: Vec<Field> = Vec::new();
        for (gain, field) in &ranked {
            let rivals = |side: usize| fields.iter().filter(|other| other.paths[side] == field.paths[side]).count();
            // Paths that each have a much better counterpart only happen to overlap, as birth and death places do.
            let is_outdone = |side: usize| {
                ranked.iter().any(|(better, other)| other.paths[side] == field.paths[side] && *better > 1.5 * gain)
            };
            if fields.len() < MAX_FIELDS
                && SIDES.into_iter().all(|side| rivals(side) < MAX_FIELDS_PER_PATH)
                && !SIDES.into_iter().all(is_outdone)
            {
                fields.push(*field);
            }
        }
        fields.sort_by_key(|field| field.paths);
        Self { fields, likeness }
    }

    fn facts<'a>(description: &'a Description, field: &Field, pair: Pair) -> [&'a [Fact]; 2] {
        SIDES.map(|side| description.sides[side].facts_on(pair[side], field.paths[side]))
    }
}

impl Signal for Fields {
    fn columns(&self) -> Vec<Column> {
        let columns = |field: &Field| {
            ASPECTS.map(|(aspect, prior)| Column::new("properties", &format!("{aspect}:{:?}", field.paths), prior))
        };
        self.fields.iter().flat_map(columns).collect()
    }

    fn scorer<'a>(&'a self, description: &'a Description) -> Scorer<'a> {
        Box::new(move |left, rights, scores| {
            let scores = scores.as_chunks_mut::<{ ASPECTS.len() }>().0;
            for (at, field) in self.fields.iter().enumerate() {
                let own = description.sides[LEFT].facts_on(left, field.paths[LEFT]);
                for (place, &right) in rights.iter().enumerate().filter(|_| !own.is_empty()) {
                    let facts = [own, description.sides[RIGHT].facts_on(right, field.paths[RIGHT])];
                    if let Some(([a, b], alike, mean)) = compare(description, &self.likeness, facts) {
                        scores[place * self.fields.len() + at] = [
                            mean,
                            alike.both - 1.0,
                            alike.either - 1.0,
                            -f32::from(a.value != b.value),
                            -f32::from(alike.numbers_differ),
                        ];
                    }
                }
            }
        })
    }

    fn details(&self, description: &Description, pair: Pair, column: usize) -> Vec<Detail> {
        let facts = Self::facts(description, &self.fields[column / ASPECTS.len()], pair);
        compare(description, &self.likeness, facts)
            .map(|(facts, ..)| Detail::of_facts(description, facts, 1.0))
            .into_iter()
            .collect()
    }
}
