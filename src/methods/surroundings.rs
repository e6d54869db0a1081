//! An entity's neighbours or values as vectors, and attention over them.

use candle_core::Tensor;
use rustc_hash::FxHashMap;

use super::Problem;
use crate::records::{Role, Side, View};
use crate::store::Rows;
use crate::training::{Result, matrix, numbers, tensor};
use crate::vectors::Vectors;

const MAX_VALUE_CHARACTERS: usize = 200;
/// Added to a score, this takes its slot out of a softmax.
const MASKED: f64 = -1e4;

/// A neighbour or a value: the path that leads to it, and the row of its vector.
#[derive(Clone, Copy, Default)]
pub(super) struct Member {
    pub path: u32,
    pub row: u32,
}

/// For each entity, at most `slots` members.
pub(super) struct Surroundings {
    pub members: Rows<Member>,
    slots: usize,
}

/// The members of some entities. Each entity has the same number of slots, some of which are empty.
pub(super) struct Slots {
    /// A row for each slot.
    pub vectors: Tensor,
    pub paths: Tensor,
    /// A row for each entity, with 1 for a filled slot and 0 for an empty one.
    filled: Tensor,
}

impl Surroundings {
    /// Those with the fewest edges come first. A member's row is its node.
    pub fn neighbours(side: &Side, slots: usize) -> Self {
        let all = side.neighbours();
        let members = Rows::build(all.len(), |node, row| {
            row.extend(side.edges[node].iter().map(|edge| Member { path: edge.path, row: edge.node }));
            row.sort_by_key(|member| (all[member.row].len(), member.row));
            row.dedup_by_key(|member| member.row);
            row.truncate(slots);
        });
        Self { members, slots }
    }

    /// With each entity as its own first member.
    pub fn and_self(&self) -> Self {
        let members = Rows::build(self.members.len(), |node, row| {
            row.push(Member { path: 0, row: node });
            row.extend(&self.members[node]);
        });
        Self { members, slots: self.slots + 1 }
    }

    /// The literal values, and their unit vectors, which are `width` wide.
    pub fn values(problem: &Problem<'_>, side: &Side, slots: usize, width: usize) -> crate::Result<(Self, Vectors)> {
        let (mut members, mut rows, mut texts) = (Rows::default(), FxHashMap::default(), Vec::new());
        for facts in side.facts.iter() {
            let is_value = |path: u32| side.paths[path as usize].view == View::Value && side.role(path) <= Role::Key;
            members.push(facts.iter().filter(|fact| is_value(fact.path)).take(slots).map(|fact| {
                let row = *rows.entry(fact.value).or_insert_with(|| {
                    texts.push(side.written(fact).chars().take(MAX_VALUE_CHARACTERS).collect());
                    texts.len() as u32 - 1
                });
                Member { path: fact.path, row }
            }));
        }
        Ok((Self { members, slots }, problem.word_vectors(&texts, width)?))
    }

    /// `vectors` are those that the members' rows refer to.
    pub fn slots(&self, nodes: &[u32], vectors: &Vectors) -> Result<Slots> {
        // Most graphs have few values for each entity, and need fewer slots.
        let used = nodes.iter().map(|&node| self.members[node].len()).max().unwrap_or(0).clamp(1, self.slots);
        let slots = || nodes.iter().flat_map(|&node| (0..used).map(move |at| self.members[node].get(at).copied()));
        Ok(Slots {
            vectors: tensor(vectors.select(slots().map(|member| member.unwrap_or_default().row)))?,
            paths: numbers(slots().map(|member| member.unwrap_or_default().path))?,
            filled: matrix(slots().map(|member| f32::from(member.is_some())).collect(), used)?,
        })
    }
}

impl Slots {
    /// Turns a row for each slot into a matrix for each entity.
    pub fn by_entity(&self, rows: &Tensor) -> Result<Tensor> {
        let (entities, slots) = self.filled.dims2()?;
        rows.reshape((entities, slots, ()))
    }

    /// For each entity, the mean of its slots' `rows` by the softmax of their `scores`. It is zero if all are empty.
    pub fn attend(&self, scores: &Tensor, rows: &Tensor) -> Result<Tensor> {
        let scores = (scores.reshape(self.filled.shape())? + ((1.0 - &self.filled)? * MASKED)?)?;
        let attention = (candle_nn::ops::softmax(&scores, 1)? * &self.filled)?;
        attention.unsqueeze(1)?.matmul(&self.by_entity(rows)?)?.squeeze(1)
    }

    pub fn mean(&self, rows: &Tensor) -> Result<Tensor> {
        self.attend(&self.filled.zeros_like()?, rows)
    }
}

impl Problem<'_> {
    /// Unit vectors of short texts, from the model's token vectors where it has them. With no text, one row of zeros.
    fn word_vectors(&self, texts: &[String], width: usize) -> crate::Result<Vectors> {
        let mut vectors = match self.embedder.filter(|_| !texts.is_empty()) {
            Some(model) if model.has_token_vectors() => model.embed_tokens(texts)?,
            Some(model) => model.embed(texts)?,
            None => Vectors::zeros(1, width),
        };
        vectors.normalise_rows();
        Ok(vectors)
    }

    /// A row for each path of a graph, from what it is called.
    pub(super) fn path_vectors(&self, side: &Side, width: usize) -> crate::Result<Tensor> {
        let labels = Vec::from_iter(side.paths.iter().map(|path| crate::value::text::readable(&path.label())));
        Ok(tensor(self.word_vectors(&labels, width)?)?)
    }
}
