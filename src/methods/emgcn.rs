//! EMGCN (Tam et al. 2021): a graph convolutional network with one set of weights for both graphs, trained to bring
//! neighbours together and push strangers apart. Every layer's embedding counts in the score, and so do attributes.
//!
//! Departures: the input is a multilingual model's vector of the name, not translated word vectors. The weights start
//! as the identity. Attributes are compared as whole values, with no learnt dictionary. CSLS reranks the ten nearest.
//! The refinement is one pass, which credits a pair with the stable pairs among its neighbours and does not retrain.

use super::training::{
    Objective, add_weight_gradient, identity, matrix, product, propagate, through_normalising, train,
};
use super::{Aligner, Ranked, chosen, mutual_best, nearest_pairs, text_vectors};
use crate::index::{Description, LEFT, Pair, RIGHT, SIDES, Side};
use crate::search::Scope;
use crate::search::terms;
use crate::store::Rows;
use crate::vectors::Embedder;
use crate::vectors::{Vectors, add_scaled, dot};
use crate::{Progress, Result};

const LAYERS: usize = 2;
/// The share of the input and of each layer in the score.
const SHARES: [f32; LAYERS + 1] = [0.3, 0.35, 0.35];
const ATTRIBUTE_SHARE: f32 = 0.25;
const REFINEMENT_SHARE: f32 = 0.3;
/// Strangers are pushed apart down to this cosine.
const MARGIN: f32 = 0.1;
const STRANGERS: usize = 3;
const SCHEDULE: (u64, f32) = (8, 3e-4);

pub(super) struct Emgcn;

struct Network {
    neighbours: [Rows<u32>; 2],
    inputs: [Vectors; 2],
}

impl Network {
    /// For each layer, what it gathered from the neighbours and what it made of that.
    fn forward(&self, side: usize, parameters: &[f32]) -> Vec<[Vectors; 2]> {
        let mut layers: Vec<[Vectors; 2]> = Vec::new();
        for weights in parameters.chunks(parameters.len() / LAYERS) {
            let gathered =
                propagate(&self.neighbours[side], layers.last().map_or(&self.inputs[side], |[_, output]| output));
            let mut output = product(&gathered, matrix(weights, gathered.width));
            output.values.iter_mut().for_each(|value| *value = value.tanh());
            layers.push([gathered, output]);
        }
        layers
    }

    /// Adds to each pair's score the cosine of its neighbours, taking the links of `ranking` as stable.
    fn refine(&self, ranking: &[Ranked], scored: &mut [(Pair, f32)]) {
        let mut partners = vec![None; self.neighbours[LEFT].len()];
        for stable in ranking.iter().filter(|ranked| ranked.confidence > 0.5) {
            partners[stable.pair[LEFT] as usize] = Some(stable.pair[RIGHT]);
        }
        for (pair, score) in scored {
            let [left, right] = SIDES.map(|side| &self.neighbours[side][pair[side]]);
            let shared = left
                .iter()
                .filter_map(|&node| partners[node as usize])
                .filter(|partner| right.binary_search(partner).is_ok());
            *score += REFINEMENT_SHARE * shared.count() as f32 / ((left.len() * right.len()).max(1) as f32).sqrt();
        }
    }

    /// One layer's loss, and its slope for the layer's output.
    fn contrast(&self, side: usize, output: &Vectors, random: &mut fastrand::Rng) -> (f32, Vectors) {
        let mut units = output.clone();
        let lengths = units.normalise_rows();
        let (mut loss, mut slopes) = (0.0, Vectors::zeros(units.len(), units.width));
        for (node, neighbours) in
            (0..).zip(self.neighbours[side].iter()).filter(|(_, neighbours)| !neighbours.is_empty())
        {
            let friend = (neighbours[random.usize(..neighbours.len())], -1.0);
            for (other, sign) in (0..STRANGERS).map(|_| (random.u32(..units.len() as u32), 1.0)).chain([friend]) {
                let cosine = dot(units.row(node), units.row(other));
                if sign < 0.0 || cosine > MARGIN {
                    loss += sign * (cosine - MARGIN);
                    add_scaled(slopes.row_mut(node), units.row(other), sign);
                    add_scaled(slopes.row_mut(other), units.row(node), sign);
                }
            }
        }
        (0..)
            .zip(lengths)
            .for_each(|(node, length)| through_normalising(slopes.row_mut(node), units.row(node), length));
        (loss, slopes)
    }
}

impl Objective for Network {
    fn loss(&self, parameters: &[f32], step: u64, gradient: &mut [f32]) -> f32 {
        let (mut random, size, mut total) = (fastrand::Rng::with_seed(step), parameters.len() / LAYERS, 0.0);
        for side in SIDES {
            let mut from_above: Option<Vectors> = None;
            for (layer, [gathered, output]) in self.forward(side, parameters).into_iter().enumerate().rev() {
                let (loss, mut slopes) = self.contrast(side, &output, &mut random);
                total += loss;
                from_above.take().into_iter().for_each(|above| add_scaled(&mut slopes.values, &above.values, 1.0));
                slopes
                    .values
                    .iter_mut()
                    .zip(&output.values)
                    .for_each(|(slope, output)| *slope *= 1.0 - output * output);
                add_weight_gradient(&mut gradient[layer * size..][..size], &gathered, &slopes);
                let weights = matrix(&parameters[layer * size..][..size], slopes.width);
                from_above =
                    (layer > 0).then(|| propagate(&self.neighbours[side], &product(&slopes, weights.transpose())));
            }
        }
        total
    }
}

impl Aligner for Emgcn {
    fn align(
        &self,
        description: &Description,
        scope: &Scope,
        embedder: Option<&dyn Embedder>,
        progress: &dyn Progress,
    ) -> Result<Vec<Ranked>> {
        let Some(inputs) = text_vectors(description, embedder)? else { return Ok(Vec::new()) };
        let width = inputs[LEFT].width;
        let network = Network { neighbours: description.sides.each_ref().map(Side::neighbours), inputs };
        let mut parameters = identity(width, 1.0).repeat(LAYERS);
        train(&network, &mut parameters, SCHEDULE, progress);
        // Side by side and scaled, so that one dot product is the weighted sum of the layers' cosines.
        let joined = SIDES.map(|side| {
            let mut layers: Vec<Vectors> = [network.inputs[side].clone()]
                .into_iter()
                .chain(network.forward(side, &parameters).into_iter().map(|[_, output]| output))
                .collect();
            layers.iter_mut().for_each(|layer| _ = layer.normalise_rows());
            let row = |node: u32| {
                layers
                    .iter()
                    .zip(SHARES)
                    .flat_map(move |(layer, share)| layer.row(node).iter().map(move |value| value * share.sqrt()))
            };
            Vectors { width: width * SHARES.len(), values: (0..layers[0].len() as u32).flat_map(row).collect() }
        });
        let mut scored = nearest_pairs(joined.each_ref(), &description.sides.each_ref().map(chosen), scope);
        let attributes = terms::VALUES.space(description);
        for (pair, score) in &mut scored {
            *score += ATTRIBUTE_SHARE * attributes.cosine(*pair);
        }
        network.refine(&mutual_best(description, &scored), &mut scored);
        Ok(mutual_best(description, &scored))
    }
}

#[cfg(test)]
mod tests {
    use super::super::training::{assert_gradient, random_vectors};
    use super::*;

    #[test]
    fn the_gradient_is_right() {
        let ring = || Rows::build(7, |node, row| row.extend([(node + 1) % 7, (node + 6) % 7]));
        let network = Network { neighbours: [ring(), ring()], inputs: [1, 2].map(|seed| random_vectors(7, 4, seed)) };
        assert_gradient(&network, &random_vectors(LAYERS * 4, 4, 3).values);
    }
}
