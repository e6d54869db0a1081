//! The links of one round, as evidence for the next.

use crate::records::{Description, Pair, SIDES};
use crate::store::Rows;

/// No more links of one entity are evidence. Each would be copied to all its neighbours.
const MAX_LINKS: u8 = 32;

pub(crate) struct Linked {
    /// With their probabilities. The IRIs that both graphs use are among them.
    pub links: Vec<(Pair, f32)>,
    /// For each node, the numbers of its links.
    pub of_node: [Rows<u32>; 2],
}

impl Linked {
    pub fn new(description: &Description, found: impl Iterator<Item = (Pair, f32)>) -> Self {
        let mut counts = description.sides.each_ref().map(|side| vec![0_u8; side.len()]);
        let found = found.filter(|(pair, _)| {
            let has_room = SIDES.into_iter().all(|side| counts[side][pair[side] as usize] < MAX_LINKS);
            SIDES.into_iter().for_each(|side| counts[side][pair[side] as usize] += u8::from(has_room));
            has_room
        });
        let links: Vec<(Pair, f32)> = description.identical.iter().map(|&pair| (pair, 1.0)).chain(found).collect();
        let of_node = SIDES.map(|side| {
            Rows::group(description.sides[side].len(), (0..).zip(&links).map(|(link, (pair, _))| (pair[side], link)))
        });
        Self { links, of_node }
    }

    pub fn of(&self, side: usize, node: u32) -> impl Iterator<Item = (Pair, f32)> {
        self.of_node[side][node].iter().map(|&link| self.links[link as usize])
    }

    /// The probability that a node has a link.
    pub fn probability(&self, side: usize, node: u32) -> f32 {
        self.of(side, node).map(|(_, probability)| probability).sum::<f32>().min(1.0)
    }
}
