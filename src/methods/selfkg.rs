//! SelfKG (Liu et al. 2022): a language model's vectors and one layer of attention over the neighbours. It trains with no
//! links at all, by pushing each entity away from a queue of others from its own graph, which a slowly moving copy has encoded.
//!
//! Departures: the model is the one that the user chose, where the paper's is LaBSE. The output layer starts as the entity
//! plus its neighbours. Training takes fewer and larger steps, and CSLS reranks the nearest.

use std::collections::VecDeque;

use candle_core::{Tensor, Var};
use fastrand::Rng;

use super::surroundings::{Slots, Surroundings};
use super::{Problem, Ranked};
use crate::records::{LEFT, RIGHT};
use crate::training::{Result, Schedule, contrastive_loss, filled, identity, leaky, tensor, unit};
use crate::vectors::Vectors;

const TEMPERATURE: f64 = 0.08;
const MOMENTUM: f64 = 0.99;
const BATCH: usize = 128;
const QUEUED_BATCHES: usize = 32;
const SCHEDULE: Schedule = Schedule { steps: 300, rate: 2e-4 };
/// An entity attends to itself and up to this many neighbours.
const NEIGHBOURS: usize = 14;
/// The attention reads unit vectors, whose entries are small.
const ATTENTION_GAIN: f64 = 20.0;

struct Graph {
    vectors: Vectors,
    attended: Surroundings,
}

/// The vectors of some entities, and those that each attends to.
struct Batch {
    own: Tensor,
    attended: Slots,
}

impl Graph {
    fn batch(&self, nodes: &[u32]) -> Result<Batch> {
        Ok(Batch {
            own: tensor(self.vectors.select(nodes.iter().copied()))?,
            attended: self.attended.slots(nodes, &self.vectors)?,
        })
    }
}

/// The attention's vectors for an entity and for a neighbour, and the output's matrices for the two.
type Weights = [Tensor; 4];

fn encode([for_own, for_neighbour, of_own, of_neighbours]: &Weights, batch: &Batch) -> Result<Tensor> {
    let attended = &batch.attended;
    let scores = attended.by_entity(&attended.vectors.matmul(for_neighbour)?)?.squeeze(2)?;
    let scores = leaky(&(scores.broadcast_add(&batch.own.matmul(for_own)?)? * ATTENTION_GAIN)?)?;
    let around = attended.attend(&scores, &attended.vectors)?;
    unit(&(batch.own.matmul(of_own)? + unit(&around)?.matmul(of_neighbours)?)?)
}

fn train(problem: &Problem<'_>, graphs: &[Graph; 2]) -> Result<Weights> {
    let (width, random) = (graphs[LEFT].vectors.width, &mut Rng::with_seed(0));
    let variables: [Var; 4] = [filled(width, 1, 0.0)?, filled(width, 1, 0.0)?, identity(width)?, identity(width)?];
    let weights = variables.each_ref().map(|variable| variable.as_tensor().clone());
    // The first update copies them, before any step has changed them.
    let mut slow = weights.each_ref().map(Tensor::detach);
    let mut orders = graphs.each_ref().map(|graph| {
        let mut order = Vec::from_iter(0..graph.vectors.len() as u32);
        random.shuffle(&mut order);
        order.into_iter().cycle()
    });
    let mut queues = [VecDeque::new(), VecDeque::new()];
    let loss = |step: usize| {
        let (graph, order, queue) = (&graphs[step % 2], &mut orders[step % 2], &mut queues[step % 2]);
        for (slow, fast) in slow.iter_mut().zip(&weights) {
            *slow = ((&*slow * MOMENTUM)? + (fast.detach() * (1.0 - MOMENTUM))?)?;
        }
        // The queue holds less than the graph, so that no entity is its own negative.
        let size = BATCH.min(graph.vectors.len().div_ceil(4));
        let queued = QUEUED_BATCHES.min(graph.vectors.len() / size - 1).max(1);
        let mut next_batch = || graph.batch(&Vec::from_iter(order.by_ref().take(size)));
        while queue.len() < queued {
            queue.push_back(encode(&slow, &next_batch()?)?);
        }
        let batch = next_batch()?;
        let (queries, keys) = ((encode(&weights, &batch)? / TEMPERATURE)?, encode(&slow, &batch)?);
        let negatives = Tensor::cat(queue.make_contiguous(), 0)?;
        queue.pop_front();
        queue.push_back(keys.clone());
        // The unknown partner is taken to be the entity itself.
        contrastive_loss(&(&queries * keys)?.sum_keepdim(1)?, &queries.matmul(&negatives.t()?)?)
    };
    SCHEDULE.or_none(problem.is_trained).train(variables.to_vec(), problem.progress, loss)?;
    Ok(weights.each_ref().map(Tensor::detach))
}

pub(super) fn align(problem: &Problem<'_>) -> crate::Result<Vec<Ranked>> {
    let (sides, Some([left, right])) = (&problem.description.sides, problem.text_vectors()?) else {
        return Ok(Vec::new());
    };
    let graph = |vectors: Vectors, side: usize| Graph {
        vectors,
        attended: Surroundings::neighbours(&sides[side], NEIGHBOURS).and_self(),
    };
    let graphs = [graph(left, LEFT), graph(right, RIGHT)];
    let weights = train(problem, &graphs)?;
    problem.rank_by(|side, nodes| encode(&weights, &graphs[side].batch(nodes)?))
}
