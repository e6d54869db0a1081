//! Which entities may be paired.

use crate::records::{Copies, Description, EntityKind, Pair, SIDES, Sort};

const KINDS: u8 = 3;
/// A graph is a terminology if it has this many bare classes for each individual.
const CLASSES_OF_A_TERMINOLOGY: usize = 5;
/// A job is large if it has more entities than this.
const LARGE: usize = 400_000;

/// A bit for each kind that a side's entities may be linked with.
///
/// The classes of a terminology stand for things, which another graph may well model as individuals. So do any bare
/// classes where the other graph has none.
fn kinds(description: &Description, at: usize) -> impl Fn(Sort) -> u8 {
    let count = |side: usize, sort: Sort| description.sides[side].sorts.iter().filter(|&&own| own == sort).count();
    let stand_for_things = count(at, Sort::BareClass) >= CLASSES_OF_A_TERMINOLOGY * count(at, Sort::Individual)
        || count(1 - at, Sort::BareClass) + count(1 - at, Sort::UsedClass) == 0;
    move |sort| {
        1 << sort.kind() as u8 | u8::from(sort == Sort::BareClass && stand_for_things) << EntityKind::Instance as u8
    }
}

/// Entities may be paired if they have a part in common. Each bit is a part.
pub(crate) struct Scope {
    parts: [Vec<u8>; 2],
    sizes: [usize; 2],
    is_one_graph: bool,
}

impl Scope {
    const OUTSIDE: u8 = 0;

    /// Where the user chose entities on both sides, the others are linked among themselves, to serve as evidence.
    pub fn of(description: &Description, copies: &Copies) -> Self {
        let is_split = description.sides.iter().all(|side| side.selected.is_some());
        let parts = SIDES.map(|at| {
            let side = &description.sides[at];
            let is_inside = |node: u32| side.is_candidate[node as usize] && copies.is_original(at, node);
            let kinds = kinds(description, at);
            let part = |node: u32| {
                let shift = if is_split && side.is_selected(node) { KINDS } else { 0 };
                if is_inside(node) { kinds(side.sorts[node as usize]) << shift } else { Self::OUTSIDE }
            };
            (0..side.len() as u32).map(part).collect()
        });
        Self::new(parts, description.is_one_graph())
    }

    #[cfg(test)]
    /// Every pair of two sides of these sizes.
    pub fn all(sizes: [usize; 2]) -> Self {
        Self::new(sizes.map(|size| vec![1; size]), false)
    }

    pub fn new(parts: [Vec<u8>; 2], is_one_graph: bool) -> Self {
        let sizes = parts.each_ref().map(|parts| parts.iter().filter(|&&part| part != Self::OUTSIDE).count());
        Self { parts, sizes, is_one_graph }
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
        Self::new(parts, self.is_one_graph)
    }

    /// Whether one search keeps the threads busy, and several at once would only take more memory.
    pub fn is_large(&self) -> bool {
        self.sizes.iter().sum::<usize>() > LARGE
    }

    pub fn includes(&self, side: usize, node: u32) -> bool {
        self.parts[side][node as usize] != Self::OUTSIDE
    }

    pub fn nodes(&self, side: usize) -> impl Iterator<Item = u32> + Clone {
        (0..self.parts[side].len() as u32).filter(move |&node| self.includes(side, node))
    }

    pub fn admits(&self, [left, right]: Pair) -> bool {
        self.parts[0][left as usize] & self.parts[1][right as usize] != 0 && !(self.is_one_graph && left == right)
    }

    pub fn size(&self, side: usize) -> usize {
        self.sizes[side]
    }

    /// How many entities the other side has for each of this one's.
    pub fn ratio(&self, side: usize) -> f32 {
        self.sizes[1 - side] as f32 / self.sizes[side].max(1) as f32
    }

    /// How many partners an entity of each side offers. The larger side offers fewer, as most of its entities have none.
    pub fn offers(&self, count: usize) -> [usize; 2] {
        // Within one graph, the other side would offer the same pairs.
        if self.is_one_graph && self.parts[0] == self.parts[1] {
            return [count, 0];
        }
        SIDES.map(|side| (count as f32 * self.ratio(side).min(1.0)).round() as usize)
    }
}
