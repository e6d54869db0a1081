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
mod equal_names;
#[cfg(feature = "training")]
mod i_align;
#[cfg(feature = "training")]
mod multike;
#[cfg(feature = "training")]
mod muse;
pub(crate) mod problem;
#[cfg(feature = "training")]
mod rdgcn;
#[cfg(feature = "training")]
mod selfkg;
#[cfg(feature = "training")]
mod supervised;
#[cfg(feature = "training")]
mod surroundings;

use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumMessage, EnumString, IntoStaticStr};

pub(crate) use self::problem::{Problem, Ranked};
use crate::{EmbeddingModel, Error, Remedy, Result};

/// The method that links.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, EnumIter, EnumMessage, EnumString, IntoStaticStr,
)]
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
    /// Convolutions over a graph and the dual graph of its relations, trained on seeds (Wu et al. 2019)
    Rdgcn,
    /// Views of names, relations and attributes, trained on seeds (Zhang et al. 2019)
    Multike,
    /// Transformers over attributes and neighbours, trained on seeds (Trisedya et al. 2023)
    IAlign,
    /// A baseline, which joins equal names
    EqualNames,
}

impl Method {
    pub(crate) fn is_published(self) -> bool {
        self != Self::Sameas
    }

    /// Whether it has a network to train.
    pub(crate) fn is_trained(self) -> bool {
        !matches!(self, Self::Sameas | Self::Dlinker | Self::EqualNames)
    }

    /// Whether it is trained on links that are known, and so needs seeds.
    pub fn is_supervised(self) -> bool {
        matches!(self, Self::BertInt | Self::Rdgcn | Self::Multike | Self::IAlign)
    }

    /// The candidates of a published method, sorted.
    pub(crate) fn align(self, problem: &Problem<'_>) -> Result<Vec<Ranked>> {
        #[cfg(feature = "training")]
        use crate::training::graph_embedding::Model;
        if self.is_supervised() && problem.is_trained && problem.seeds.is_empty() {
            return Err(
                Error::Usage("this method is trained on links that are known".into()).avoided_by(Remedy::GiveSeeds)
            );
        }
        match self {
            Self::Dlinker => Ok(dlinker::align(problem)),
            Self::EqualNames => Ok(equal_names::align(problem)),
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
            #[cfg(feature = "training")]
            Self::Rdgcn => rdgcn::align(problem),
            #[cfg(feature = "training")]
            Self::Multike => multike::align(problem),
            #[cfg(feature = "training")]
            Self::IAlign => i_align::align(problem),
            _ => Err(Error::without_training()),
        }
    }

    pub(crate) fn check(self, model: &EmbeddingModel) -> Result<()> {
        if (self.is_supervised() || matches!(self, Self::Emgcn | Self::Selfkg)) && matches!(model, EmbeddingModel::None)
        {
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
