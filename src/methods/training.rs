//! What the trained methods share: Adam, matrix products, propagation over a graph, and a check of gradients.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::Progress;
use crate::store::Rows;
use crate::vectors::{Vectors, add_scaled, dot};

/// Products are split into blocks of a fixed size, so that sums do not depend on the number of threads.
const BLOCK_ROWS: usize = 2048;

pub(crate) trait Objective {
    /// The loss on the batch of this `step`. Adds its gradient to `gradient`.
    fn loss(&self, parameters: &[f32], step: u64, gradient: &mut [f32]) -> f32;
}

pub(crate) struct Adam {
    rate: f32,
    step: u64,
    moments: Vec<(f32, f32)>,
}

impl Adam {
    pub fn new(parameters: usize, rate: f32) -> Self {
        Self { rate, step: 0, moments: vec![(0.0, 0.0); parameters] }
    }

    pub fn step(&mut self, objective: &impl Objective, parameters: &mut [f32]) {
        const DECAY: (f32, f32) = (0.9, 0.999);
        let mut gradient = vec![0.0; parameters.len()];
        objective.loss(parameters, self.step, &mut gradient);
        self.step += 1;
        let rate = self.rate * (1.0 - DECAY.1.powf(self.step as f32)).sqrt() / (1.0 - DECAY.0.powf(self.step as f32));
        for ((parameter, (mean, square)), slope) in parameters.iter_mut().zip(&mut self.moments).zip(gradient) {
            *mean += (1.0 - DECAY.0) * (slope - *mean);
            *square += (1.0 - DECAY.1) * (slope * slope - *square);
            *parameter -= rate * *mean / (square.sqrt() + 1e-10);
        }
    }
}

pub(crate) fn train(
    objective: &impl Objective,
    parameters: &mut [f32],
    (steps, rate): (u64, f32),
    progress: &dyn Progress,
) {
    progress.begin("train", Some(steps));
    let mut adam = Adam::new(parameters.len(), rate);
    for _ in 0..steps {
        adam.step(objective, parameters);
        progress.advance(1);
    }
}

/// A square matrix with `scale` on its diagonal.
pub(crate) fn identity(width: usize, scale: f32) -> Vec<f32> {
    (0..width * width).map(|at| if at % (width + 1) == 0 { scale } else { 0.0 }).collect()
}

/// `weights` as a matrix with this many rows.
pub(crate) fn matrix(weights: &[f32], rows: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(weights, rows, weights.len() / rows)
}

pub(crate) fn product(rows: &Vectors, weights: MatRef<'_, f32>) -> Vectors {
    let mut out = Vectors::zeros(rows.len(), weights.ncols());
    out.values.par_chunks_mut(BLOCK_ROWS * weights.ncols()).enumerate().for_each(|(block, out)| {
        let count = out.len() / weights.ncols();
        matmul(
            MatMut::from_row_major_slice_mut(out, count, weights.ncols()),
            Accum::Replace,
            rows.matrix().subrows(block * BLOCK_ROWS, count),
            weights,
            1.0,
            Par::Seq,
        );
    });
    out
}

/// Adds to the gradient of the weights of a [`product`], given its `inputs` and the `slopes` of its outputs.
pub(crate) fn add_weight_gradient(gradient: &mut [f32], inputs: &Vectors, slopes: &Vectors) {
    matmul(
        MatMut::from_row_major_slice_mut(gradient, inputs.width, slopes.width),
        Accum::Add,
        inputs.matrix().transpose(),
        slopes.matrix(),
        1.0,
        Par::Seq,
    );
}

/// Turns the slope of a `unit` vector into that of the vector of this `length` that it was made from.
pub(crate) fn through_normalising(slope: &mut [f32], unit: &[f32], length: f32) {
    let along = dot(slope, unit);
    slope
        .iter_mut()
        .zip(unit)
        .for_each(|(slope, unit)| *slope = if length > 1e-9 { (*slope - along * unit) / length } else { 0.0 });
}

/// One step of a graph convolution: the symmetrically normalised adjacency, with self-loops, times `vectors`.
pub(crate) fn propagate(neighbours: &Rows<u32>, vectors: &Vectors) -> Vectors {
    let scale = |node: u32| (neighbours[node].len() as f32 + 1.0).sqrt().recip();
    let mut out = Vectors::zeros(vectors.len(), vectors.width);
    out.par_rows_mut().for_each(|(node, sum)| {
        let node = node as u32;
        neighbours[node]
            .iter()
            .chain([&node])
            .for_each(|&other| add_scaled(sum, vectors.row(other), scale(node) * scale(other)));
    });
    out
}

/// Unit vectors in random directions.
pub(crate) fn random_vectors(count: usize, width: usize, seed: u64) -> Vectors {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut vectors = Vectors { width, values: (0..count * width).map(|_| random.f32() - 0.5).collect() };
    vectors.normalise_rows();
    vectors
}

/// Holds an objective's gradient to central differences.
#[cfg(test)]
pub(crate) fn assert_gradient(objective: &impl Objective, parameters: &[f32]) {
    const STEP: f32 = 1e-3;
    let mut gradient = vec![0.0; parameters.len()];
    objective.loss(parameters, 0, &mut gradient);
    let largest = gradient.iter().fold(0.0, |largest, slope| slope.abs().max(largest));
    assert!(largest > 1e-3, "the gradient vanishes, which proves nothing");
    for (at, slope) in gradient.iter().enumerate() {
        let [up, down] = [STEP, -STEP].map(|step| {
            let mut moved = parameters.to_vec();
            moved[at] += step;
            objective.loss(&moved, 0, &mut vec![0.0; moved.len()])
        });
        let numerical = (up - down) / (2.0 * STEP);
        assert!((numerical - slope).abs() < 0.02 * largest, "parameter {at}: {slope}, and numerically {numerical}");
    }
}
