//! The links of one round, as evidence for the next.

use crate::describe::{Description, Pair, SIDES};
use crate::store::Rows;

/// From this probability up, a link teaches which properties and classes correspond.
const SURE: f32 = 0.8;

pub(crate) struct Partners {
    /// With their probabilities.
    pub links: Vec<(Pair, f32)>,
    /// For each node, the numbers of its links.
    pub of_node: [Rows<u32>; 2],
    /// How many of the links, at the start, are one IRI in both graphs.
    identical: usize,
}

impl Partners {
    pub fn new(description: &Description, found: impl Iterator<Item = (Pair, f32)>) -> Self {
        let links: Vec<(Pair, f32)> = description.identical.iter().map(|&pair| (pair, 1.0)).chain(found).collect();
        let of_node = SIDES.map(|side| {
            Rows::group(description.sides[side].len(), (0..).zip(&links).map(|(link, (pair, _))| (pair[side], link)))
        });
        Self { links, of_node, identical: description.identical.len() }
    }

    pub fn of(&self, side: usize, node: u32) -> impl Iterator<Item = (Pair, f32)> {
        self.of_node[side][node].iter().map(|&link| self.links[link as usize])
    }

    /// The probability that a node has a link.
    pub fn linked(&self, side: usize, node: u32) -> f32 {
        self.of(side, node).map(|(_, probability)| probability).sum::<f32>().min(1.0)
    }

    /// At most `count` sure links, evenly spread. An IRI that two different graphs describe is one.
    pub fn sure(&self, description: &Description, count: usize) -> Vec<Pair> {
        let is_described =
            |pair: Pair| SIDES.into_iter().all(|side| !description.sides[side].facts[pair[side]].is_empty());
        let identical =
            description.identical.iter().copied().filter(|&pair| !description.is_reflexive && is_described(pair));
        let found =
            self.links[self.identical..].iter().filter(|&&(_, probability)| probability >= SURE).map(|&(pair, _)| pair);
        let sure: Vec<Pair> = identical.take(found.clone().count().max(50)).chain(found).collect();
        sure.iter().copied().step_by(sure.len().div_ceil(count).max(1)).collect()
    }
}
