//! Nearest neighbours of dense vectors, by tiled matrix products.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::Result;
use crate::best::{by_score, push_best};

const QUERY_TILE: usize = 256;
const TARGET_TILE: usize = 1024;

/// Turns texts into vectors.
pub(crate) trait Embedder: Sync {
    fn embed(&self, texts: &[String]) -> Result<Vectors>;
}

/// Vectors of one length, one after another.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Vectors {
    pub width: usize,
    pub values: Vec<f32>,
}

pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    const LANES: usize = 16;
    // Independent sums, which the compiler turns into SIMD.
    let mut sums = [0.0; LANES];
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    for (a, b) in a.iter().zip(b) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

pub(crate) fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

pub(crate) fn add_scaled(sum: &mut [f32], vector: &[f32], scale: f32) {
    sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += scale * value);
}

/// Scales to length 1, and gives the length that it had. A zero vector stays as it is.
pub(crate) fn normalise(vector: &mut [f32]) -> f32 {
    let length = dot(vector, vector).sqrt().max(1e-12);
    vector.iter_mut().for_each(|value| *value /= length);
    length
}

impl Vectors {
    pub fn zeros(count: usize, width: usize) -> Self {
        Self { width, values: vec![0.0; count * width] }
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width.max(1)
    }

    pub fn row(&self, index: u32) -> &[f32] {
        &self.values[index as usize * self.width..][..self.width]
    }

    pub fn row_mut(&mut self, index: u32) -> &mut [f32] {
        &mut self.values[index as usize * self.width..][..self.width]
    }

    pub fn par_rows_mut(&mut self) -> impl IndexedParallelIterator<Item = (usize, &mut [f32])> {
        self.values.par_chunks_mut(self.width.max(1)).enumerate()
    }

    pub fn select(&self, rows: impl IntoIterator<Item = u32>) -> Self {
        Self { width: self.width, values: rows.into_iter().flat_map(|row| self.row(row)).copied().collect() }
    }

    pub fn matrix(&self) -> MatRef<'_, f32> {
        MatRef::from_row_major_slice(&self.values, self.len(), self.width)
    }

    /// Scales each vector to length 1, and gives the lengths that they had.
    pub fn normalise_rows(&mut self) -> Vec<f32> {
        self.par_rows_mut().map(|(_, row)| normalise(row)).collect()
    }

    /// Takes away the mean and scales each vector to length 1. Sentence embeddings all lean one way.
    pub fn centre(&mut self) {
        let mut mean = vec![0.0; self.width];
        (0..self.len() as u32).for_each(|row| add_scaled(&mut mean, self.row(row), 1.0 / (self.len() + 1) as f32));
        self.par_rows_mut().for_each(|(_, row)| {
            add_scaled(row, &mean, -1.0);
            normalise(row);
        });
    }

    /// For each of these vectors, the `count` of `targets` with the largest dot products that `admits` allows, best first.
    pub fn nearest(
        &self,
        targets: &Self,
        count: usize,
        admits: impl Fn(u32, u32) -> bool + Sync,
    ) -> Vec<Vec<(u32, f32)>> {
        let tiles = (0..self.len()).into_par_iter().step_by(QUERY_TILE).flat_map_iter(|first| {
            let queries = self.matrix().subrows(first, QUERY_TILE.min(self.len() - first));
            let mut best = vec![(f32::MIN, Vec::new()); queries.nrows()];
            let mut products = vec![0.0; QUERY_TILE * TARGET_TILE];
            for start in (0..targets.len()).step_by(TARGET_TILE) {
                let width = TARGET_TILE.min(targets.len() - start);
                let products = &mut products[..queries.nrows() * width];
                let out = MatMut::from_row_major_slice_mut(products, queries.nrows(), width);
                matmul(out, Accum::Replace, queries, targets.matrix().subrows(start, width).transpose(), 1.0, Par::Seq);
                for ((query, (floor, kept)), scores) in (first as u32..).zip(&mut best).zip(products.chunks(width)) {
                    for (target, &score) in (start as u32..).zip(scores) {
                        if score > *floor && admits(query, target) {
                            *floor = push_best(kept, (target, score), count).unwrap_or(*floor);
                        }
                    }
                }
            }
            best.into_iter().map(move |(_, mut kept)| {
                kept.sort_unstable_by(by_score);
                kept.truncate(count);
                kept
            })
        });
        tiles.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tiled_search_equals_brute_force() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut vectors =
            |count: usize| Vectors { width: 20, values: (0..count * 20).map(|_| random.f32() - 0.5).collect() };
        let (queries, targets) = (vectors(300), vectors(1100));
        for (query, found) in (0..).zip(queries.nearest(&targets, 4, |_, target| target % 5 != 0)) {
            let mut all: Vec<_> = (0..1100)
                .filter(|target| target % 5 != 0)
                .map(|target| (target, dot(queries.row(query), targets.row(target))))
                .collect();
            all.sort_unstable_by(by_score);
            assert_eq!(found.len(), 4);
            assert!(found.iter().zip(all).all(|(found, best)| (found.1 - best.1).abs() < 1e-5));
        }
    }
}
