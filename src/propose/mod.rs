//! Which pairs are worth comparing?
//!
//! Each signal offers its best few partners per entity, in both directions.

pub(crate) mod dense;
mod sparse;

pub(crate) use sparse::{Entry, Space, merge_terms};

use crate::describe::{Description, Pair, SIDES};

/// Which entities may be paired: those in the same part.
pub(crate) struct Scope {
    parts: [Vec<u8>; 2],
    sizes: [usize; 2],
    is_reflexive: bool,
}

impl Scope {
    const OUTSIDE: u8 = 0;

    /// Where the user chose entities on both sides, the others are linked among themselves, to serve as evidence.
    pub fn of(description: &Description) -> Self {
        let is_split = description.sides.iter().all(|side| side.selected.is_some());
        let parts = description.sides.each_ref().map(|side| {
            let part =
                |node: u32| u8::from(side.is_candidate[node as usize]) << u8::from(is_split && side.is_selected(node));
            (0..side.len() as u32).map(part).collect()
        });
        Self::new(parts, description.is_reflexive)
    }

    pub fn new(parts: [Vec<u8>; 2], is_reflexive: bool) -> Self {
        let sizes = parts.each_ref().map(|parts| parts.iter().filter(|&&part| part != Self::OUTSIDE).count());
        Self { parts, sizes, is_reflexive }
    }

    pub fn includes(&self, side: usize, node: u32) -> bool {
        self.parts[side][node as usize] != Self::OUTSIDE
    }

    pub fn admits(&self, [left, right]: Pair) -> bool {
        let part = self.parts[0][left as usize];
        part != Self::OUTSIDE && part == self.parts[1][right as usize] && !(self.is_reflexive && left == right)
    }

    /// How many entities the other side has for each of this one's.
    fn ratio(&self, side: usize) -> f32 {
        self.sizes[1 - side] as f32 / self.sizes[side].max(1) as f32
    }

    /// How many partners an entity of each side offers. The larger side offers fewer, as most of its entities have none.
    pub fn offers(&self, count: usize) -> [usize; 2] {
        SIDES.map(|side| (count as f32 * self.ratio(side).min(1.0)).round() as usize)
    }
}

/// The pair of `node` on `side` and `other` on the other side.
pub(crate) fn pair(side: usize, node: u32, other: u32) -> Pair {
    if side == 0 { [node, other] } else { [other, node] }
}

/// Keeps the `count` entries with the highest scores, in no order. Ties go to the lower number.
pub(crate) fn keep_best(scored: &mut Vec<(u32, f32)>, count: usize) {
    if scored.len() > count {
        scored.select_nth_unstable_by(count, by_score);
        scored.truncate(count);
    }
}

/// Adds an entry to a list that need keep only its `count` best. After a clear-out, gives the score to beat.
fn push_best(scored: &mut Vec<(u32, f32)>, entry: (u32, f32), count: usize) -> Option<f32> {
    scored.push(entry);
    (scored.len() > 2 * count + 8).then(|| {
        keep_best(scored, count);
        scored.iter().map(|entry| entry.1).fold(f32::MAX, f32::min)
    })
}

pub(crate) fn by_score(a: &(u32, f32), b: &(u32, f32)) -> std::cmp::Ordering {
    b.1.total_cmp(&a.1).then(a.0.cmp(&b.0))
}
