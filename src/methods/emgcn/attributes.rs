//! EMGCN's attribute alignment: a dictionary of properties, and how far two entities agree under it.

use std::collections::BTreeMap;

use crate::Result;
use crate::methods::Problem;
use crate::records::{Description, Fact, LEFT, Pair, RIGHT, Role, SIDES, Side, View};
use crate::value::text::readable;
use crate::vectors::Vectors;

/// What it adds to a pair's score to have the same attributes, and to have the same values in them.
const ATTRIBUTE_SHARE: f32 = 0.05;
const VALUE_SHARE: f32 = 0.5;
/// Two properties translate each other if each is the other's nearest, with this cosine.
const MIN_COSINE: f32 = 0.8;
/// Or if so many stable pairs have one value in both.
const MIN_AGREEMENTS: usize = 3;
/// Only so many of an entity's facts are read.
const MAX_FACTS: usize = 100;

pub(super) struct Attributes {
    /// From a left path to the right one that says the same.
    dictionary: BTreeMap<u32, u32>,
}

/// The name is the network's input, and no attribute.
fn is_attribute(side: &Side, path: u32) -> bool {
    side.paths[path as usize].view == View::Value && (Role::Alias..=Role::Key).contains(&side.role(path))
}

fn facts(side: &Side, node: u32) -> impl Iterator<Item = &Fact> + Clone {
    side.facts[node].iter().filter(|fact| is_attribute(side, fact.path)).take(MAX_FACTS)
}

/// Of two sorted sets.
fn jaccard<T: Ord>(a: &[T], b: &[T]) -> f32 {
    let shared = a.iter().filter(|item| b.binary_search(item).is_ok()).count();
    shared as f32 / (a.len() + b.len() - shared).max(1) as f32
}

impl Attributes {
    /// Pairs the properties by the meaning of their names.
    pub fn new(problem: &Problem<'_>) -> Result<Self> {
        let sides = &problem.description.sides;
        let paths = sides
            .each_ref()
            .map(|side| Vec::from_iter((0..side.paths.len() as u32).filter(|&path| is_attribute(side, path))));
        let Some(embedder) = problem.embedder.filter(|_| !paths.iter().any(Vec::is_empty)) else {
            return Ok(Self { dictionary: BTreeMap::new() });
        };
        let embed = |side: usize| -> Result<Vectors> {
            let names = Vec::from_iter(paths[side].iter().map(|&path| readable(&sides[side].path_label(path))));
            let mut vectors = embedder.embed(&names)?;
            vectors.normalise_rows();
            Ok(vectors)
        };
        let vectors = [embed(LEFT)?, embed(RIGHT)?];
        let [forward, backward] = SIDES.map(|side| vectors[side].nearest(&vectors[1 - side], 1, |_, _| true));
        let translation = |(row, nearest): (u32, &Vec<(u32, f32)>)| {
            let &(other, cosine) = nearest.first()?;
            let is_mutual = backward[other as usize].first()?.0 == row;
            (is_mutual && cosine >= MIN_COSINE).then(|| (paths[LEFT][row as usize], paths[RIGHT][other as usize]))
        };
        Ok(Self { dictionary: (0..).zip(&forward).filter_map(translation).collect() })
    }

    /// Gives each property the one in which the `stable` pairs most often have its value.
    pub fn learn_from(&mut self, description: &Description, stable: &[Pair]) {
        let mut agreements: BTreeMap<[u32; 2], usize> = BTreeMap::new();
        for pair in stable {
            let [lefts, rights] = SIDES.map(|side| facts(&description.sides[side], pair[side]));
            for left in lefts {
                for right in rights.clone().filter(|right| right.value == left.value) {
                    *agreements.entry([left.path, right.path]).or_default() += 1;
                }
            }
        }
        let mut agreements = Vec::from_iter(agreements.into_iter().filter(|entry| entry.1 >= MIN_AGREEMENTS));
        agreements.sort_by_key(|entry| entry.1);
        self.dictionary.extend(agreements.into_iter().map(|([left, right], _)| (left, right)));
    }

    /// Jaccard's index of the attributes that are in the dictionary, and of the words of their values.
    pub fn similarity(&self, description: &Description, pair: Pair) -> f32 {
        let [(left_paths, left_words), (right_paths, right_words)] = SIDES.map(|side| {
            let (mut paths, mut words) = (Vec::new(), Vec::new());
            for fact in facts(&description.sides[side], pair[side]) {
                let path = match side {
                    LEFT => self.dictionary.get(&fact.path),
                    _ => self.dictionary.values().find(|&&path| path == fact.path),
                };
                let Some(&path) = path else { continue };
                paths.push(path);
                words.extend(description.lexicon.words[fact.value].iter().map(|&word| (path, word)));
            }
            paths.sort_unstable();
            paths.dedup();
            words.sort_unstable();
            words.dedup();
            (paths, words)
        });
        ATTRIBUTE_SHARE * jaccard(&left_paths, &right_paths) + VALUE_SHARE * jaccard(&left_words, &right_words)
    }
}
