//! i-Align (Trisedya et al. 2023): two transformers give an entity's vector. One attends to its attributes' keys and values.
//! The other attends to its neighbours, and the relation of each edge gates that attention. Seeds train both.
//!
//! Departures:
//! - Texts are read by a multilingual model, and not by a recurrent network over their characters.
//! - Each transformer has one layer and one head, and only the entity itself asks. It reads 12 members.
//! - The neighbours' historical embeddings are the vectors of their names. After training, the two ends of a seed share one.
//! - Training is by cross-entropy within a batch, and not by a margin. CSLS reranks the nearest.
//! - The attention is not shown as an explanation.

use candle_core::{Tensor, Var};

use super::surroundings::{Slots, Surroundings};
use super::{Problem, Ranked};
use crate::records::{LEFT, RIGHT, Side};
use crate::training::{Result, Schedule, filled, identity, tensor, unit};
use crate::vectors::Vectors;

const MEMBERS: usize = 12;
const SCHEDULE: Schedule = Schedule { steps: 100, rate: 5e-4 };
const BATCH: usize = 384;
/// Attention and gates read unit vectors, whose entries are small.
const GAIN: f64 = 20.0;

struct Graph {
    names: Vectors,
    /// A row for each attribute's key and each relation.
    paths: Tensor,
    neighbours: Surroundings,
    values: (Surroundings, Vectors),
}

/// One layer of attention from an entity to its members.
struct Transformer {
    query: Var,
    gate: Var,
    output: Var,
}

impl Transformer {
    fn new(width: usize) -> Result<Self> {
        Ok(Self { query: filled(width, width, 0.0)?, gate: filled(width, 1, 0.0)?, output: identity(width)? })
    }

    fn apply(&self, own: &Tensor, members: &Slots, paths: &Tensor) -> Result<Tensor> {
        let scores =
            members.by_entity(&members.vectors)?.matmul(&own.matmul(&self.query)?.unsqueeze(2)?)?.flatten_all()?;
        // Within a softmax, adding to a score is multiplying by a gate.
        let gates = paths.matmul(&self.gate)?.index_select(&members.paths, 0)?.flatten_all()?;
        let attended = members.attend(&((scores + gates)? * GAIN)?, &members.vectors)?;
        unit(&(own + unit(&attended)?)?)?.matmul(&self.output)
    }
}

fn encode([of_values, of_neighbours]: &[Transformer; 2], graph: &Graph, nodes: &[u32]) -> Result<Tensor> {
    let own = tensor(graph.names.select(nodes.iter().copied()))?;
    let attributes = of_values.apply(&own, &graph.values.0.slots(nodes, &graph.values.1)?, &graph.paths)?;
    let structure = of_neighbours.apply(&own, &graph.neighbours.slots(nodes, &graph.names)?, &graph.paths)?;
    Tensor::cat(&[attributes, structure], 1)
}

pub(super) fn align(problem: &Problem<'_>) -> crate::Result<Vec<Ranked>> {
    let (sides, Some([left, right])) = (&problem.description.sides, problem.text_vectors()?) else {
        return Ok(Vec::new());
    };
    let width = left.width;
    let graph = |side: &Side, names: Vectors| {
        let (paths, values) =
            (problem.path_vectors(side, width)?, Surroundings::values(problem, side, MEMBERS, width)?);
        Ok::<_, crate::Error>(Graph { names, paths, neighbours: Surroundings::neighbours(side, MEMBERS), values })
    };
    let mut graphs = [graph(&sides[LEFT], left)?, graph(&sides[RIGHT], right)?];
    let transformers = [Transformer::new(width)?, Transformer::new(width)?];
    let weights = transformers.iter().flat_map(|own| [&own.query, &own.gate, &own.output]).cloned().collect();
    problem.train_on_seeds(SCHEDULE, BATCH, weights, |_, side, nodes| encode(&transformers, &graphs[side], nodes))?;
    problem.join_seeds(graphs.each_mut().map(|graph| &mut graph.names));
    problem.rank_by(|side, nodes| encode(&transformers, &graphs[side], nodes))
}
