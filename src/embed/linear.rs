//! A dense layer, in the fastest form that the processor has.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::Precision;

pub(super) enum Linear {
    /// One row of weights for each output.
    Float { weights: Vec<f32>, bias: Vec<f32> },
    #[cfg(target_arch = "x86_64")]
    Bytes(super::quantised::Quantised),
}

impl Linear {
    pub fn new(weights: Vec<f32>, bias: Vec<f32>, precision: Precision) -> Self {
        #[cfg(target_arch = "x86_64")]
        if precision == Precision::Fastest
            && let Some(quantised) = super::quantised::Quantised::new(&weights, &bias)
        {
            return Self::Bytes(quantised);
        }
        let _ = precision;
        Self::Float { weights, bias }
    }

    /// `input` and `output` hold one row for each token.
    pub fn apply(&self, input: &[f32], output: &mut Vec<f32>) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Bytes(quantised) => quantised.apply(input, output),
            Self::Float { weights, bias } => {
                let inputs = weights.len() / bias.len();
                let tokens = input.len() / inputs;
                output.clear();
                (0..tokens).for_each(|_| output.extend_from_slice(bias));
                let weights = MatRef::from_row_major_slice(weights, bias.len(), inputs);
                let input = MatRef::from_row_major_slice(input, tokens, inputs);
                matmul(
                    MatMut::from_column_major_slice_mut(output, bias.len(), tokens),
                    Accum::Add,
                    weights,
                    input.transpose(),
                    1.0,
                    Par::Seq,
                );
            }
        }
    }
}
