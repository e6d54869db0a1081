//! EMGCN (Tam et al. 2021): a graph convolutional network with one set of weights for both graphs, trained at every
//! layer to bring neighbours together and push strangers apart. All layers count in the score, and so do attributes.
//! The refinement then gives stable pairs more influence on their neighbours, round after round.
//!
//! Departures: the input is a multilingual model's vector of the name, and not translated word vectors. That model also
//! stands in for translation in the dictionary of attributes. Training samples the neighbours, and its loss is a
//! cross-entropy. The refinement also credits a pair with the stable pairs among its neighbours.
//! CSLS reranks the nearest.

mod attributes;

use candle_core::{Tensor, Var};
use fastrand::Rng;
use rayon::prelude::*;

use self::attributes::Attributes;
use super::dense::CANDIDATES;
use super::problem::mutual_best;
use super::{Problem, Ranked};
use crate::records::{LEFT, Pair, RIGHT, SIDES, Side, on_both_sides};
use crate::store::Rows;
use crate::training::{self, Result, Schedule, identity, matrix, numbers, tensor, unit};
use crate::vectors::{Vectors, add_scaled, dot};

/// The share of the input and of each of the two layers in the score.
const SHARES: [f32; 3] = [0.3, 0.35, 0.35];
const SCHEDULE: Schedule = Schedule { steps: 150, rate: 5e-4 };
const TEMPERATURE: f64 = 0.1;
const BATCH: usize = 256;
const SAMPLED_NEIGHBOURS: usize = 6;
const REFINEMENTS: usize = 2;
/// Each refinement multiplies the influence of a stable entity by this.
const BOOST: f32 = 1.2;
const CONSISTENCY_SHARE: f32 = 0.3;

struct Graph {
    neighbours: Rows<u32>,
    inputs: Vectors,
}

impl Graph {
    /// A node's part in the symmetrically normalised adjacency.
    fn scale(&self, node: u32) -> f32 {
        (self.neighbours[node].len() as f32 + 1.0).sqrt().recip()
    }

    /// One step of the convolution, with self-loops, in which each node counts by its `influence`.
    fn gather(&self, vectors: &Vectors, influence: &[f32]) -> Vectors {
        let mut sums = Vectors::zeros(vectors.len(), vectors.width);
        sums.par_rows_mut().for_each(|(node, sum)| {
            let node = node as u32;
            let around = || self.neighbours[node].iter().copied().chain([node]);
            let mean_influence = around().map(|other| influence[other as usize]).sum::<f32>() / around().count() as f32;
            for other in around() {
                let weight = self.scale(node) * self.scale(other) * influence[other as usize] / mean_influence;
                add_scaled(sum, vectors.row(other), weight);
            }
        });
        sums
    }

    /// The unit vectors of the input and of each layer.
    fn layers(&self, weights: &[Var; 2], influence: &[f32]) -> Result<Vec<Vectors>> {
        let mut layers = vec![self.inputs.clone()];
        for (below, weights) in weights.iter().enumerate() {
            let gathered = tensor(self.gather(&layers[below], influence))?;
            layers.push(training::vectors(&gathered.matmul(&weights.as_detached_tensor())?.tanh()?)?);
        }
        layers.iter_mut().for_each(|layer| _ = layer.normalise_rows());
        Ok(layers)
    }

    /// Both layers for some nodes. `gathered` is the first step of the convolution, which has no weights.
    fn sampled_layers(
        &self,
        gathered: &Vectors,
        weights: &[Var; 2],
        nodes: &[u32],
        random: &mut Rng,
    ) -> Result<[Tensor; 2]> {
        // Each node's self-loop comes first, so that the first rows are also its own first layer.
        let mut read = Vec::from_iter((0..).zip(nodes).map(|(row, &node)| (row, node, self.scale(node).powi(2))));
        for (row, &node) in (0..).zip(nodes) {
            let drawn = random.choose_multiple(self.neighbours[node].iter().copied(), SAMPLED_NEIGHBOURS);
            let share = self.scale(node) * self.neighbours[node].len() as f32 / drawn.len() as f32;
            read.extend(drawn.into_iter().map(|other| (row, other, share * self.scale(other))));
        }
        let first = tensor(gathered.select(read.iter().map(|entry| entry.1)))?.matmul(&weights[0])?.tanh()?;
        let messages = first.broadcast_mul(&matrix(read.iter().map(|entry| entry.2).collect(), 1)?)?;
        let own = first.narrow(0, 0, nodes.len())?;
        let sums = own.zeros_like()?.index_add(&numbers(read.iter().map(|entry| entry.0))?, &messages, 0)?;
        Ok([own, sums.matmul(&weights[1])?.tanh()?])
    }
}

fn train(problem: &Problem<'_>, graphs: &[Graph; 2]) -> Result<[Var; 2]> {
    let (width, random) = (graphs[LEFT].inputs.width, &mut Rng::with_seed(0));
    let weights = [identity(width)?, identity(width)?];
    let gathered = graphs.each_ref().map(|graph| graph.gather(&graph.inputs, &vec![1.0; graph.inputs.len()]));
    let connected = graphs.each_ref().map(|graph| {
        Vec::from_iter((0..graph.neighbours.len() as u32).filter(|&node| !graph.neighbours[node].is_empty()))
    });
    let loss = |step: usize| {
        let (side, graph) = (step % 2, &graphs[step % 2]);
        let mut nodes = random.choose_multiple(connected[side].iter().copied(), BATCH);
        let count = nodes.len();
        nodes.extend(nodes.clone().into_iter().filter_map(|node| random.choice(&graph.neighbours[node]).copied()));
        // The neighbour that was drawn for each node must stand out among those of the others.
        let contrast = |layer: Tensor| {
            let layer = unit(&layer)?;
            let cosines = layer.narrow(0, 0, count)?.matmul(&layer.narrow(0, count, count)?.t()?)?;
            candle_nn::loss::cross_entropy(&(cosines / TEMPERATURE)?, &numbers(0..count as u32)?)
        };
        let [first, second] = graph.sampled_layers(&gathered[side], &weights, &nodes, random)?;
        contrast(first)? + contrast(second)?
    };
    let schedule = SCHEDULE.or_none(problem.is_trained && problem.description.has_edges());
    schedule.train(weights.to_vec(), problem.progress, loss).map(|()| weights)
}

/// For each pair, the cosine of its two sets of neighbours, where the ends of a `stable` pair are one.
fn consistency<'a>(graphs: &'a [Graph; 2], stable: &[Pair]) -> impl Fn(Pair) -> f32 + use<'a> {
    let mut partners = vec![None; graphs[LEFT].neighbours.len()];
    stable.iter().for_each(|pair| partners[pair[LEFT] as usize] = Some(pair[RIGHT]));
    move |pair| {
        let [left, right] = SIDES.map(|side| &graphs[side].neighbours[pair[side]]);
        let translated = left.iter().filter_map(|&node| partners[node as usize]);
        let shared = translated.filter(|partner| right.binary_search(partner).is_ok()).count();
        shared as f32 / ((left.len() * right.len()).max(1) as f32).sqrt()
    }
}

/// Side by side and scaled, so that one dot product is the weighted sum of the layers' cosines.
fn joined(layers: &[Vectors]) -> Vectors {
    let width = layers[0].width;
    let mut joined = Vectors::zeros(layers[0].len(), width * layers.len());
    joined.par_rows_mut().for_each(|(node, row)| {
        for ((part, layer), share) in row.chunks_mut(width).zip(layers).zip(SHARES) {
            add_scaled(part, layer.row(node as u32), share.sqrt());
        }
    });
    joined
}

/// The links that are also the best candidate of their left end in each layer by itself.
fn stable_pairs(ranking: &[Ranked], layers: &[Vec<Vectors>; 2]) -> Vec<Pair> {
    let stable = |candidates: &[Ranked]| {
        let link = candidates.iter().find(|ranked| ranked.confidence > 0.5)?.pair;
        let is_best = |(left, right): (&Vectors, &Vectors)| {
            let cosine = |pair: Pair| dot(left.row(pair[LEFT]), right.row(pair[RIGHT]));
            candidates.iter().all(|rival| cosine(rival.pair) <= cosine(link))
        };
        layers[LEFT].iter().zip(&layers[RIGHT]).all(is_best).then_some(link)
    };
    ranking.par_chunk_by(|a, b| a.pair[LEFT] == b.pair[LEFT]).filter_map(stable).collect()
}

pub(super) fn align(problem: &Problem<'_>) -> crate::Result<Vec<Ranked>> {
    let (description, Some([left, right])) = (problem.description, problem.text_vectors()?) else {
        return Ok(Vec::new());
    };
    let graph = |side: &Side, inputs: Vectors| Graph { neighbours: side.neighbours(), inputs };
    let graphs = [graph(&description.sides[LEFT], left), graph(&description.sides[RIGHT], right)];
    let weights = train(problem, &graphs)?;

    let mut attributes = Attributes::new(problem)?;
    let mut influence = description.sides.each_ref().map(|side| vec![1.0; side.len()]);
    let (mut ranking, mut stable) = (Vec::new(), Vec::<Pair>::new());
    problem.progress.begin("refine", Some(REFINEMENTS as u64 + 1));
    for _ in 0..=REFINEMENTS {
        for side in SIDES {
            stable.iter().for_each(|pair| influence[side][pair[side] as usize] *= BOOST);
        }
        attributes.learn_from(description, &stable);
        let [left, right] = on_both_sides(|side| graphs[side].layers(&weights, &influence[side]));
        let layers = [left?, right?];
        let mut scored = problem.nearest_pairs(layers.each_ref().map(|layers| joined(layers)).each_ref(), CANDIDATES);
        let consistency = consistency(&graphs, &stable);
        let further = |pair: Pair| attributes.similarity(description, pair) + CONSISTENCY_SHARE * consistency(pair);
        scored.par_iter_mut().for_each(|(pair, score)| *score += further(*pair));
        ranking = mutual_best(description, &scored);
        stable = stable_pairs(&ranking, &layers);
        problem.progress.advance(1);
    }
    Ok(ranking)
}
