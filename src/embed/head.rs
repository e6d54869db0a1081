//! From the vectors of a text's tokens to the text's own: pooling, dense layers and normalising.

use super::Precision;
use super::linear::Linear;
use super::recipe::{Pooling, Recipe, Step, failed};
use super::weights::Weights;
use crate::Result;
use crate::vectors::{add_scaled, normalise};

enum Layer {
    Dense { linear: Linear, has_tanh: bool },
    Normalise,
}

pub(super) struct Head {
    poolings: Vec<Pooling>,
    layers: Vec<Layer>,
    token_width: usize,
    /// The length of a text's vector.
    pub width: usize,
}

impl Head {
    pub fn load(recipe: &Recipe) -> Result<Self> {
        let token_width = recipe.network.hidden_size;
        let (mut width, mut layers) = (token_width * recipe.poolings.len(), Vec::new());
        for step in &recipe.steps {
            let &Step::Dense { weights: ref path, inputs, outputs, has_bias, has_tanh } = step else {
                layers.push(Layer::Normalise);
                continue;
            };
            if inputs != width {
                return Err(failed(path)(format!("it takes {inputs} numbers, and gets {width}")));
            }
            let weights = Weights::open(path)?;
            let matrix = weights.read("linear.weight", inputs.saturating_mul(outputs))?;
            let bias = if has_bias { weights.read("linear.bias", outputs)? } else { vec![0.0; outputs] };
            layers.push(Layer::Dense { linear: Linear::new(matrix, bias, Precision::Exact), has_tanh });
            width = outputs;
        }
        Ok(Self { poolings: recipe.poolings.clone(), layers, token_width, width })
    }

    /// `tokens` has one row for each token of a text.
    pub fn apply(&self, tokens: &[f32]) -> Vec<f32> {
        let mut vector: Vec<f32> = self.poolings.iter().flat_map(|&pooling| self.pool(pooling, tokens)).collect();
        for layer in &self.layers {
            match layer {
                Layer::Normalise => _ = normalise(&mut vector),
                Layer::Dense { linear, has_tanh } => {
                    linear.apply(&std::mem::take(&mut vector), &mut vector, &mut Default::default());
                    vector.iter_mut().filter(|_| *has_tanh).for_each(|value| *value = value.tanh());
                }
            }
        }
        vector
    }

    fn pool(&self, pooling: Pooling, tokens: &[f32]) -> Vec<f32> {
        let count = (tokens.len() / self.token_width) as f32;
        let mut pooled = vec![if pooling == Pooling::Max { f32::MIN } else { 0.0 }; self.token_width];
        for (position, row) in (1_u16..).map(f32::from).zip(tokens.chunks(self.token_width)) {
            match pooling {
                Pooling::Max => pooled.iter_mut().zip(row).for_each(|(largest, value)| *largest = largest.max(*value)),
                Pooling::First => add_scaled(&mut pooled, row, f32::from(position == 1.0)),
                Pooling::Last => add_scaled(&mut pooled, row, f32::from(position == count)),
                Pooling::Mean => add_scaled(&mut pooled, row, count.recip()),
                Pooling::MeanOverRoot => add_scaled(&mut pooled, row, count.sqrt().recip()),
                Pooling::WeightedMean => add_scaled(&mut pooled, row, 2.0 * position / (count * (count + 1.0))),
            }
        }
        pooled
    }
}
