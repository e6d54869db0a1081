//! Knowledge graph embeddings. Each model makes a query of a head and a relation, whose dot product ranks the tails.
//!
//! All are trained alike: by cross-entropy against random tails, on unit vectors, with each triple in both directions.

use candle_core::{Tensor, Var};
use fastrand::Rng;

use super::{
    Result, Schedule, contrastive_loss, encode_all, filled, identity, matrix, numbers, random_weights, tensor, unit,
};
use crate::Progress;
use crate::store::Rows;
use crate::vectors::Vectors;

const NEGATIVES: usize = 256;
const TEMPERATURE: f64 = 0.1;
const FILTERS: usize = 2;
const KERNEL: usize = 3;
/// R-GCN reads this many of an entity's edges: in training, and for the vectors that it gives.
const SAMPLED_EDGES: usize = 3;
const FINAL_EDGES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Model {
    /// The tail lies near the head plus the relation (Bordes et al. 2013). Among unit vectors, nearness is the dot product.
    TransE,
    /// The relation scales each dimension of the head (Yang et al. 2015).
    DistMult,
    /// A convolution over head and relation as one image, here added to the head (Dettmers et al. 2018).
    ConvE,
    /// One graph convolution with a diagonal matrix for each relation, and then DistMult (Schlichtkrull et al. 2018).
    Rgcn,
}

impl Model {
    /// The triples in one step. The networks take fewer, as each costs more.
    fn batch(self) -> usize {
        match self {
            Self::TransE | Self::DistMult => 4096,
            Self::ConvE | Self::Rgcn => 1024,
        }
    }
}

/// For each entity, the relation and the other end of each of its edges. The two directions are two relations.
pub(crate) type Edges = Rows<(u32, u32)>;

struct Network<'a> {
    model: Model,
    edges: &'a Edges,
    entities: Var,
    relations: Var,
    /// The filters and the dense layer of ConvE, or the messages and the self-loop of R-GCN.
    layers: Vec<Var>,
}

/// The height of an image with so many pixels that is nearly square.
fn height(width: usize) -> usize {
    (1..=width.isqrt()).rfind(|&rows| width.is_multiple_of(rows)).unwrap_or(1)
}

impl<'a> Network<'a> {
    fn new(model: Model, edges: &'a Edges, start: Vectors, random: &mut Rng) -> Result<Self> {
        let (width, relations) = (start.width, edges.items().iter().map(|edge| edge.0 as usize + 1).max().unwrap_or(1));
        let layers = match model {
            Model::TransE | Model::DistMult => Vec::new(),
            Model::ConvE => {
                vec![random_weights(KERNEL * KERNEL, FILTERS, random)?, filled(FILTERS * 2 * width, width, 0.0)?]
            }
            Model::Rgcn => vec![filled(relations, width, 1.0)?, identity(width)?],
        };
        let relations = filled(relations, width, f32::from(matches!(model, Model::DistMult | Model::Rgcn)))?;
        Ok(Self { model, edges, entities: Var::from_tensor(&tensor(start)?)?, relations, layers })
    }

    /// Where a node comes with a `hidden` neighbour, R-GCN does not read that one, as it is the answer.
    fn encode(&self, nodes: &[(u32, Option<u32>)], sampled: usize, random: &mut Rng) -> Result<Tensor> {
        let own = self.entities.index_select(&numbers(nodes.iter().map(|node| node.0))?, 0)?;
        let (Model::Rgcn, [messages, self_loop]) = (self.model, &self.layers[..]) else { return unit(&own) };
        // The first message is empty, so that there always is one.
        let (mut read, mut shares) = (vec![(0, (0, 0))], vec![0.0]);
        for (row, &(node, hidden)) in (0..).zip(nodes) {
            let edges = &self.edges[node];
            let first = random.usize(..edges.len().max(1));
            let drawn = edges[first.min(edges.len())..].iter().chain(edges).take(sampled.min(edges.len()));
            let drawn = Vec::from_iter(drawn.filter(|edge| Some(edge.1) != hidden));
            shares.extend(drawn.iter().map(|_| (drawn.len() as f32).recip()));
            read.extend(drawn.into_iter().map(|&edge| (row, edge)));
        }
        let neighbours = self.entities.index_select(&numbers(read.iter().map(|(_, edge)| edge.1))?, 0)?;
        let scales = messages.index_select(&numbers(read.iter().map(|(_, edge)| edge.0))?, 0)?;
        let messages = (neighbours * scales)?.broadcast_mul(&matrix(shares, 1)?)?;
        unit(&own.matmul(self_loop)?.index_add(&numbers(read.iter().map(|(row, _)| *row))?, &messages, 0)?.tanh()?)
    }

    fn query(&self, heads: &Tensor, relations: &Tensor) -> Result<Tensor> {
        match (self.model, &self.layers[..]) {
            (Model::TransE, _) => heads + relations,
            (Model::ConvE, [filters, dense]) => {
                let (count, width) = heads.dims2()?;
                let images = Tensor::cat(&[heads, relations], 1)?.reshape((count, 1, 2 * height(width), ()))?;
                let filters = filters.t()?.reshape((FILTERS, 1, KERNEL, KERNEL))?;
                heads + images.conv2d(&filters, KERNEL / 2, 1, 1, 1)?.relu()?.flatten_from(1)?.matmul(dense)?
            }
            _ => heads * relations,
        }
    }

    fn loss(&self, triples: &[(u32, (u32, u32))], random: &mut Rng) -> Result<Tensor> {
        let count = triples.len();
        let mut nodes = Vec::from_iter(triples.iter().map(|&(head, (_, tail))| (head, Some(tail))));
        nodes.extend(triples.iter().map(|&(head, (_, tail))| (tail, Some(head))));
        nodes.extend((0..NEGATIVES).map(|_| (random.u32(..self.edges.len() as u32), None)));
        let encoded = self.encode(&nodes, SAMPLED_EDGES, random)?;
        let relations = self.relations.index_select(&numbers(triples.iter().map(|(_, edge)| edge.0))?, 0)?;
        let queries = (self.query(&encoded.narrow(0, 0, count)?, &relations)? / TEMPERATURE)?;
        let right = (&queries * encoded.narrow(0, count, count)?)?.sum_keepdim(1)?;
        contrastive_loss(&right, &queries.matmul(&encoded.narrow(0, 2 * count, NEGATIVES)?.t()?)?)
    }
}

/// Trains from the entities' vectors at the `start`, and gives their unit vectors.
pub(crate) fn embed(
    model: Model,
    edges: &Edges,
    start: Vectors,
    schedule: Schedule,
    progress: &dyn Progress,
) -> Result<Vectors> {
    let random = &mut Rng::with_seed(0);
    let (network, mut triples) = (Network::new(model, edges, start, random)?, Vec::from_iter(edges.entries()));
    random.shuffle(&mut triples);
    let weights = [&network.entities, &network.relations].into_iter().chain(&network.layers).cloned().collect();
    let batches = Vec::from_iter(triples.chunks(model.batch()));
    let schedule = schedule.or_none(!batches.is_empty());
    schedule.train(weights, progress, |step| network.loss(batches[step % batches.len()], random))?;

    let unhidden = |nodes: &[u32]| Vec::from_iter(nodes.iter().map(|&node| (node, None)));
    encode_all(edges.len(), |nodes| network.encode(&unhidden(nodes), FINAL_EDGES, random))
}

#[cfg(test)]
mod tests {
    use super::super::random_vectors;
    use super::*;

    #[test]
    fn each_model_finds_the_teams_that_chance_does_not() -> Result<()> {
        let team = |node: u32| node / 6;
        let edges = Rows::build(120, |node, row| {
            row.extend((0..120).filter(|&other| other != node && team(other) == team(node)).map(|other| (0, other)));
        });
        for model in [Model::TransE, Model::DistMult, Model::ConvE, Model::Rgcn] {
            let share = |steps: usize| -> Result<f32> {
                let start = random_vectors(120, 24, &mut Rng::with_seed(1));
                let found = embed(model, &edges, start, Schedule { steps, rate: 0.02 }, &crate::Silent)?;
                let nearest = found.nearest(&found, 1, |node, other| node != other);
                Ok((0..).zip(nearest).filter(|(node, best)| team(*node) == team(best[0].0)).count() as f32 / 120.0)
            };
            let (before, after) = (share(0)?, share(60)?);
            assert!(after > 0.95 && after > before, "{model:?}: {before}, then {after}");
        }
        Ok(())
    }
}
