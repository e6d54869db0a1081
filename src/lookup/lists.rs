//! Numbered lists of bytes within the body of an index.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::blocks::{Blocks, u64_at};
use crate::Result;

/// The lists lie one after another. Then come the offsets in the body at which each starts, and at which the last ends.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Lists {
    offsets: usize,
    pub count: u32,
}

impl Lists {
    /// Adds to `body` one list for each of the `items`.
    pub fn append<T>(
        body: &mut Vec<u8>,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(T, &mut Vec<u8>),
    ) -> Self {
        let mut offsets = vec![body.len() as u64];
        for item in items {
            write(item, body);
            offsets.push(body.len() as u64);
        }
        let lists = Self { offsets: body.len(), count: offsets.len() as u32 - 1 };
        body.extend(offsets.into_iter().flat_map(u64::to_le_bytes));
        lists
    }

    pub fn get(self, blocks: &Blocks, number: u32) -> Result<Cow<'_, [u8]>> {
        if number >= self.count {
            return Err(blocks.damaged());
        }
        let at = self.offsets.saturating_add(8 * number as usize);
        let offsets = blocks.read(at..at.saturating_add(16))?;
        blocks.read(u64_at(&offsets, 0) as usize..u64_at(&offsets, 8) as usize)
    }

    /// Reads them all, in order.
    pub fn for_each(self, blocks: &Blocks, mut take: impl FnMut(&[u8]) -> Option<()>) -> Result<()> {
        let offsets = blocks.read(self.offsets..self.offsets.saturating_add(8 * self.count as usize + 8))?;
        let first = u64_at(&offsets, 0) as usize;
        let bytes = blocks.read(first..self.offsets)?;
        let offset = |number: usize| (u64_at(&offsets, 8 * number) as usize).checked_sub(first);
        let mut numbers = 0..self.count as usize;
        numbers
            .try_for_each(|number| take(bytes.get(offset(number)?..offset(number + 1)?)?))
            .ok_or_else(|| blocks.damaged())
    }

    /// In sorted lists, the number of the first that is not less than `bytes`.
    pub fn lower_bound(self, blocks: &Blocks, bytes: &[u8]) -> Result<u32> {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low + (high - low) / 2;
            match (*self.get(blocks, middle)?).cmp(bytes) {
                Ordering::Less => low = middle + 1,
                _ => high = middle,
            }
        }
        Ok(low)
    }
}
