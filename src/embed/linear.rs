//! A dense layer, in floats or in 8-bit integers.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use crate::vectors::quantised::{Quantised, Scratch};

/// One row of weights for each output.
enum Matrix {
    Floats(Vec<f32>),
    Bytes(Quantised),
}

pub(super) struct Linear {
    weights: Matrix,
    bias: Vec<f32>,
}

impl Linear {
    pub fn new(weights: Vec<f32>, bias: Vec<f32>, precision: Precision) -> Self {
        let weights = match precision {
            Precision::Exact => Matrix::Floats(weights),
            Precision::Fastest => Matrix::Bytes(Quantised::new(&weights, weights.len() / bias.len())),
        };
        Self { weights, bias }
    }

    /// `input` and `output` hold one row for each token.
    #[inline(always)]
    pub fn apply(&self, input: &[f32], output: &mut Vec<f32>, scratch: &mut Scratch) {
        self.apply_then(input, output, scratch, |value| value);
    }

    /// The same, with an `activation` on each output.
    #[inline(always)]
    pub fn apply_then(
        &self,
        input: &[f32],
        output: &mut Vec<f32>,
        scratch: &mut Scratch,
        activation: impl Fn(f32) -> f32,
    ) {
        let outputs = self.bias.len();
        match &self.weights {
            Matrix::Bytes(weights) => weights.multiply_then(
                input,
                output,
                scratch,
                #[inline(always)]
                |row| self.finish(row, &activation),
            ),
            Matrix::Floats(weights) => {
                let inputs = weights.len() / outputs;
                let tokens = input.len() / inputs;
                output.resize(tokens * outputs, 0.0);
                matmul(
                    MatMut::from_column_major_slice_mut(output, outputs, tokens),
                    Accum::Replace,
                    MatRef::from_row_major_slice(weights, outputs, inputs),
                    MatRef::from_row_major_slice(input, tokens, inputs).transpose(),
                    1.0,
                    Par::Seq,
                );
                for row in output.chunks_mut(outputs) {
                    self.finish(row, &activation);
                }
            }
        }
    }

    #[inline(always)]
    fn finish(&self, row: &mut [f32], activation: &impl Fn(f32) -> f32) {
        for (value, bias) in row.iter_mut().zip(&self.bias) {
            *value = activation(*value + bias);
        }
    }
}

/// How exactly the encoder computes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// 32-bit floats, on any processor.
    Exact,
    /// 8-bit integers, which are several times as fast.
    Fastest,
}
