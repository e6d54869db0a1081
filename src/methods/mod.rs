//! How would a published aligner link these graphs?
//!
//! Each is one module behind [`Aligner`], and says where it departs from its paper.

mod dlinker;
mod emgcn;
mod muse;
mod selfkg;
pub(crate) mod training;
pub(crate) mod transe;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumMessage, IntoStaticStr};

use crate::index::pair;
use crate::index::{Description, LEFT, Pair, RIGHT, SIDES, Side};
use crate::score::meaning::Embedded;
use crate::search::Scope;
use crate::vectors::{Embedder, Vectors};
use crate::{EmbeddingModel, Error, Progress, Remedy, Result};

/// The trained methods hold dense vectors for every entity and compare all with all.
const MAX_TRAINED_ENTITIES: usize = 300_000;
const CANDIDATES: usize = 10;

/// The method that links.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, EnumIter, EnumMessage, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    /// Ours
    #[default]
    Sameas,
    /// Longest common substrings of values (Happi et al. 2022)
    Dlinker,
    /// A multi-order graph convolutional network (Tam et al. 2021)
    Emgcn,
    /// Self-supervised contrastive learning (Liu et al. 2022)
    Selfkg,
    /// Translation embeddings and an adversarially learnt rotation
    Muse,
}

/// A candidate pair.
pub(crate) struct Ranked {
    pub pair: Pair,
    pub score: f32,
    /// Above one half for a link. It is no probability.
    pub confidence: f32,
}

pub(crate) trait Aligner {
    fn align(
        &self,
        description: &Description,
        scope: &Scope,
        embedder: Option<&dyn Embedder>,
        progress: &dyn Progress,
    ) -> Result<Vec<Ranked>>;
}

impl Method {
    pub(crate) fn aligner(self) -> Option<&'static dyn Aligner> {
        match self {
            Self::Sameas => None,
            Self::Dlinker => Some(&dlinker::Dlinker),
            Self::Emgcn => Some(&emgcn::Emgcn),
            Self::Selfkg => Some(&selfkg::SelfKg),
            Self::Muse => Some(&muse::Muse),
        }
    }

    pub(crate) fn check(self, model: &EmbeddingModel) -> Result<()> {
        if matches!(self, Self::Emgcn | Self::Selfkg | Self::Muse) && matches!(model, EmbeddingModel::None) {
            return Err(
                Error::Usage("this method starts from a language model's vectors".into()).avoided_by(Remedy::UseModel)
            );
        }
        Ok(())
    }

    /// Explaining and reviewing need the weights of our own method.
    ///
    /// # Errors
    /// For a published method.
    pub fn require_evidence(self) -> Result<()> {
        self.aligner().map_or(Ok(()), |_| Err(Self::no_evidence()))
    }

    pub(crate) fn no_evidence() -> Error {
        Error::Usage("only the default method has evidence to explain or to review".into())
            .avoided_by(Remedy::DefaultMethod)
    }
}

/// The entities that may be linked.
fn chosen(side: &Side) -> Vec<u32> {
    side.candidates().filter(|&node| side.is_selected(node)).collect()
}

/// The language model's vector for every node. It is zero for one with no text. `None` if a side has none at all.
fn text_vectors(description: &Description, embedder: Option<&dyn Embedder>) -> Result<Option<[Vectors; 2]>> {
    if description.sides.iter().map(Side::len).sum::<usize>() > MAX_TRAINED_ENTITIES {
        return Err(Error::Input(format!(
            "this method takes at most {MAX_TRAINED_ENTITIES} entities. The default one has no such limit"
        )));
    }
    let Some(embedder) = embedder else { return Ok(None) };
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

/// Each of `nodes`' nearest of the other side, by dot product. CSLS takes off half of each end's mean to its nearest.
fn nearest_pairs(vectors: [&Vectors; 2], nodes: &[Vec<u32>; 2], scope: &Scope) -> Vec<(Pair, f32)> {
    let selected = SIDES.map(|side| vectors[side].select(nodes[side].iter().copied()));
    let found = SIDES.map(|side| {
        selected[side].nearest(&selected[1 - side], CANDIDATES, |row, other| {
            scope.admits(pair(side, nodes[side][row as usize], nodes[1 - side][other as usize]))
        })
    });
    let hubness = found.each_ref().map(|found| {
        found
            .par_iter()
            .map(|best| best.iter().map(|other| other.1).sum::<f32>() / CANDIDATES as f32)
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

/// Makes a link of each pair that is the sole best of both its ends. The papers stop at the ranking.
fn mutual_best(description: &Description, scored: &[(Pair, f32)]) -> Vec<Ranked> {
    let mut best = description.sides.each_ref().map(|side| vec![(f32::MIN, 0); side.len()]);
    for &(pair, score) in scored {
        for side in SIDES {
            let (top, ties) = &mut best[side][pair[side] as usize];
            (*top, *ties) = (top.max(score), usize::from(score >= *top) + if score > *top { 0 } else { *ties });
        }
    }
    let rank = |&(pair, score): &(Pair, f32)| {
        let is_link = SIDES.into_iter().all(|side| best[side][pair[side] as usize] == (score, 1));
        Ranked { pair, score, confidence: if is_link { 0.75 + 0.24 * score.tanh() } else { 0.0 } }
    };
    scored.iter().map(rank).collect()
}
