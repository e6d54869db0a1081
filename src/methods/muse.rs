//! MUSE for knowledge graphs: an embedding of each graph alone; a rotation that learns to fool a discriminator; then
//! Procrustes refinement on the mutual nearest neighbours by CSLS.
//!
//! The embeddings start from a language model's vectors, or with no model from random ones. The proposal gives no
//! settings. Departures from MUSE (Conneau et al. 2018): the discriminator has one small hidden layer, and CSLS reranks the nearest.

use candle_core::Tensor;
use candle_nn::Optimizer;
use candle_nn::loss::binary_cross_entropy_with_logit;
use fastrand::Rng;

use super::dense::CANDIDATES;
use super::problem::mutual_best;
use super::{Problem, Ranked};
use crate::records::{LEFT, RIGHT, SIDES};
use crate::store::Rows;
use crate::training::graph_embedding::{Model, embed};
use crate::training::{self, Perceptron, Result, Schedule, identity, matrix, random_vectors, tensor};
use crate::vectors::Vectors;

/// Vectors that mean something already are moved gently, and random ones far.
const FROM_MODEL: Schedule = Schedule { steps: 40, rate: 1e-3 };
const FROM_CHANCE: Schedule = Schedule { steps: 150, rate: 2e-2 };
const RANDOM_WIDTH: usize = 64;
const ROTATING: Schedule = Schedule { steps: 200, rate: 2e-5 };
const JUDGING: Schedule = Schedule { steps: 200, rate: 1e-3 };
const BATCH: usize = 128;
const HIDDEN: usize = 64;
const SMOOTHING: f64 = 0.1;
const REFINEMENTS: usize = 3;

/// The rotation nearest to a square matrix. For the products of paired vectors, that solves the Procrustes problem.
fn nearest_rotation(square: &Tensor) -> Result<Tensor> {
    let square = training::vectors(square)?;
    let svd = square.matrix().svd().map_err(|_| candle_core::Error::msg("a rotation is not a number"))?;
    let (rotation, width) = (svd.U() * svd.V().transpose(), square.width);
    matrix((0..width * width).map(|at| rotation[(at / width, at % width)]).collect(), width)
}

/// The game in which a discriminator tells the rotated left vectors from the right ones.
fn adversarial_rotation(problem: &Problem<'_>, vectors: &[Vectors; 2]) -> Result<Tensor> {
    let (width, random) = (vectors[LEFT].width, &mut Rng::with_seed(0));
    let (rotation, discriminator) = (identity(width)?, Perceptron::new(width, HIDDEN, random)?);
    let mut judging = JUDGING.optimiser(discriminator.weights())?;
    let error = |rows: &Tensor, is_right: bool| {
        let scores = discriminator.apply(rows)?;
        let label = if is_right { 1.0 - SMOOTHING } else { SMOOTHING };
        binary_cross_entropy_with_logit(&scores, &(scores.ones_like()? * label)?)
    };
    ROTATING.train(vec![rotation.clone()], problem.progress, |_| {
        let mut draw = |side: &Vectors| tensor(side.select((0..BATCH).map(|_| random.u32(..side.len() as u32))));
        let (left, right) = (draw(&vectors[LEFT])?.matmul(&rotation)?, draw(&vectors[RIGHT])?);
        judging.backward_step(&(error(&left.detach(), false)? + error(&right, true)?)?)?;
        error(&left, true)
    })?;
    nearest_rotation(&rotation)
}

pub(super) fn align(problem: &Problem<'_>, model: Model) -> crate::Result<Vec<Ranked>> {
    let (description, sides) = (problem.description, &problem.description.sides);
    let ([left, right], schedule) = match problem.text_vectors()? {
        Some(vectors) => (vectors, FROM_MODEL),
        None if problem.embedder.is_some() || sides.iter().any(|side| side.len() == 0) => return Ok(Vec::new()),
        None => {
            let random = &mut Rng::with_seed(1);
            (sides.each_ref().map(|side| random_vectors(side.len(), RANDOM_WIDTH, random)), FROM_CHANCE)
        }
    };
    let embedded = |side: usize, start: Vectors, progress| {
        let edges = Rows::build(sides[side].len(), |node, row| {
            row.extend(sides[side].edges[node].iter().map(|edge| (edge.path, edge.node)));
        });
        embed(model, &edges, start, schedule.or_none(problem.is_trained), progress)
    };
    let (left, right) =
        rayon::join(|| embedded(LEFT, left, &crate::Silent), || embedded(RIGHT, right, problem.progress));
    let vectors = [left?, right?];
    let rank = |left: &Vectors| mutual_best(description, &problem.nearest_pairs([left, &vectors[RIGHT]], CANDIDATES));
    if !problem.is_trained {
        return Ok(rank(&vectors[LEFT]));
    }

    let left = tensor(vectors[LEFT].clone())?;
    let rotated = |rotation: &Tensor| training::vectors(&left.matmul(rotation)?);
    let mut rotation = adversarial_rotation(problem, &vectors)?;
    for _ in 0..REFINEMENTS {
        problem.progress.begin("refine", None);
        let links = Vec::from_iter(rank(&rotated(&rotation)?).into_iter().filter(|ranked| ranked.confidence > 0.5));
        if links.is_empty() {
            break;
        }
        let [from, to] = SIDES.map(|side| tensor(vectors[side].select(links.iter().map(|link| link.pair[side]))));
        // The last rotation decides the directions that too few links span.
        rotation = nearest_rotation(&(from?.t()?.matmul(&to?)? + rotation)?)?;
    }
    Ok(rank(&rotated(&rotation)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn procrustes_recovers_a_known_rotation() -> Result<()> {
        let random = &mut Rng::with_seed(1);
        let left = tensor(random_vectors(50, 6, random))?;
        let known = nearest_rotation(&tensor(random_vectors(6, 6, random))?)?;
        let found = nearest_rotation(&left.t()?.matmul(&left.matmul(&known)?)?)?;
        assert!((found - known)?.abs()?.max_all()?.to_scalar::<f32>()? < 1e-4);
        Ok(())
    }
}
