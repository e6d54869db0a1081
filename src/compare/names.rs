//! The closest names of two entities, compared by substring, by edit distance and word by word.

use std::sync::Arc;

use rayon::prelude::*;

use super::likeness::edit_similarity;
use super::terms::trigrams;
use super::{Column, Detail, Likeness, Scorer, Signal, substring};
use crate::describe::{Description, Fact, LEFT, Pair, RIGHT, Side};
use crate::store::Rows;

const MAX_NAMES: usize = 12;
const MAX_NAME_BYTES: usize = 200;
/// An entity with no name is compared by its label, if that is at all like one.
const MIN_LABEL_NAMING: f32 = 0.2;
const MAX_EDITED_BYTES: usize = 64;
const SUBSTRING_DEPTH: usize = 3;
/// Names whose sketches overlap less than this are not worth an edit distance.
const MIN_EDITED_OVERLAP: f32 = 0.4;

/// A bit for each trigram, to pick the closest pair of names cheaply.
type Sketch = [u64; 4];

pub(crate) struct Names {
    names: [Rows<Fact>; 2],
    sketches: Vec<Sketch>,
    likeness: Arc<Likeness>,
}

/// The short values that may name an entity, best first.
fn naming_facts(description: &Description, side: &Side) -> Rows<Fact> {
    Rows::build(side.len(), |node, names: &mut Vec<Fact>| {
        let is_naming = |fact: &&Fact| {
            side.paths[fact.path as usize].is_naming()
                && description.lexicon.keys.get(fact.value).len() <= MAX_NAME_BYTES
        };
        names.extend(side.facts[node].iter().filter(is_naming));
        names.extend(
            side.label_fact(node)
                .filter(|fact| names.is_empty() && side.paths[fact.path as usize].habits.naming > MIN_LABEL_NAMING),
        );
        names.sort_by_key(|fact| side.paths[fact.path as usize].naming_rank());
        names.truncate(MAX_NAMES);
    })
}

impl Names {
    pub fn new(description: &Description, likeness: Arc<Likeness>) -> Self {
        let keys = &description.lexicon.keys;
        let sketch = |value: u32| {
            let bits =
                trigrams(keys.get(value)).take(MAX_NAME_BYTES).map(|trigram| trigram.wrapping_mul(0x9E37_79B1) >> 24);
            bits.fold(Sketch::default(), |mut sketch, bit| {
                sketch[bit as usize / 64] |= 1 << (bit % 64);
                sketch
            })
        };
        let sketches = (0..keys.len() as u32).into_par_iter().map(sketch).collect();
        Self { names: description.sides.each_ref().map(|side| naming_facts(description, side)), sketches, likeness }
    }

    /// The closest pair of names, and the overlap of their sketches.
    fn closest(&self, [left, right]: Pair) -> Option<([&Fact; 2], f32)> {
        let pairs = self.names[LEFT][left].iter().flat_map(|a| self.names[RIGHT][right].iter().map(move |b| [a, b]));
        let scored = pairs.map(|facts| {
            let [a, b] = facts.map(|fact| &self.sketches[fact.value as usize]);
            let count = |combine: fn(u64, u64) -> u64| {
                a.iter().zip(b).map(|(&a, &b)| combine(a, b).count_ones()).sum::<u32>() as f32
            };
            let (shared, all) = (count(|a, b| a & b), count(|a, b| a | b));
            (facts, 2.0 * shared / (shared + all + 2.0))
        });
        scored.reduce(|best, next| if next.1 > best.1 { next } else { best })
    }
}

impl Signal for Names {
    fn columns(&self) -> Vec<Column> {
        let names = |aspect, prior| Column::new("names", aspect, prior);
        vec![
            names("cover", 1.0),
            names("containment", 0.5),
            names("equal", 0.5),
            names("numbers", 1.0),
            Column::new("substring", "", 1.0),
            Column::new("edits", "", 1.0),
        ]
    }

    fn scorer<'a>(&'a self, description: &'a Description) -> Scorer<'a> {
        let lexicon = &description.lexicon;
        Box::new(move |left, rights, scores| {
            for (&right, scores) in rights.iter().zip(scores.as_chunks_mut::<6>().0) {
                let Some(([a, b], overlap)) = self.closest([left, right]) else { continue };
                let alike = self.likeness.of(lexicon, a.value, b.value);
                let (a, b) = (lexicon.keys.get(a.value), lexicon.keys.get(b.value));
                let is_edited = overlap >= MIN_EDITED_OVERLAP && a.len().max(b.len()) <= MAX_EDITED_BYTES;
                let edits = if is_edited || a == b {
                    (2.0 * edit_similarity(a.as_bytes(), b.as_bytes()) - 1.0).max(0.0)
                } else {
                    0.0
                };
                *scores = [
                    alike.both,
                    alike.either,
                    f32::from(a == b),
                    -f32::from(alike.numbers_differ),
                    substring::similarity(a, b, SUBSTRING_DEPTH),
                    edits,
                ];
            }
        })
    }

    fn details(&self, description: &Description, pair: Pair, _: usize) -> Vec<Detail> {
        self.closest(pair).map(|(facts, _)| Detail::of_facts(description, facts, 1.0)).into_iter().collect()
    }
}
