//! What the methods that are trained on known links share.

use candle_core::{Tensor, Var};
use fastrand::Rng;

use super::Problem;
use crate::records::SIDES;
use crate::training::{Result, Schedule, numbers, unit};
use crate::vectors::Vectors;

const TEMPERATURE: f64 = 0.05;

impl Problem<'_> {
    /// Trains the `weights` so that each seed's ends are nearer to each other than to those of the other seeds in its batch.
    /// `encode` gets the number of the step, a side and some of its nodes, and gives a row for each.
    pub(super) fn train_on_seeds(
        &self,
        schedule: Schedule,
        batch: usize,
        weights: Vec<Var>,
        mut encode: impl FnMut(usize, usize, &[u32]) -> Result<Tensor>,
    ) -> Result<()> {
        let random = &mut Rng::with_seed(0);
        schedule.or_none(self.is_trained && !self.seeds.is_empty()).train(weights, self.progress, |step| {
            let seeds = random.choose_multiple(self.seeds.iter(), batch);
            let [left, right] =
                SIDES.map(|side| unit(&encode(step, side, &Vec::from_iter(seeds.iter().map(|seed| seed[side])))?));
            candle_nn::loss::cross_entropy(
                &(left?.matmul(&right?.t()?)? / TEMPERATURE)?,
                &numbers(0..seeds.len() as u32)?,
            )
        })
    }

    /// Gives both ends of each seed the mean of their vectors, as training the entities' own vectors would.
    pub(super) fn join_seeds(&self, vectors: [&mut Vectors; 2]) {
        for seed in self.seeds.iter().filter(|_| self.is_trained) {
            let [left, right] = SIDES.map(|side| vectors[side].row(seed[side]));
            let mean = Vec::from_iter(left.iter().zip(right).map(|(a, b)| a.midpoint(*b)));
            SIDES.into_iter().for_each(|side| vectors[side].row_mut(seed[side]).copy_from_slice(&mean));
        }
    }
}
