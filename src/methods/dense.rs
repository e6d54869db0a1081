//! What the methods that give each entity a vector share.

use candle_core::Tensor;
use rayon::prelude::*;

use super::problem::mutual_best;
use super::{Problem, Ranked};
use crate::compare::meaning::Embedded;
use crate::records::{LEFT, Pair, RIGHT, SIDES, Side, on_both_sides, pair};
use crate::vectors::Vectors;
use crate::{Error, Result, training};

/// The trained methods hold several dense vectors for every entity.
const MAX_TRAINED_ENTITIES: usize = 300_000;
/// Each entity's nearest, for the ranking and for CSLS.
pub(super) const CANDIDATES: usize = 10;

/// The entities that may be linked.
fn chosen(side: &Side) -> Vec<u32> {
    side.candidates().filter(|&node| side.is_selected(node)).collect()
}

impl Problem<'_> {
    pub(super) fn check_size(&self) -> Result<()> {
        if self.description.sides.iter().map(Side::len).sum::<usize>() > MAX_TRAINED_ENTITIES {
            return Err(Error::Input(format!(
                "this method takes at most {MAX_TRAINED_ENTITIES} entities. The default one has no such limit"
            )));
        }
        Ok(())
    }

    /// The language model's vector for every node. It is zero for one with no text. `None` if a side has none at all.
    pub(super) fn text_vectors(&self) -> Result<Option<[Vectors; 2]>> {
        self.check_size()?;
        let (description, Some(embedder)) = (self.description, self.embedder) else { return Ok(None) };
        let embedded = Embedded::both(
            description,
            description.sides.each_ref().map(|side| (0..side.len() as u32).collect()),
            |_, _| false,
            |texts| embedder.embed(texts),
        )?;
        Ok(embedded.iter().all(|side| !side.nodes.is_empty()).then(|| {
            SIDES.map(|side| {
                let mut vectors = Vectors::zeros(description.sides[side].len(), embedded[side].vectors.width);
                (0..)
                    .zip(&embedded[side].nodes)
                    .for_each(|(row, &node)| vectors.row_mut(node).copy_from_slice(embedded[side].vectors.row(row)));
                vectors
            })
        }))
    }

    /// The ranking by the unit vectors that `encode` gives for some nodes of a side.
    pub(super) fn rank_by(
        &self,
        encode: impl Fn(usize, &[u32]) -> training::Result<Tensor> + Sync,
    ) -> Result<Vec<Ranked>> {
        let sides = &self.description.sides;
        let [left, right] = on_both_sides(|side| {
            training::encode_all(sides[side].len(), |nodes| training::unit(&encode(side, nodes)?))
        });
        Ok(mutual_best(self.description, &self.nearest_pairs([&left?, &right?], CANDIDATES)))
    }

    /// Each entity's `count` nearest of the other side, sorted. CSLS takes half of each end's mean to its nearest off the dot product.
    pub(super) fn nearest_pairs(&self, vectors: [&Vectors; 2], count: usize) -> Vec<(Pair, f32)> {
        let (nodes, scope) = (self.description.sides.each_ref().map(chosen), self.scope);
        let selected = SIDES.map(|side| vectors[side].select(nodes[side].iter().copied()));
        let found = SIDES.map(|side| {
            selected[side].nearest(&selected[1 - side], count, |row, other| {
                scope.admits(pair(side, nodes[side][row as usize], nodes[1 - side][other as usize]))
            })
        });
        let hubness = found.each_ref().map(|found| {
            found
                .par_iter()
                .map(|best| best.iter().take(CANDIDATES).map(|other| other.1).sum::<f32>() / CANDIDATES as f32)
                .collect::<Vec<_>>()
        });
        let rows = SIDES.into_iter().flat_map(|side| {
            (0..)
                .zip(&found[side])
                .flat_map(move |(row, best)| best.iter().map(move |&(other, score)| (pair(side, row, other), score)))
        });
        let scored = rows.filter(|&(_, score)| score != 0.0).map(|(rows, score)| {
            let penalty = f32::midpoint(hubness[LEFT][rows[LEFT] as usize], hubness[RIGHT][rows[RIGHT] as usize]);
            (SIDES.map(|side| nodes[side][rows[side] as usize]), score - penalty)
        });
        let mut pairs: Vec<(Pair, f32)> = scored.collect();
        pairs.sort_by_key(|scored| scored.0);
        pairs.dedup_by_key(|scored| scored.0);
        pairs
    }
}
