//! RDGCN (Wu et al. 2019): the relations form a dual graph, in which two are near if they share heads or tails. Attention
//! in that graph gives each relation a vector, which says how much an entity attends to a neighbour by it. Two such
//! interactions are added to the names' vectors, and two graph convolutions with highway gates follow. Seeds train it all.
//!
//! Departures:
//! - The names are read by a multilingual model, and are not translated.
//! - Training is in batches, by cross-entropy and not by a margin. A neighbour's lower layers come from a cache that is
//!   refreshed now and then, so no gradient flows through them.
//! - The entities' own vectors are not trained. After training, the two ends of a seed share one.
//! - An entity reads at most 16 neighbours, and rare relations share one vertex of the dual graph. A vertex starts from the
//!   names of its heads and tails in both interactions.
//! - Layers are scaled to length 1 and not rectified, as the model's vectors are signed. CSLS reranks the nearest.

use candle_core::{Tensor, Var};
use rustc_hash::FxHashSet;

use super::surroundings::Surroundings;
use super::{Problem, Ranked};
use crate::records::{LEFT, RIGHT, Side, on_both_sides};
use crate::training::{Result, Schedule, encode_all, filled, identity, leaky, matrix, numbers, tensor, unit};
use crate::vectors::{Vectors, add_scaled};

/// What each interaction adds to the names, as in the paper.
const INTERACTION_SHARES: [f64; 2] = [0.1, 0.3];
const LAYERS: usize = 4;
const NEIGHBOURS: usize = 16;
const DUAL_VERTICES: usize = 128;
const SCHEDULE: Schedule = Schedule { steps: 90, rate: 5e-4 };
const STEPS_PER_REFRESH: usize = 30;
const BATCH: usize = 384;
/// A gate starts by letting about a quarter of a convolution through.
const GATE_BIAS: f32 = -1.0;
/// Attention and gates read unit vectors, whose entries are small.
const GAIN: f64 = 20.0;

/// The graph of the relations.
struct Dual {
    /// The vertex of each path.
    vertices: Tensor,
    /// For each vertex, the mean of its heads' vectors beside that of its tails'.
    features: Tensor,
    /// For each two vertices, the Jaccard index of their heads plus that of their tails.
    overlaps: Tensor,
}

impl Dual {
    fn new(side: &Side, names: &Vectors) -> Result<Self> {
        let mut uses = vec![0_usize; side.paths.len().max(1)];
        side.edges.items().iter().for_each(|edge| uses[edge.path as usize] += 1);
        let mut by_use = Vec::from_iter(0..uses.len());
        by_use.sort_by_key(|&path| std::cmp::Reverse(uses[path]));
        let (count, mut vertices) = (uses.len().min(DUAL_VERTICES), vec![0; uses.len()]);
        by_use.iter().enumerate().for_each(|(rank, &path)| vertices[path] = rank.min(count - 1));

        let mut ends = vec![[FxHashSet::default(), FxHashSet::default()]; count];
        let mut sums = Vectors::zeros(2 * count, names.width);
        for (head, edge) in side.edges.entries() {
            let vertex = vertices[edge.path as usize];
            for (at, node) in [head, edge.node].into_iter().enumerate() {
                if ends[vertex][at].insert(node) {
                    add_scaled(sums.row_mut((2 * vertex + at) as u32), names.row(node), 1.0);
                }
            }
        }
        sums.normalise_rows();
        let jaccard = |(a, b): (&FxHashSet<u32>, &FxHashSet<u32>)| {
            let shared = a.intersection(b).count();
            shared as f32 / (a.len() + b.len() - shared).max(1) as f32
        };
        let overlaps = ends.iter().flat_map(|a| ends.iter().map(move |b| a.iter().zip(b).map(jaccard).sum()));
        Ok(Self {
            vertices: numbers(vertices.into_iter().map(|vertex| vertex as u32))?,
            features: matrix(sums.values, 2 * names.width)?,
            overlaps: matrix(overlaps.collect(), count)?,
        })
    }

    /// Each relation's vector, after it has attended to the vectors `below` of those that overlap with it.
    fn attend(&self, below: &Tensor, attention: &Tensor) -> Result<Tensor> {
        let scores = (self.features.matmul(attention)? * GAIN)?;
        let scores = scores.narrow(1, 0, 1)?.broadcast_add(&scores.narrow(1, 1, 1)?.t()?)?;
        let apart = (self.overlaps.eq(0.0)?.to_dtype(candle_core::DType::F32)? * -1e4)?;
        candle_nn::ops::softmax(&(leaky(&(scores * &self.overlaps)?)? + apart)?, 1)?.matmul(below)
    }
}

struct Graph {
    names: Vectors,
    neighbours: Surroundings,
    dual: Dual,
}

struct Network {
    /// For each interaction, the attention in the dual graph and that in the primal one.
    interactions: [[Var; 2]; 2],
    /// For each convolution, its matrix and the matrix and the bias of its gate.
    convolutions: [[Var; 3]; 2],
}

impl Network {
    fn new(width: usize) -> Result<Self> {
        let interaction = || Result::Ok([filled(2 * width, 2, 0.0)?, filled(2 * width, 1, 0.0)?]);
        let convolution = || Result::Ok([identity(width)?, filled(width, width, 0.0)?, filled(1, width, GATE_BIAS)?]);
        Ok(Self { interactions: [interaction()?, interaction()?], convolutions: [convolution()?, convolution()?] })
    }

    fn weights(&self) -> Vec<Var> {
        [self.interactions.as_flattened(), self.convolutions.as_flattened()].concat()
    }

    /// The output of the layer above those that are `cached`.
    fn encode(&self, graph: &Graph, cached: &[Vectors], nodes: &[u32]) -> Result<Tensor> {
        let names = tensor(graph.names.select(nodes.iter().copied()))?;
        let (mut own, mut relations) = (names.clone(), graph.dual.features.clone());
        for (layer, below) in [&graph.names].into_iter().chain(cached).enumerate() {
            let slots = graph.neighbours.slots(nodes, below)?;
            own = if let Some([dual, primal]) = self.interactions.get(layer) {
                relations = graph.dual.attend(&relations, dual)?;
                let scores = leaky(&(relations.matmul(primal)? * GAIN)?)?;
                let scores = scores.index_select(&graph.dual.vertices.index_select(&slots.paths, 0)?, 0)?;
                (&names + (unit(&slots.attend(&scores, &slots.vectors)?)? * INTERACTION_SHARES[layer])?)?
            } else {
                let [weights, gate, bias] = &self.convolutions[layer - self.interactions.len()];
                let convolved = unit(&slots.mean(&slots.vectors)?)?.matmul(weights)?;
                let gate = candle_nn::ops::sigmoid(&(own.matmul(gate)? * GAIN)?.broadcast_add(bias)?)?;
                (&own + (gate * (convolved - &own)?)?)?
            };
            own = unit(&own)?;
        }
        Ok(own)
    }

    /// The outputs of all layers but the last, for every entity.
    fn lower_layers(&self, graphs: &[Graph; 2]) -> Result<[Vec<Vectors>; 2]> {
        let [left, right] = on_both_sides(|side| {
            let mut cached = Vec::new();
            while cached.len() < LAYERS - 1 {
                cached.push(encode_all(graphs[side].names.len(), |nodes| self.encode(&graphs[side], &cached, nodes))?);
            }
            Result::Ok(cached)
        });
        Ok([left?, right?])
    }
}

pub(super) fn align(problem: &Problem<'_>) -> crate::Result<Vec<Ranked>> {
    let (sides, Some(names)) = (&problem.description.sides, problem.text_vectors()?) else { return Ok(Vec::new()) };
    let graph = |side: &Side, names: Vectors| {
        Result::Ok(Graph {
            dual: Dual::new(side, &names)?,
            neighbours: Surroundings::neighbours(side, NEIGHBOURS),
            names,
        })
    };
    let [left, right] = names;
    let (network, mut graphs) = (Network::new(left.width)?, [graph(&sides[LEFT], left)?, graph(&sides[RIGHT], right)?]);
    let mut cached = [Vec::new(), Vec::new()];
    problem.train_on_seeds(SCHEDULE, BATCH, network.weights(), |step, side, nodes| {
        if side == LEFT && step % STEPS_PER_REFRESH == 0 {
            cached = network.lower_layers(&graphs)?;
        }
        network.encode(&graphs[side], &cached[side], nodes)
    })?;
    problem.join_seeds(graphs.each_mut().map(|graph| &mut graph.names));
    cached = network.lower_layers(&graphs)?;
    problem.rank_by(|side, nodes| network.encode(&graphs[side], &cached[side], nodes))
}
