//! Which entities may be paired.

use crate::index::{Copies, Description, Pair, SIDES};

/// Entities may be paired if they are in the same part.
pub(crate) struct Scope {
    parts: [Vec<u8>; 2],
    sizes: [usize; 2],
    is_reflexive: bool,
}

impl Scope {
    const OUTSIDE: u8 = 0;

    /// Where the user chose entities on both sides, the others are linked among themselves, to serve as evidence.
    pub fn of(description: &Description, copies: &Copies) -> Self {
        let is_split = description.sides.iter().all(|side| side.selected.is_some());
        let parts = SIDES.map(|at| {
            let side = &description.sides[at];
            let is_inside = |node: u32| side.is_candidate[node as usize] && copies.is_original(at, node);
            let part = |node: u32| u8::from(is_inside(node)) << u8::from(is_split && side.is_selected(node));
            (0..side.len() as u32).map(part).collect()
        });
        Self::new(parts, description.is_reflexive)
    }

    #[cfg(test)]
    /// Every pair of two sides of these sizes.
    pub fn all(sizes: [usize; 2]) -> Self {
        Self::new(sizes.map(|size| vec![1; size]), false)
    }

    pub fn new(parts: [Vec<u8>; 2], is_reflexive: bool) -> Self {
        let sizes = parts.each_ref().map(|parts| parts.iter().filter(|&&part| part != Self::OUTSIDE).count());
        Self { parts, sizes, is_reflexive }
    }

    /// This scope with one member of each cluster.
    pub fn among(&self, cluster_of: &[u32]) -> Self {
        let parts = self.parts.each_ref().map(|parts| {
            (0..)
                .zip(parts)
                .zip(cluster_of)
                .map(|((node, &part), &cluster)| if node == cluster { part } else { Self::OUTSIDE })
                .collect()
        });
        Self::new(parts, self.is_reflexive)
    }

    pub fn includes(&self, side: usize, node: u32) -> bool {
        self.parts[side][node as usize] != Self::OUTSIDE
    }

    pub fn nodes(&self, side: usize) -> impl Iterator<Item = u32> + Clone {
        (0..self.parts[side].len() as u32).filter(move |&node| self.includes(side, node))
    }

    pub fn admits(&self, [left, right]: Pair) -> bool {
        let part = self.parts[0][left as usize];
        part != Self::OUTSIDE && part == self.parts[1][right as usize] && !(self.is_reflexive && left == right)
    }

    /// How many entities the other side has for each of this one's.
    pub fn ratio(&self, side: usize) -> f32 {
        self.sizes[1 - side] as f32 / self.sizes[side].max(1) as f32
    }

    /// How many partners an entity of each side offers. The larger side offers fewer, as most of its entities have none.
    pub fn offers(&self, count: usize) -> [usize; 2] {
        // Within one graph, the other side would offer the same pairs.
        if self.is_reflexive && self.parts[0] == self.parts[1] {
            return [count, 0];
        }
        SIDES.map(|side| (count as f32 * self.ratio(side).min(1.0)).round() as usize)
    }
}
