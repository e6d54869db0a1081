//! MultiKE (Zhang et al. 2019): each entity has three vectors, from its name, its relations and its attributes. The view of
//! relations is TransE. That of attributes is a convolution over each attribute's and its value's vectors. Seeds tie the two
//! graphs' views together, and the three are averaged, each by how well it agrees with their mean.
//!
//! Departures:
//! - Texts are read by a multilingual model, and not by word vectors and an autoencoder.
//! - TransE starts from the names, in place of training all views towards a common space. It is trained on one graph, in which
//!   the two ends of a seed are one node, in place of swapping them in triples.
//! - Two relations are one if they are called the same, in place of a soft alignment.
//! - An entity's view of attributes is the mean of the convolution over up to 8 of them, added to their values. It is
//!   trained on the seeds by cross-entropy.
//! - Of the paper's three ways to combine the views, only the weighted average is here. CSLS reranks the nearest.

use candle_core::{Tensor, Var};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::surroundings::Surroundings;
use super::{Problem, Ranked};
use crate::records::{LEFT, RIGHT};
use crate::store::Rows;
use crate::training::graph_embedding::{Model, embed};
use crate::training::{Result, Schedule, filled, random_weights, tensor, unit};
use crate::vectors::Vectors;

const RELATIONS: Schedule = Schedule { steps: 100, rate: 2e-3 };
const ATTRIBUTES: Schedule = Schedule { steps: 40, rate: 3e-4 };
const BATCH: usize = 128;
const VALUES: usize = 8;
const FILTERS: usize = 2;
const KERNEL: usize = 3;

/// The view of relations. It is zero for an entity with no edge.
fn relation_view(problem: &Problem<'_>, names: &[Vectors; 2]) -> Result<[Vectors; 2]> {
    let (sides, lefts) = (&problem.description.sides, names[LEFT].len() as u32);
    let mut joint = [Vec::from_iter(0..lefts), Vec::from_iter(lefts..lefts + names[RIGHT].len() as u32)];
    problem
        .seeds
        .iter()
        .filter(|_| problem.is_trained)
        .for_each(|seed| joint[RIGHT][seed[RIGHT] as usize] = seed[LEFT]);
    let (mut relations, mut edges) = (FxHashMap::default(), vec![Vec::new(); names[LEFT].len() + names[RIGHT].len()]);
    for (side, joint) in sides.iter().zip(&joint) {
        let numbers = Vec::from_iter(side.paths.iter().map(|path| {
            let next = relations.len() as u32;
            *relations.entry(path.label()).or_insert(next)
        }));
        for (node, edge) in side.edges.entries() {
            edges[joint[node as usize] as usize].push((numbers[edge.path as usize], joint[edge.node as usize]));
        }
    }
    let edges = Rows::build(edges.len(), |node, row| row.extend(&edges[node as usize]));
    let start = Vectors { width: names[LEFT].width, values: [&names[LEFT].values[..], &names[RIGHT].values].concat() };
    let mut embedded = embed(Model::TransE, &edges, start, RELATIONS.or_none(problem.is_trained), problem.progress)?;
    (0..edges.len() as u32).filter(|&node| edges[node].is_empty()).for_each(|node| embedded.row_mut(node).fill(0.0));
    Ok(joint.map(|nodes| embedded.select(nodes)))
}

struct AttributeView {
    /// For each side, the entities' values, their vectors, and those of the attributes.
    sides: [(Surroundings, Vectors, Tensor); 2],
    filters: Var,
    dense: Var,
}

impl AttributeView {
    fn trained(problem: &Problem<'_>, width: usize) -> crate::Result<Self> {
        let [left, right] = problem.description.sides.each_ref().map(|side| {
            let (values, vectors) = Surroundings::values(problem, side, VALUES, width)?;
            Ok::<_, crate::Error>((values, vectors, problem.path_vectors(side, width)?))
        });
        let filters = random_weights(2 * KERNEL, FILTERS, &mut Rng::with_seed(0))?;
        let view = Self { sides: [left?, right?], filters, dense: filled(FILTERS * width, width, 0.0)? };
        let weights = vec![view.filters.clone(), view.dense.clone()];
        problem.train_on_seeds(ATTRIBUTES, BATCH, weights, |_, side, nodes| view.encode(side, nodes))?;
        Ok(view)
    }

    fn encode(&self, side: usize, nodes: &[u32]) -> Result<Tensor> {
        let (values, vectors, attributes) = &self.sides[side];
        let slots = values.slots(nodes, vectors)?;
        let images = Tensor::stack(&[&attributes.index_select(&slots.paths, 0)?, &slots.vectors], 1)?;
        let filters = self.filters.t()?.reshape((FILTERS, 2, KERNEL))?;
        let maps = images.conv1d(&filters, KERNEL / 2, 1, 1, 1)?.tanh()?.flatten_from(1)?;
        unit(&(slots.mean(&slots.vectors)? + slots.mean(&maps)?.matmul(&self.dense)?)?)
    }
}

/// Each view counts by its cosine with the mean of all.
fn weighted_average(views: &[Tensor]) -> Result<Tensor> {
    let views = Tensor::stack(views, 1)?;
    views.broadcast_mul(&views.broadcast_mul(&unit(&views.sum_keepdim(1)?)?)?.sum_keepdim(2)?)?.sum(1)
}

pub(super) fn align(problem: &Problem<'_>) -> crate::Result<Vec<Ranked>> {
    let Some(names) = problem.text_vectors()? else { return Ok(Vec::new()) };
    let (relations, attributes) =
        (relation_view(problem, &names)?, AttributeView::trained(problem, names[LEFT].width)?);
    problem.rank_by(|side, nodes| {
        let [name, relation] = [&names, &relations].map(|view| tensor(view[side].select(nodes.iter().copied())));
        weighted_average(&[name?, relation?, attributes.encode(side, nodes)?])
    })
}
