//! What a review is about, and where it stands.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::decisions::{Decision, DecisionFile};
use crate::explain::overview::{End, Links, Overview};
use crate::pipeline::rounds::Checkpoint;
use crate::{Clustering, Linking};

/// An entity to ask about, with its most doubtful candidate.
pub(super) struct Queued {
    pub ends: [End; 2],
    #[cfg_attr(not(feature = "review-server"), expect(dead_code))]
    pub probability: f32,
}

#[allow(clippy::large_enum_variant)]
pub(super) enum Subject {
    /// Each decision retrains the matcher, from the checkpoint.
    Links(Linking, Checkpoint),
    /// Decisions split and join the clusters that were found, which are beside it.
    Clusters(Clustering, Links),
}

impl Subject {
    pub(super) fn overview(&self) -> Overview<'_> {
        match self {
            Self::Links(linking, _) => linking.into(),
            Self::Clusters(clustering, _) => clustering.into(),
        }
    }
}

/// An entity, by the number of its graph and its IRI.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Reference {
    pub(super) graph: usize,
    pub(super) iri: String,
}

/// A change of mind on a pair. It is refused if the pair is not as its maker saw it.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct Change {
    pub(super) ends: [Reference; 2],
    pub(super) was: Option<Decision>,
    pub(super) now: Option<Decision>,
    #[serde(default)]
    pub(super) is_audited: bool,
}

/// A person's pass through the doubtful pairs. Each decision is saved at once.
pub struct Review {
    pub(super) subject: Subject,
    pub(super) file: DecisionFile,
    /// For each of the file's entries, its entities if the graphs have them. The lower comes first.
    pub(super) bound: Vec<Option<[End; 2]>>,
    pub(super) decided: BTreeMap<[End; 2], Decision>,
    /// The pairs of IRIs that a seed bans. The next run obeys them, whatever is decided here.
    pub(super) seed_bans: Vec<[String; 2]>,
    pub(super) links: Links,
    /// For each answer of this sitting, how many links it changed beside its own.
    pub(super) ripples: Vec<usize>,
    pub(super) queue: Vec<Queued>,
    /// What [`Review::undo`] takes back.
    pub(super) answers: Vec<Change>,
    /// The pair whose answer was just taken back.
    pub(super) again: Option<[Reference; 2]>,
    #[cfg_attr(not(feature = "review-server"), expect(dead_code))]
    pub(super) inputs: Vec<String>,
    pub(super) matcher_file: Option<PathBuf>,
}

pub(super) fn ordered([a, b]: [End; 2]) -> [End; 2] {
    [a.min(b), a.max(b)]
}
