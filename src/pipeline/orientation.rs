//! Which graph is on the left.

use crate::Graph;
use crate::records::{Description, Pair};

/// Whether the source is the matcher's right side. The smaller graph goes left, so swapping them changes nothing.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Orientation {
    pub is_swapped: bool,
}

impl Orientation {
    pub(super) fn of(source: &Graph, target: &Graph) -> Self {
        let texts = |graph| Graph::iris(graph).map(move |id| Graph::text(graph, id));
        let by_size = source.iris().len().cmp(&target.iris().len()).then(source.len().cmp(&target.len()));
        Self { is_swapped: by_size.then_with(|| texts(source).cmp(texts(target))).is_gt() }
    }

    /// From source and target to left and right, or back.
    pub fn turn<T>(self, [a, b]: [T; 2]) -> [T; 2] {
        if self.is_swapped { [b, a] } else { [a, b] }
    }

    pub fn find(self, description: &Description, source: &str, target: &str) -> Option<Pair> {
        let [left, right] = self.turn([source, target]);
        Some([description.sides[0].find(left)?, description.sides[1].find(right)?])
    }
}
