//! Logistic regression on sparse rows, with soft labels and a Gaussian prior.

const SWEEPS: usize = 60;
/// No step changes a weight by more than this, as the quadratic model holds only nearby.
const MAX_STEP: f64 = 1.5;

/// A feature's number and its value.
pub(crate) type Feature = (usize, f32);

/// The gradient and the Hessian of the log-loss at some weights.
#[derive(Clone)]
pub(crate) struct Curvature {
    gradient: Vec<f64>,
    /// Row after row.
    hessian: Vec<f64>,
}

impl Curvature {
    pub fn new(width: usize) -> Self {
        Self { gradient: vec![0.0; width], hessian: vec![0.0; width * width] }
    }

    /// Adds an example that counts `positive` times as a link and `negative` times as none.
    pub fn add(&mut self, features: &[Feature], log_odds: f64, positive: f64, negative: f64) {
        let probability = 1.0 / (1.0 + (-log_odds).exp());
        let slope = (positive + negative) * probability - positive;
        // Where the model is far off, the true curvature would give an endless step.
        let bend = ((positive + negative) * probability * (1.0 - probability)).max(slope.abs() / 4.0);
        if bend < 1e-5 {
            return;
        }
        let width = self.gradient.len();
        for &(row, value) in features {
            self.gradient[row] += slope * f64::from(value);
            for &(column, other) in features {
                self.hessian[row * width + column] += bend * f64::from(value * other);
            }
        }
    }

    /// With the examples of `other` too.
    pub fn joined(mut self, other: &Self) -> Self {
        let sums = self.gradient.iter_mut().chain(&mut self.hessian);
        sums.zip(other.gradient.iter().chain(&other.hessian)).for_each(|(sum, term)| *sum += term);
        self
    }

    /// One Newton step from `weights`, under a prior with these means and precisions.
    pub fn step(&self, weights: &[f32], means: &[f32], precisions: &[f64]) -> Vec<f32> {
        let width = weights.len();
        let mut slopes: Vec<f64> =
            (0..width).map(|at| self.gradient[at] + precisions[at] * f64::from(weights[at] - means[at])).collect();
        let mut step = vec![0.0; width];
        for _ in 0..SWEEPS {
            for at in 0..width {
                let row = &self.hessian[at * width..][..width];
                let change = -slopes[at] / (row[at] + precisions[at]);
                step[at] += change;
                slopes[at] += change * precisions[at];
                if row[at] > 0.0 {
                    slopes.iter_mut().zip(row).for_each(|(slope, bend)| *slope += change * bend);
                }
            }
        }
        let scale = MAX_STEP / step.iter().fold(MAX_STEP, |largest, change| change.abs().max(largest));
        weights.iter().zip(step).map(|(weight, change)| weight + (change * scale) as f32).collect()
    }
}
