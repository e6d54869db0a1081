//! Precision, recall and F1 against a reference.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::links::audit::wilson_interval;

/// Which links are judged. A partial reference says nothing of the entities that it does not mention.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, strum::EnumIter, strum::EnumMessage, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Judge {
    /// Every link
    #[default]
    All,
    /// Links whose source is in the reference
    Sources,
    /// Links whose target is in the reference
    Targets,
    /// Links whose source or target is in the reference
    Either,
}

/// Precision, recall and F1 over sets of links.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Scores {
    /// The share of the judged links that are right.
    pub precision: f64,
    /// The share of the reference that was found.
    pub recall: f64,
    /// Their harmonic mean.
    pub f1: f64,
    /// The judged links that are in the reference.
    pub correct: usize,
    /// The judged links.
    pub links: usize,
    /// The links of the reference.
    pub reference: usize,
}

impl Scores {
    pub(crate) fn new(correct: usize, links: usize, reference: usize) -> Self {
        Self {
            precision: share(correct, links),
            recall: share(correct, reference),
            f1: share(2 * correct, links + reference),
            correct,
            links,
            reference,
        }
    }

    /// What the scores would be on more data of the same kind, with 95% confidence.
    pub fn intervals(&self) -> Intervals {
        // F1 rises with the share of the right links among all that were found or are true.
        let jaccard = wilson_interval(self.correct, self.links + self.reference - self.correct);
        Intervals {
            precision: wilson_interval(self.correct, self.links),
            recall: wilson_interval(self.correct, self.reference),
            f1: jaccard.map(|end| 2.0 * end / (1.0 + end)),
        }
    }
}

/// The lower and the upper end of Wilson's 95% interval for each score.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Intervals {
    /// For the precision.
    pub precision: [f64; 2],
    /// For the recall.
    pub recall: [f64; 2],
    /// For F1.
    pub f1: [f64; 2],
}

pub(super) fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

pub(super) type Key = (String, String);

/// A reference, and how many partners it gives each source and each target.
pub(super) struct Reference {
    pub(super) links: BTreeSet<Key>,
    pub(super) partners: [BTreeMap<String, usize>; 2],
}

impl Reference {
    pub(super) fn new(links: BTreeSet<Key>) -> Self {
        let mut partners: [BTreeMap<String, usize>; 2] = Default::default();
        for (source, target) in &links {
            partners
                .iter_mut()
                .zip([source, target])
                .for_each(|(counts, iri)| *counts.entry(iri.clone()).or_default() += 1);
        }
        Self { links, partners }
    }

    pub(super) fn counts(&self, (source, target): &Key) -> [usize; 2] {
        [(0, source), (1, target)].map(|(side, iri)| self.partners[side].get(iri).copied().unwrap_or(0))
    }

    pub(super) fn cardinality(&self, key: &Key) -> &'static str {
        match self.counts(key) {
            [0, 0] => "no partner",
            [targets, sources] => crate::resolve::cardinality_name(sources > 1, targets > 1),
        }
    }
}
