//! The two sides of a job, and pairs of their nodes.

pub(crate) const LEFT: usize = 0;
pub(crate) const RIGHT: usize = 1;
pub(crate) const SIDES: [usize; 2] = [LEFT, RIGHT];

/// Works on the two sides in parallel.
pub(crate) fn on_both_sides<T: Send>(work: impl Fn(usize) -> T + Sync) -> [T; 2] {
    rayon::join(|| work(LEFT), || work(RIGHT)).into()
}

/// A left node and a right node.
pub(crate) type Pair = [u32; 2];

/// The pair of `node` on `side` and `other` on the other side.
pub(crate) fn pair(side: usize, node: u32, other: u32) -> Pair {
    if side == LEFT { [node, other] } else { [other, node] }
}
