//! The compared pairs, as the model sees them.

use rustc_hash::FxHashMap;

use super::Outcome;
use crate::resolve::Constraints;

/// A class of the left graph and one of the right.
pub(crate) type ClassPair = [u32; 2];

/// The classes of one graph, by number.
#[derive(Debug, Default)]
pub(crate) struct Classes {
    /// For each entity, its class.
    pub of_node: Vec<u32>,
    /// For each class, an entity to know it by.
    pub first_members: Vec<u32>,
    /// For each class, how many of its entities may be linked.
    pub sizes: Vec<u32>,
    /// For each class, the class of the other graph that has its name.
    pub namesakes: Vec<Option<u32>>,
}

pub(crate) struct Comparisons<'a> {
    /// Sorted.
    pub pairs: &'a [[u32; 2]],
    /// Pair after pair, one for each field.
    pub outcomes: &'a [Outcome],
    /// The same for pairs drawn at random, which show what strangers are like.
    pub strangers: &'a [Outcome],
    pub classes: &'a [Classes; 2],
    pub constraints: &'a Constraints,
    /// Where the left entities are a sample, how many of their graph each stands for. Otherwise 1.
    pub stands_for: f64,
}

impl Comparisons<'_> {
    pub fn row(&self, index: usize) -> &[Outcome] {
        let width = self.outcomes.len() / self.pairs.len();
        &self.outcomes[index * width..][..width]
    }

    pub fn class_pair(&self, index: usize) -> ClassPair {
        let [left, right] = self.pairs[index];
        [self.classes[0].of_node[left as usize], self.classes[1].of_node[right as usize]]
    }

    /// The numbers of the pairs of each class pair, in a fixed order.
    pub(super) fn by_class_pair(&self) -> Vec<(ClassPair, Vec<usize>)> {
        let mut groups: FxHashMap<ClassPair, Vec<usize>> = FxHashMap::default();
        for index in 0..self.pairs.len() {
            groups.entry(self.class_pair(index)).or_default().push(index);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_unstable_by_key(|group| group.0);
        groups
    }

    pub fn sizes(&self, classes: ClassPair) -> [f64; 2] {
        [0, 1].map(|side| self.size(side, classes[side]).max(1.0))
    }

    /// How many entities of a class may be linked.
    pub(super) fn size(&self, side: usize, class: u32) -> f64 {
        f64::from(self.classes[side].sizes[class as usize]) * if side == 0 { self.stands_for } else { 1.0 }
    }

    /// How many entities of each graph may be linked.
    pub(super) fn totals(&self) -> [f64; 2] {
        let classes = |side: usize| 0..self.classes[side].sizes.len() as u32;
        [0, 1].map(|side| classes(side).map(|class| self.size(side, class)).sum::<f64>().max(1.0))
    }

    /// Whether one of two classes has the name of a third, as with Language and Dialect where both graphs have Language.
    pub fn are_unlike(&self, classes: ClassPair) -> bool {
        [0, 1].into_iter().any(|side| {
            self.classes[side].namesakes[classes[side] as usize].is_some_and(|namesake| namesake != classes[1 - side])
        })
    }
}
