//! Sparse vectors in four bytes for each term. They are the largest thing that a job holds.

use crate::store::Rows;

/// A term or a node, and its weight.
pub(crate) type Entry = (u32, f32);

/// A weight is a float of four bits of exponent and eight of mantissa, from 2⁻¹² up to 16. It is within 0.2%.
const WEIGHT_BITS: u32 = 12;
const WEIGHT_MASK: u32 = (1 << WEIGHT_BITS) - 1;
const DROPPED_BITS: u32 = 15;
const LEAST_WEIGHT: u32 = (1.0_f32 / 4096.0).to_bits();
/// The other bits hold the step from the term before. A longer step is split by entries with no weight.
const MAX_STEP: u32 = u32::MAX >> WEIGHT_BITS;

/// One vector for each node.
#[derive(Clone)]
pub(crate) struct SparseVectors(Rows<u32>);

/// `entries` are sorted by term.
fn pack(entries: impl Iterator<Item = Entry>, row: &mut Vec<u32>) {
    let mut last = 0;
    for (term, weight) in entries {
        while term - last > MAX_STEP {
            row.push(MAX_STEP << WEIGHT_BITS);
            last += MAX_STEP;
        }
        let rounded = (weight.to_bits().saturating_sub(LEAST_WEIGHT) + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS;
        row.push((term - last) << WEIGHT_BITS | rounded.clamp(1, WEIGHT_MASK));
        last = term;
    }
}

fn unpack(row: &[u32]) -> impl Iterator<Item = Entry> + Clone {
    let mut term = 0;
    row.iter().filter_map(move |&packed| {
        term += packed >> WEIGHT_BITS;
        let weight = packed & WEIGHT_MASK;
        (weight != 0).then(|| (term, f32::from_bits(LEAST_WEIGHT + (weight << DROPPED_BITS))))
    })
}

impl SparseVectors {
    /// Like [`Rows::build_with`]. `fill` gives each term once, with a positive weight.
    pub fn build_with<S: Send>(
        count: usize,
        scratch: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, u32, &mut Vec<Entry>) + Sync,
    ) -> Self {
        let scratch = || (scratch(), Vec::<Entry>::new());
        Self(Rows::build_with(count, scratch, |(scratch, entries), node, row| {
            fill(scratch, node, entries);
            entries.sort_unstable_by_key(|entry| entry.0);
            pack(entries.drain(..), row);
        }))
    }

    pub fn build(count: usize, fill: impl Fn(u32, &mut Vec<Entry>) + Sync) -> Self {
        Self::build_with(count, || (), |(), node, entries| fill(node, entries))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Sorted by term.
    pub fn of(&self, node: u32) -> impl Iterator<Item = Entry> + Clone {
        unpack(&self.0[node])
    }

    /// See [`Rows::fetch`].
    pub fn fetch(&self, nodes: &[u32]) {
        self.0.fetch(nodes.iter().copied());
    }

    /// Every entry, with its node.
    pub fn entries(&self) -> impl Iterator<Item = (u32, Entry)> + Clone {
        (0..).zip(self.0.iter()).flat_map(|(node, row)| unpack(row).map(move |entry| (node, entry)))
    }

    /// Changes each vector in place. `change` may set weights and remove entries.
    pub fn revise(&mut self, change: impl Fn(&mut Vec<Entry>) + Sync + Send) {
        self.0.shorten_with(<(Vec<Entry>, Vec<u32>)>::default, |(entries, packed), row| {
            entries.extend(unpack(row));
            change(entries);
            packed.clear();
            pack(entries.drain(..), packed);
            row[..packed.len()].copy_from_slice(packed);
            packed.len()
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_map;

    use super::*;

    #[test]
    fn terms_come_back_exactly_and_weights_nearly_however_far_apart_they_are() {
        crate::testing::check(btree_map(0..20_000_000_u32, 0.001..15.0_f32, 0..40), |mut given| {
            let mut vectors = SparseVectors::build(1, |_, entries| entries.extend(given.clone().into_iter().rev()));
            vectors.revise(|entries| entries.retain(|entry| entry.0 % 3 != 0));
            given.retain(|term, _| term % 3 != 0);
            assert!(vectors.of(0).map(|entry| entry.0).eq(given.keys().copied()));
            assert!(vectors.of(0).all(|(term, weight)| (weight / given[&term] - 1.0).abs() < 0.002));
        });
    }
}
