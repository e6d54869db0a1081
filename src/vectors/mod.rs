//! Dense vectors: their arithmetic, and the search among them.

pub(crate) mod quantised;
mod search;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::Result;

/// The covariance is taken from about this many vectors of a side.
const COVARIANCE_SAMPLE: usize = 4000;
/// Whitening adds this share of the mean variance to each direction, and as much as this many unit vectors would.
/// So it leaves a small job's vectors nearly as they are.
const SHRINKAGE: f32 = 0.1;
const PRIOR_VARIANCE: f32 = 4.0;
const WHITENED_PER_TASK: usize = 256;

/// Turns texts into vectors.
pub(crate) trait Embedder: Sync {
    fn embed(&self, texts: &[String]) -> Result<Vectors>;

    /// Whether the model's table of token vectors can be read. That of a server cannot.
    fn has_token_vectors(&self) -> bool;

    /// The mean of each text's token vectors. It takes a hundredth of the time of [`Embedder::embed`].
    fn embed_tokens(&self, texts: &[String]) -> Result<Vectors>;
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

    #[cfg(feature = "training")]
    pub fn row_mut(&mut self, index: u32) -> &mut [f32] {
        &mut self.values[index as usize * self.width..][..self.width]
    }

    pub fn par_rows_mut(&mut self) -> impl IndexedParallelIterator<Item = (usize, &mut [f32])> {
        self.values.par_chunks_mut(self.width.max(1)).enumerate()
    }

    pub fn select(&self, rows: impl IntoIterator<Item = u32>) -> Self {
        let rows = rows.into_iter();
        let mut values = Vec::with_capacity(rows.size_hint().0 * self.width);
        rows.for_each(|row| values.extend_from_slice(self.row(row)));
        Self { width: self.width, values }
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
}

/// Makes all directions vary equally over both sets of centred vectors, so that the commonest do not drown the others.
pub(crate) fn whiten(sides: [&mut Vectors; 2]) {
    let width = sides[0].width;
    let (mut covariance, mut count) = (Mat::<f32>::zeros(width, width), 0);
    for side in &sides {
        let sample = side.select((0..side.len() as u32).step_by(side.len() / COVARIANCE_SAMPLE + 1));
        matmul(&mut covariance, Accum::Add, sample.matrix().transpose(), sample.matrix(), 1.0, Par::Seq);
        count += sample.len();
    }
    (0..width).for_each(|at| covariance[(at, at)] += SHRINKAGE * count as f32 / width as f32 + PRIOR_VARIANCE);
    // Only vectors that are not numbers can make this fail.
    let Ok(factor) = covariance.llt(faer::Side::Lower) else { return };
    for side in sides {
        side.values.par_chunks_mut(WHITENED_PER_TASK * width.max(1)).for_each(|rows| {
            let count = rows.len() / width;
            factor.L().solve_lower_triangular_in_place(MatMut::from_column_major_slice_mut(rows, width, count));
        });
        side.normalise_rows();
    }
}

/// The log-odds of a probability, up to what an `f32` can tell from certainty.
pub(crate) fn logit(probability: f32) -> f32 {
    (probability.max(f32::MIN_POSITIVE) / (1.0 - probability).max(1e-6)).ln()
}

/// A probability with these points added to its log-odds.
pub(crate) fn corrected(probability: f32, points: f32) -> f32 {
    if points == 0.0 { probability } else { sigmoid(logit(probability) + points) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whitening_levels_a_direction_that_drowns_the_others() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = || {
            let value = |at: usize| (random.f32() - 0.5) * if at.is_multiple_of(16) { 6.0 } else { 1.0 };
            let mut vectors = Vectors { width: 16, values: (0..16 * 2000).map(value).collect() };
            vectors.centre();
            vectors
        };
        let (mut left, mut right) = (draw(), draw());
        let first_share = |side: &Vectors| side.values.iter().step_by(16).map(|value| value * value).sum::<f32>() / 2e3;
        assert!(first_share(&left) > 0.5);
        whiten([&mut left, &mut right]);
        assert!(first_share(&left) < 0.15 && first_share(&right) < 0.15);
    }
}
