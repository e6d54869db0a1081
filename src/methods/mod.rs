//! How would a published aligner link these graphs?
//!
//! Each is one module, and says where it departs from its paper.

#[cfg(feature = "training")]
mod bert_int;
#[cfg(feature = "training")]
mod dense;
mod dlinker;
#[cfg(feature = "training")]
mod emgcn;
#[cfg(feature = "training")]
mod muse;
pub(crate) mod problem;
#[cfg(feature = "training")]
mod selfkg;

use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumMessage, IntoStaticStr};

pub(crate) use self::problem::{Problem, Ranked};
use crate::{EmbeddingModel, Error, Remedy, Result};

/// The method that links.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, EnumIter, EnumMessage, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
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
    /// TransE embeddings and an adversarially learnt rotation
    Muse,
    /// The same over DistMult
    MuseDistmult,
    /// The same over ConvE
    MuseConve,
    /// The same over R-GCN
    MuseRgcn,
    /// Interactions of names, neighbours and attributes, trained on seeds (Tang et al. 2020)
    BertInt,
}

impl Method {
    pub(crate) fn is_published(self) -> bool {
        self != Self::Sameas
    }

    /// Whether it has a network to train.
    pub(crate) fn is_trained(self) -> bool {
        !matches!(self, Self::Sameas | Self::Dlinker)
    }

    /// The candidates of a published method, sorted.
    pub(crate) fn align(self, problem: &Problem<'_>) -> Result<Vec<Ranked>> {
        #[cfg(feature = "training")]
        use crate::training::graph_embedding::Model;
        match self {
            Self::Dlinker => Ok(dlinker::align(problem)),
            #[cfg(feature = "training")]
            Self::Emgcn => emgcn::align(problem),
            #[cfg(feature = "training")]
            Self::Selfkg => selfkg::align(problem),
            #[cfg(feature = "training")]
            Self::Muse => muse::align(problem, Model::TransE),
            #[cfg(feature = "training")]
            Self::MuseDistmult => muse::align(problem, Model::DistMult),
            #[cfg(feature = "training")]
            Self::MuseConve => muse::align(problem, Model::ConvE),
            #[cfg(feature = "training")]
            Self::MuseRgcn => muse::align(problem, Model::Rgcn),
            #[cfg(feature = "training")]
            Self::BertInt => bert_int::align(problem),
            _ => Err(Error::without_training()),
        }
    }

    pub(crate) fn check(self, model: &EmbeddingModel) -> Result<()> {
        if matches!(self, Self::Emgcn | Self::Selfkg | Self::BertInt) && matches!(model, EmbeddingModel::None) {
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
        if self.is_published() { Err(Self::no_evidence()) } else { Ok(()) }
    }

    pub(crate) fn no_evidence() -> Error {
        Error::Usage("only the default method has evidence to explain or to review".into())
            .avoided_by(Remedy::DefaultMethod)
    }
}
