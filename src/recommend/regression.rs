//! Logistic regression with soft labels, a Gaussian prior and weights that cannot be negative.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};

use crate::vectors::{Vectors, add_scaled, dot, sigmoid};

const SWEEPS: usize = 300;
const HALVINGS: usize = 8;

/// The last column of each row is 1. Its weight, the intercept, may be negative.
#[derive(Default)]
pub(crate) struct Examples {
    pub rows: Vectors,
    /// The probability of a link, and how many pairs the row stands for.
    pub labels: Vec<(f32, f32)>,
}

pub(crate) struct Prior<'a> {
    pub mean: &'a [f32],
    /// One over the variance of each weight.
    pub precision: &'a [f32],
}

impl Prior<'_> {
    fn precision(&self, column: usize) -> f64 {
        f64::from(self.precision[column])
    }
}

impl Examples {
    fn iter(&self) -> impl Iterator<Item = (&[f32], (f32, f32))> {
        self.rows.values.chunks(self.rows.width).zip(self.labels.iter().copied())
    }

    fn loss(&self, prior: &Prior<'_>, weights: &[f32]) -> f64 {
        let data = self.iter().map(|(row, (label, count))| {
            let score = dot(row, weights);
            f64::from(count * (score.max(0.0) + (-score.abs()).exp().ln_1p() - label * score))
        });
        let distance =
            (0..weights.len()).map(|at| prior.precision(at) * f64::from(weights[at] - prior.mean[at]).powi(2) / 2.0);
        data.sum::<f64>() + distance.sum::<f64>()
    }

    /// Improves `weights` by at most this many Newton `steps`.
    pub fn fit(&self, prior: &Prior<'_>, weights: &mut [f32], steps: usize) {
        let width = weights.len();
        let mut scaled = Vectors::zeros(self.labels.len(), width);
        let mut loss = self.loss(prior, weights);
        for _ in 0..steps {
            let mut gradient = vec![0.0; width];
            for ((row, (label, count)), scaled) in self.iter().zip(scaled.values.chunks_mut(width)) {
                let probability = sigmoid(dot(row, weights));
                add_scaled(&mut gradient, row, count * (probability - label));
                let scale = (count * (probability * (1.0 - probability)).max(1e-7)).sqrt();
                scaled.iter_mut().zip(row).for_each(|(scaled, value)| *scaled = value * scale);
            }
            let mut hessian = Mat::zeros(width, width);
            matmul(&mut hessian, Accum::Replace, scaled.matrix().transpose(), scaled.matrix(), 1.0, Par::Seq);
            let mut step = bounded_step(&hessian, &gradient, prior, weights);
            let improved = (0..HALVINGS).find_map(|_| {
                let moved: Vec<f32> = weights.iter().zip(&step).map(|(weight, step)| weight + *step as f32).collect();
                step.iter_mut().for_each(|step| *step /= 2.0);
                Some((self.loss(prior, &moved), moved)).filter(|(new_loss, _)| *new_loss < loss)
            });
            let Some((new_loss, moved)) = improved else { return };
            weights.copy_from_slice(&moved);
            if std::mem::replace(&mut loss, new_loss) - new_loss < 1e-3 * new_loss {
                return;
            }
        }
    }
}

/// The step that minimises the quadratic model and leaves no weight below zero, by coordinate descent.
fn bounded_step(hessian: &Mat<f32>, gradient: &[f32], prior: &Prior<'_>, weights: &[f32]) -> Vec<f64> {
    let (width, intercept) = (weights.len(), weights.len() - 1);
    let entry = |row: usize, column: usize| {
        f64::from(hessian[(row, column)]) + if row == column { prior.precision(row) } else { 0.0 }
    };
    let slope = |at: usize| f64::from(gradient[at]) + prior.precision(at) * f64::from(weights[at] - prior.mean[at]);
    // The intercept is solved for exactly. That centres the columns, without which the descent would crawl.
    let pull = |at: usize| entry(at, intercept) / entry(intercept, intercept);
    let curvature: Vec<Vec<f64>> = (0..intercept)
        .map(|row| (0..intercept).map(|column| entry(row, column) - pull(row) * entry(intercept, column)).collect())
        .collect();
    let mut slopes: Vec<f64> = (0..intercept).map(|at| slope(at) - pull(at) * slope(intercept)).collect();
    let mut step = vec![0.0; width];
    for _ in 0..SWEEPS {
        let mut largest = 0.0_f64;
        for at in 0..intercept {
            let change = (-slopes[at] / curvature[at][at].max(1e-9)).max(-f64::from(weights[at]) - step[at]);
            step[at] += change;
            slopes.iter_mut().zip(&curvature[at]).for_each(|(slope, curvature)| *slope += change * curvature);
            largest = largest.max(change.abs());
        }
        if largest < 1e-3 {
            break;
        }
    }
    step[intercept] =
        -slope(intercept) / entry(intercept, intercept) - (0..intercept).map(|at| pull(at) * step[at]).sum::<f64>();
    step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_known_weights_and_keeps_them_positive() {
        let mut random = fastrand::Rng::with_seed(3);
        let values: Vec<f32> = (0..2000).flat_map(|_| [random.f32(), random.f32(), random.f32(), 1.0]).collect();
        let fitted = |truth: [f32; 4]| {
            let labels = values.chunks(4).map(|row| (sigmoid(dot(row, &truth)), 1.0)).collect();
            let mut weights = [0.0; 4];
            let examples = Examples { rows: Vectors { width: 4, values: values.clone() }, labels };
            examples.fit(&Prior { mean: &[0.0; 4], precision: &[1e-3; 4] }, &mut weights, 20);
            weights
        };
        let truth = [3.0, 0.5, 6.0, -5.0];
        assert!(fitted(truth).iter().zip(truth).all(|(found, known)| (found - known).abs() < 0.05));
        assert!(fitted([3.0, -2.0, 1.0, -1.0])[1].abs() < 1e-6);
    }
}
