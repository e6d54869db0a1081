//! Within one graph, each entity's most alike others. Duplicates have the same ones, and stand apart from the rest.

use super::case::Case;
use crate::store::Rows;

/// Each entity's list has at most this many.
const NEAREST: usize = 16;

/// One of an entity's candidates.
#[derive(Clone, Copy, Default)]
pub(super) struct Near {
    pub node: u32,
    pub similarity: f32,
    /// That the two are one thing, by the matcher.
    pub probability: f32,
}

pub(super) struct Surroundings {
    /// Most alike first.
    pub nearest: Rows<Near>,
    /// For each entity, how many duplicates the matcher expects among all its candidates.
    pub duplicates: Vec<f32>,
}

impl Surroundings {
    pub fn new(case: &Case<'_>) -> Self {
        let (candidates, count) = (case.candidates, case.description.sides[0].len());
        let both_ways = candidates.pairs.iter().enumerate().flat_map(|(index, &[a, b])| {
            let (similarity, probability) = (candidates.similarities[index], case.resolution.probabilities[index]);
            [[a, b], [b, a]].map(|[own, node]| (own, Near { node, similarity, probability }))
        });
        let mut nearest = Rows::group(count, both_ways);
        let duplicates = nearest.iter().map(|row| row.iter().map(|near| near.probability).sum()).collect();
        nearest.shorten(|row| {
            row.sort_unstable_by(|a, b| b.similarity.total_cmp(&a.similarity).then(a.node.cmp(&b.node)));
            row.len().min(NEAREST)
        });
        Self { nearest, duplicates }
    }
}
