//! `SelfKG` (Liu et al. 2022): a language model's vectors and one neighbour layer, trained with no links at all by
//! pushing each entity away from a queue of others from its own graph, which a slowly moving copy has encoded.
//!
//! Departures: the model is the one that the user chose, not `LaBSE`, unless that is named. In place of attention, a neighbour
//! counts less the more edges it has. The layer is linear, and starts as the entity plus its neighbours. Training takes
//! a fixed few steps, and CSLS reranks the ten nearest.

use std::collections::VecDeque;

use super::training::{Adam, Objective, add_weight_gradient, identity, matrix, product, through_normalising};
use super::{Aligner, Ranked, chosen, mutual_best, nearest_pairs, text_vectors};
use crate::index::{Description, SIDES};
use crate::search::Scope;
use crate::store::Rows;
use crate::vectors::Embedder;
use crate::vectors::{Vectors, add_scaled, normalise};
use crate::{Progress, Result};

const TEMPERATURE: f32 = 0.08;
const MOMENTUM: f32 = 0.99;
const BATCH: usize = 128;
const QUEUED_BATCHES: usize = 32;
const SCHEDULE: (u64, f32) = (600, 1e-4);
const NEIGHBOUR_SHARE: f32 = 0.9;

pub(super) struct SelfKg;

/// Each node's own vector, then the mean direction of its neighbours'.
fn with_neighbours(vectors: &Vectors, neighbours: &Rows<u32>) -> Vectors {
    let mut joined = Vectors::zeros(vectors.len(), 2 * vectors.width);
    for (node, own_neighbours) in (0..).zip(neighbours.iter()) {
        let (own, around) = joined.row_mut(node).split_at_mut(vectors.width);
        own.copy_from_slice(vectors.row(node));
        own_neighbours
            .iter()
            .for_each(|&other| add_scaled(around, vectors.row(other), (neighbours[other].len() as f32).sqrt().recip()));
        normalise(around);
    }
    joined
}

/// Unit vectors, and the lengths that they had.
fn encode(inputs: &Vectors, parameters: &[f32]) -> (Vectors, Vec<f32>) {
    let mut encoded = product(inputs, matrix(parameters, inputs.width));
    let lengths = encoded.normalise_rows();
    (encoded, lengths)
}

struct Contrast {
    batch: Vectors,
    negatives: Vectors,
}

impl Objective for Contrast {
    /// The unknown partner is taken to be the entity itself, at cosine 1.
    fn loss(&self, parameters: &[f32], _: u64, gradient: &mut [f32]) -> f32 {
        let (encoded, lengths) = encode(&self.batch, parameters);
        let mut shares = product(&encoded, self.negatives.matrix().transpose());
        let mut loss = 0.0;
        for row in shares.values.chunks_mut(self.negatives.len()) {
            row.iter_mut().for_each(|cosine| *cosine = ((*cosine - 1.0) / TEMPERATURE).exp());
            let total = 1.0 + row.iter().sum::<f32>();
            row.iter_mut().for_each(|share| *share /= total * TEMPERATURE);
            loss += total.ln();
        }
        let mut slopes = product(&shares, self.negatives.matrix());
        (0..).zip(lengths).for_each(|(row, length)| through_normalising(slopes.row_mut(row), encoded.row(row), length));
        add_weight_gradient(gradient, &self.batch, &slopes);
        loss
    }
}

impl Aligner for SelfKg {
    fn align(
        &self,
        description: &Description,
        scope: &Scope,
        embedder: Option<&dyn Embedder>,
        progress: &dyn Progress,
    ) -> Result<Vec<Ranked>> {
        let Some(vectors) = text_vectors(description, embedder)? else { return Ok(Vec::new()) };
        let width = vectors[0].width;
        let inputs = SIDES.map(|side| with_neighbours(&vectors[side], &description.sides[side].neighbours()));
        let mut parameters = [identity(width, 1.0), identity(width, NEIGHBOUR_SHARE)].concat();
        let (mut slow, mut adam) = (parameters.clone(), Adam::new(parameters.len(), SCHEDULE.1));
        let mut random = fastrand::Rng::with_seed(0);
        let mut orders = inputs.each_ref().map(|inputs| {
            let mut order: Vec<u32> = (0..inputs.len() as u32).collect();
            random.shuffle(&mut order);
            order.into_iter().cycle()
        });
        let mut queues = [VecDeque::new(), VecDeque::new()];
        progress.begin("train", Some(SCHEDULE.0));
        for side in SIDES.into_iter().cycle().take(SCHEDULE.0 as usize) {
            // The queue holds less than the graph, so that no entity is its own negative.
            let size = BATCH.min(inputs[side].len().div_ceil(4));
            let batch = inputs[side].select(orders[side].by_ref().take(size));
            let keys = encode(&batch, &slow).0.values;
            if !queues[side].is_empty() {
                let negatives = Vectors { width, values: queues[side].make_contiguous().concat() };
                adam.step(&Contrast { batch, negatives }, &mut parameters);
                slow.iter_mut().zip(&parameters).for_each(|(slow, fast)| *slow += (1.0 - MOMENTUM) * (fast - *slow));
            }
            queues[side].push_front(keys);
            queues[side].truncate(QUEUED_BATCHES.min(inputs[side].len() / size - 1));
            progress.advance(1);
        }
        let encoded = inputs.each_ref().map(|inputs| encode(inputs, &parameters).0);
        Ok(mutual_best(
            description,
            &nearest_pairs(encoded.each_ref(), &description.sides.each_ref().map(chosen), scope),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::super::training::{assert_gradient, random_vectors};

    #[test]
    fn the_gradient_is_right() {
        let contrast = super::Contrast { batch: random_vectors(5, 6, 1), negatives: random_vectors(20, 3, 2) };
        assert_gradient(&contrast, &random_vectors(6, 3, 3).values);
    }
}
