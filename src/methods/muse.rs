//! MUSE for knowledge graphs: `TransE` on each graph alone, started from a language model's vectors; a rotation that
//! learns to fool a discriminator; then Procrustes refinement on the mutual nearest neighbours by CSLS.
//!
//! The proposal gives no settings. Departures from MUSE (Conneau et al. 2018): the discriminator has one small hidden
//! layer, the rotation starts as the identity since the model is multilingual, and CSLS reranks the ten nearest.

use super::training::{Adam, Objective, add_weight_gradient, identity, matrix, product, random_vectors};
use super::{Aligner, Ranked, chosen, mutual_best, nearest_pairs, text_vectors, transe};
use crate::index::{Description, LEFT, RIGHT, SIDES, View};
use crate::search::Scope;
use crate::vectors::Embedder;
use crate::vectors::sigmoid;
use crate::vectors::{Vectors, add_scaled, dot};
use crate::{Progress, Result};

const TRANSE_MARGIN: f32 = 1.0;
const TRANSE_SCHEDULE: (u64, f32) = (15, 1e-3);
const GAME_STEPS: u64 = 300;
const BATCH: usize = 128;
const HIDDEN: usize = 64;
const LEAK: f32 = 0.2;
const SMOOTHING: f32 = 0.1;
const REFINEMENTS: usize = 3;

pub(super) struct Muse;

/// The discriminator's loss for calling all `inputs` by one `label`, and its slope for the inputs.
/// Its parameters are the hidden layer's weights, then the output's.
fn discriminate(parameters: &[f32], inputs: &Vectors, label: f32, gradient: &mut [f32]) -> (f32, Vectors) {
    let ((hidden, output), (hidden_gradient, output_gradient)) =
        (parameters.split_at(inputs.width * HIDDEN), gradient.split_at_mut(inputs.width * HIDDEN));
    let (mut loss, mut layer) = (0.0, product(inputs, matrix(hidden, inputs.width)));
    for row in layer.values.chunks_mut(HIDDEN) {
        row.iter_mut().for_each(|value| *value = value.max(LEAK * *value));
        let score = dot(row, output);
        let slope = sigmoid(score) - label;
        loss += score.max(0.0) + (-score.abs()).exp().ln_1p() - label * score;
        add_scaled(output_gradient, row, slope);
        row.iter_mut()
            .zip(output)
            .for_each(|(value, weight)| *value = slope * weight * if *value > 0.0 { 1.0 } else { LEAK });
    }
    add_weight_gradient(hidden_gradient, inputs, &layer);
    (loss, product(&layer, matrix(hidden, inputs.width).transpose()))
}

/// Tells the rotated left vectors from the right ones.
struct Discriminator([Vectors; 2]);

impl Objective for Discriminator {
    fn loss(&self, parameters: &[f32], _: u64, gradient: &mut [f32]) -> f32 {
        self.0
            .iter()
            .zip([SMOOTHING, 1.0 - SMOOTHING])
            .map(|(inputs, label)| discriminate(parameters, inputs, label, gradient).0)
            .sum()
    }
}

/// Passes the left vectors off as right ones.
struct Rotation<'a> {
    left: &'a Vectors,
    discriminator: &'a [f32],
}

impl Objective for Rotation<'_> {
    fn loss(&self, parameters: &[f32], _: u64, gradient: &mut [f32]) -> f32 {
        let rotated = product(self.left, matrix(parameters, self.left.width));
        let (loss, slopes) =
            discriminate(self.discriminator, &rotated, 1.0 - SMOOTHING, &mut vec![0.0; self.discriminator.len()]);
        add_weight_gradient(gradient, self.left, &slopes);
        loss
    }
}

/// The rotation nearest to a square matrix. For the products of paired vectors, that solves the Procrustes problem.
fn nearest_rotation(square: &[f32], width: usize) -> Vec<f32> {
    let Ok(svd) = matrix(square, width).svd() else { return identity(width, 1.0) };
    let rotation = svd.U() * svd.V().transpose();
    (0..width * width).map(|at| rotation[(at / width, at % width)]).collect()
}

fn play(vectors: &[Vectors; 2], progress: &dyn Progress) -> Vec<f32> {
    let width = vectors[LEFT].width;
    let (mut rotation, mut discriminator) = (identity(width, 1.0), random_vectors(width + 1, HIDDEN, 0).values);
    let (mut turning, mut judging) = (Adam::new(rotation.len(), 2e-5), Adam::new(discriminator.len(), 1e-3));
    let mut random = fastrand::Rng::with_seed(0);
    progress.begin("rotate", Some(GAME_STEPS));
    for step in 1..=GAME_STEPS {
        let [left, right] =
            vectors.each_ref().map(|side| side.select((0..BATCH).map(|_| random.u32(..side.len() as u32))));
        judging.step(&Discriminator([product(&left, matrix(&rotation, width)), right]), &mut discriminator);
        turning.step(&Rotation { left: &left, discriminator: &discriminator }, &mut rotation);
        if step % 100 == 0 {
            rotation = nearest_rotation(&rotation, width);
        }
        progress.advance(1);
    }
    rotation
}

impl Aligner for Muse {
    fn align(
        &self,
        description: &Description,
        scope: &Scope,
        embedder: Option<&dyn Embedder>,
        progress: &dyn Progress,
    ) -> Result<Vec<Ranked>> {
        let Some([left, right]) = text_vectors(description, embedder)? else { return Ok(Vec::new()) };
        let width = left.width;
        let vectors = [(LEFT, left), (RIGHT, right)].map(|(at, start)| {
            let side = &description.sides[at];
            let forward = side.edges.entries().filter(|(_, edge)| side.paths[edge.path as usize].view == View::Forward);
            transe::embed(
                &forward.map(|(node, edge)| [node, edge.path, edge.node]).collect::<Vec<_>>(),
                start,
                TRANSE_SCHEDULE,
                TRANSE_MARGIN,
                progress,
            )
        });
        let nodes = description.sides.each_ref().map(chosen);
        let rank = |rotation: &[f32]| {
            let rotated = product(&vectors[LEFT], matrix(rotation, width));
            mutual_best(description, &nearest_pairs([&rotated, &vectors[RIGHT]], &nodes, scope))
        };
        let mut rotation = play(&vectors, progress);
        for _ in 0..REFINEMENTS {
            let ranking = rank(&rotation);
            let [left, right] = SIDES.map(|side| {
                vectors[side]
                    .select(ranking.iter().filter(|ranked| ranked.confidence > 0.5).map(|ranked| ranked.pair[side]))
            });
            // The last rotation decides the directions that too few links span.
            add_weight_gradient(&mut rotation, &left, &right);
            rotation = nearest_rotation(&rotation, width);
        }
        Ok(rank(&rotation))
    }
}

#[cfg(test)]
mod tests {
    use super::super::training::assert_gradient;
    use super::*;

    #[test]
    fn both_players_gradients_are_right() {
        let (left, discriminator) = (
            random_vectors(3, 4, 1),
            random_vectors(5, HIDDEN, 4).values.iter().map(|weight| 8.0 * weight).collect::<Vec<_>>(),
        );
        assert_gradient(&Rotation { left: &left, discriminator: &discriminator }, &identity(4, 1.0));
        assert_gradient(&Discriminator([left, random_vectors(3, 4, 2)]), &discriminator);
    }

    #[test]
    fn procrustes_recovers_a_known_rotation() {
        let (left, known) = (random_vectors(50, 6, 1), nearest_rotation(&random_vectors(6, 6, 2).values, 6));
        let mut products = vec![0.0; 36];
        add_weight_gradient(&mut products, &left, &product(&left, matrix(&known, 6)));
        assert!(nearest_rotation(&products, 6).iter().zip(&known).all(|(found, known)| (found - known).abs() < 1e-4));
    }
}
