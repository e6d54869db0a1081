//! How are networks trained? On candle, which gives the gradients. The default method needs none of this.
//!
//! All randomness comes from seeded generators, so training gives the same weights each time.

pub(crate) mod graph_embedding;

use candle_core::{D, DType, Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW};
use fastrand::Rng;

use crate::vectors::Vectors;
use crate::{Error, Progress};

pub(crate) type Result<T> = candle_core::Result<T>;

/// The slope of the leaky rectifier below 0.
const LEAK: f64 = 0.2;
const ENCODED_AT_ONCE: usize = 256;

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self::Input(format!("the training failed: {error}"))
    }
}

pub(crate) fn matrix(values: Vec<f32>, columns: usize) -> Result<Tensor> {
    let rows = values.len() / columns;
    Tensor::from_vec(values, (rows, columns), &Device::Cpu)
}

pub(crate) fn tensor(vectors: Vectors) -> Result<Tensor> {
    matrix(vectors.values, vectors.width)
}

pub(crate) fn vectors(rows: &Tensor) -> Result<Vectors> {
    Ok(Vectors { width: rows.dim(1)?, values: rows.flatten_all()?.to_vec1()? })
}

/// The rows that `encode` gives for all of so many nodes. It gets a few at a time.
pub(crate) fn encode_all(count: usize, mut encode: impl FnMut(&[u32]) -> Result<Tensor>) -> Result<Vectors> {
    let mut all = Vectors::default();
    for nodes in Vec::from_iter(0..count as u32).chunks(ENCODED_AT_ONCE) {
        let encoded = vectors(&encode(nodes)?)?;
        all.width = encoded.width;
        all.values.extend(encoded.values);
    }
    Ok(all)
}

pub(crate) fn numbers(numbers: impl IntoIterator<Item = u32>) -> Result<Tensor> {
    Tensor::from_iter(numbers, &Device::Cpu)
}

/// Scales each row to length 1. A row of zeros stays as it is.
pub(crate) fn unit(rows: &Tensor) -> Result<Tensor> {
    rows.broadcast_mul(&(rows.sqr()?.sum_keepdim(D::Minus1)? + 1e-8)?.powf(-0.5)?)
}

pub(crate) fn leaky(values: &Tensor) -> Result<Tensor> {
    (values.relu()? * (1.0 - LEAK))? + (values * LEAK)?
}

/// Unit vectors in random directions.
pub(crate) fn random_vectors(count: usize, width: usize, random: &mut Rng) -> Vectors {
    let mut vectors = Vectors { width, values: (0..count * width).map(|_| random.f32() - 0.5).collect() };
    vectors.normalise_rows();
    vectors
}

/// Weights that keep the variance of what passes through them.
pub(crate) fn random_weights(inputs: usize, outputs: usize, random: &mut Rng) -> Result<Var> {
    let bound = (3.0 / inputs as f32).sqrt();
    Var::from_tensor(&matrix((0..inputs * outputs).map(|_| bound * (2.0 * random.f32() - 1.0)).collect(), outputs)?)
}

pub(crate) fn filled(rows: usize, columns: usize, value: f32) -> Result<Var> {
    Var::from_tensor(&matrix(vec![value; rows * columns], columns)?)
}

pub(crate) fn identity(width: usize) -> Result<Var> {
    Var::from_tensor(&Tensor::eye(width, DType::F32, &Device::Cpu)?)
}

/// The mean cross-entropy where each row's right answer has its score in `right`, and its wrong ones in `wrong`.
pub(crate) fn contrastive_loss(right: &Tensor, wrong: &Tensor) -> Result<Tensor> {
    (Tensor::cat(&[right, wrong], 1)?.log_sum_exp(1)? - right.squeeze(1)?)?.mean_all()
}

/// A network with one hidden layer and one output, which is 0 until it is trained.
pub(crate) struct Perceptron {
    hidden: Var,
    bias: Var,
    output: Var,
}

impl Perceptron {
    pub fn new(inputs: usize, hidden: usize, random: &mut Rng) -> Result<Self> {
        Ok(Self {
            hidden: random_weights(inputs, hidden, random)?,
            bias: filled(1, hidden, 0.0)?,
            output: filled(hidden, 1, 0.0)?,
        })
    }

    pub fn weights(&self) -> Vec<Var> {
        vec![self.hidden.clone(), self.bias.clone(), self.output.clone()]
    }

    /// A column with one value for each row.
    pub fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        rows.matmul(&self.hidden)?.broadcast_add(&self.bias)?.relu()?.matmul(&self.output)
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Schedule {
    pub steps: usize,
    /// Adam's learning rate.
    pub rate: f64,
}

impl Schedule {
    /// With no steps, unless the network `is_trained`.
    pub fn or_none(self, is_trained: bool) -> Self {
        Self { steps: if is_trained { self.steps } else { 0 }, ..self }
    }

    pub fn optimiser(self, weights: Vec<Var>) -> Result<AdamW> {
        AdamW::new(weights, ParamsAdamW { lr: self.rate, weight_decay: 0.0, ..ParamsAdamW::default() })
    }

    /// Lowers the `loss`, which gets the number of each step.
    pub fn train(
        self,
        weights: Vec<Var>,
        progress: &dyn Progress,
        mut loss: impl FnMut(usize) -> Result<Tensor>,
    ) -> Result<()> {
        progress.begin("train", Some(self.steps as u64));
        let mut optimiser = self.optimiser(weights)?;
        for step in 0..self.steps {
            optimiser.backward_step(&loss(step)?)?;
            progress.advance(1);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_perceptron_learns_exclusive_or() -> Result<()> {
        let inputs = matrix(vec![0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 2)?;
        let (wanted, network) = (matrix(vec![0.0, 1.0, 1.0, 0.0], 1)?, Perceptron::new(2, 16, &mut Rng::with_seed(0))?);
        let error = |_| (network.apply(&inputs)? - &wanted)?.sqr()?.mean_all();
        assert_eq!(error(0)?.to_scalar::<f32>()?, 0.5);
        Schedule { steps: 300, rate: 0.02 }.train(network.weights(), &crate::Silent, error)?;
        assert!(error(0)?.to_scalar::<f32>()? < 1e-3);
        Ok(())
    }
}
