//! Many short lists in one allocation.

use std::ops::Index;

use rayon::prelude::*;

/// Rows are built in parallel this many at a time, which bounds the temporary memory.
const BUILD_BLOCK: usize = 1 << 14;
const ROWS_PER_TASK: usize = 256;

#[derive(Debug, Clone)]
pub(crate) struct Rows<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

/// Items are numbered in 32 bits, as terms and triples are. A job with more would need hundreds of gigabytes.
fn place(index: usize) -> u32 {
    u32::try_from(index).expect("fewer than 2³² items")
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T: Copy + Send + Sync> Rows<T> {
    /// Builds the rows in parallel. `fill` gets an empty row, and scratch space from `scratch`.
    pub fn build_with<S: Send>(
        count: usize,
        scratch: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, u32, &mut Vec<T>) + Sync,
    ) -> Self {
        let pool = Pool::new(scratch);
        let mut rows = Self::default();
        for block in (0..count).step_by(BUILD_BLOCK) {
            let end = count.min(block + BUILD_BLOCK);
            let parts: Vec<Self> = (block..end)
                .into_par_iter()
                .step_by(ROWS_PER_TASK)
                .map(|first| {
                    pool.with(|scratch| {
                        let (mut part, mut row) = (Self::default(), Vec::new());
                        for index in first..end.min(first + ROWS_PER_TASK) {
                            fill(scratch, index as u32, &mut row);
                            part.push(row.drain(..));
                        }
                        part
                    })
                })
                .collect();
            if block == 0 {
                // Growing step by step would copy all items, and touch twice the memory.
                let items: usize = parts.iter().map(|part| part.items.len()).sum();
                rows.reserve(count, items + (items + items / 4) * (count - end) / end);
            }
            for part in parts {
                let offset = rows.items.len();
                rows.starts.extend(part.starts[1..].iter().map(|&start| place(start as usize + offset)));
                rows.items.extend_from_slice(&part.items);
            }
        }
        rows.items.shrink_to_fit();
        rows
    }

    pub fn build(count: usize, fill: impl Fn(u32, &mut Vec<T>) + Sync) -> Self {
        Self::build_with(count, || (), |(), index, row| fill(index, row))
    }

    /// Sorts `(row, item)` entries into rows, keeping their order within each.
    pub fn group(count: usize, entries: impl Iterator<Item = (u32, T)> + Clone) -> Self
    where
        T: Default,
    {
        let mut starts = vec![0_u32; count + 1];
        entries.clone().for_each(|(row, _)| starts[row as usize + 1] += 1);
        (0..count).for_each(|row| starts[row + 1] = place(starts[row] as usize + starts[row + 1] as usize));
        let mut items = vec![T::default(); starts[count] as usize];
        // Each start moves on to its row's end, which is the next row's start.
        entries.for_each(|(row, item)| {
            items[starts[row as usize] as usize] = item;
            starts[row as usize] += 1;
        });
        starts.rotate_right(1);
        starts[0] = 0;
        Self { starts, items }
    }

    /// Makes room for this many more rows and items.
    pub fn reserve(&mut self, rows: usize, items: usize) {
        self.starts.reserve(rows);
        self.items.reserve(items);
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.starts.push(place(self.items.len()));
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn into_items(self) -> Vec<T> {
        self.items
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> + Clone {
        self.starts.windows(2).map(|span| &self.items[span[0] as usize..span[1] as usize])
    }

    /// Brings these rows into the cache, all at once. In a large job, waiting for one after another takes most of the time.
    pub fn fetch(&self, rows: impl Iterator<Item = u32>) {
        for row in rows {
            let items = &self[row];
            for at in [0, items.len() / 3, items.len() * 2 / 3, items.len().wrapping_sub(1)] {
                std::hint::black_box(items.get(at).copied());
            }
        }
    }

    /// Every item, with the number of its row.
    pub fn entries(&self) -> impl Iterator<Item = (u32, T)> + Clone {
        (0..).zip(self.iter()).flat_map(|(row, items)| items.iter().map(move |&item| (row, item)))
    }

    /// Changes each row in place, in parallel.
    pub fn for_each_mut(&mut self, change: impl Fn(&mut [T]) + Sync + Send) {
        self.rows_mut().into_par_iter().for_each(change);
    }

    /// Changes each row in place, in parallel, and cuts it to the length that `change` gives.
    pub fn shorten(&mut self, change: impl Fn(&mut [T]) -> usize + Sync + Send) {
        self.shorten_with(|| (), |(), row| change(row));
    }

    /// The same with scratch space.
    pub fn shorten_with<S>(
        &mut self,
        scratch: impl Fn() -> S + Sync + Send,
        change: impl Fn(&mut S, &mut [T]) -> usize + Sync + Send,
    ) {
        let lengths: Vec<usize> = self.rows_mut().into_par_iter().map_init(scratch, change).collect();
        let mut end = 0;
        for (start, length) in self.starts.iter_mut().zip(lengths) {
            self.items.copy_within(*start as usize..*start as usize + length, end);
            *start = place(end);
            end += length;
        }
        self.starts.pop();
        self.starts.push(place(end));
        self.items.truncate(end);
        self.items.shrink_to_fit();
    }

    fn rows_mut(&mut self) -> Vec<&mut [T]> {
        let mut rest = self.items.as_mut_slice();
        self.starts.windows(2).filter_map(|span| rest.split_off_mut(..(span[1] - span[0]) as usize)).collect()
    }
}

impl<T> Index<u32> for Rows<T> {
    type Output = [T];

    #[inline]
    fn index(&self, row: u32) -> &[T] {
        &self.items[self.starts[row as usize] as usize..self.starts[row as usize + 1] as usize]
    }
}

/// Scratch space that is made once per thread, not once per task, because it can be as large as a graph.
pub(crate) struct Pool<S, F> {
    free: std::sync::Mutex<Vec<S>>,
    make: F,
}

impl<S, F: Fn() -> S> Pool<S, F> {
    pub fn new(make: F) -> Self {
        Self { free: std::sync::Mutex::default(), make }
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut S) -> R) -> R {
        let free = || self.free.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let reused = free().pop();
        let mut scratch = reused.unwrap_or_else(&self.make);
        let result = work(&mut scratch);
        free().push(scratch);
        result
    }
}
