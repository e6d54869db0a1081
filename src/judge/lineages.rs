//! The ancestors of each term, and its likeliest partners.

use super::case::Entry;
use crate::pair::SIDES;
use crate::records::{Description, Side};
use crate::store::Rows;

/// Only the nearest so many ancestors are read.
const MAX_ANCESTORS: usize = 24;

pub(super) struct Lineages {
    pub parents: [Rows<u32>; 2],
    /// Nearest first.
    pub ancestors: [Rows<u32>; 2],
    /// The nodes of the other graph that the matcher links each with.
    pub partners: [Rows<u32>; 2],
}

impl Lineages {
    /// `None` unless both graphs have a hierarchy.
    pub fn new(description: &Description, shortlist: &[Entry]) -> Option<Self> {
        let (sides, steps) = (&description.sides, description.sides.each_ref().map(Side::steps_to_parents));
        if steps.iter().any(Vec::is_empty) {
            return None;
        }
        let parents = SIDES.map(|side| Rows::group(sides[side].len(), steps[side].iter().copied()));
        let ancestors = parents.each_ref().map(|parents| {
            Rows::build(parents.len(), |node, found| {
                let (mut next, mut visited) = (Some(node), 0);
                while let Some(below) = next {
                    for &parent in &parents[below] {
                        if parent != node && found.len() < MAX_ANCESTORS && !found.contains(&parent) {
                            found.push(parent);
                        }
                    }
                    (next, visited) = (found.get(visited).copied(), visited + 1);
                }
            })
        });
        let links = shortlist.iter().filter(|entry| entry.probability > 0.5).map(|entry| entry.pair);
        let partners =
            SIDES.map(|side| Rows::group(sides[side].len(), links.clone().map(|pair| (pair[side], pair[1 - side]))));
        Some(Self { parents, ancestors, partners })
    }

    /// Whether one of two nodes of a side lies above the other, or they have a parent in common.
    pub fn are_related(&self, side: usize, [a, b]: [u32; 2]) -> bool {
        self.ancestors[side][a].contains(&b)
            || self.ancestors[side][b].contains(&a)
            || self.parents[side][a].iter().any(|parent| self.parents[side][b].contains(parent))
    }
}
