//! What comes before the judge: a job, and the candidates of it that are judged.

use crate::compare::names::NameComparison;
use crate::compare::{Candidates, Scorer};
use crate::matcher::levels::NameLevel;
use crate::matcher::{Comparisons, Matcher};
use crate::records::{Description, LEFT, Pair, RIGHT};
use crate::resolve::Resolution;

/// The matcher's log-odds against a pair are far too extreme. They count in full near 0, and ever less beyond this.
const DOUBT_KNEE: f32 = 2.0;
/// Two names are alike enough for siblings if this share of one is in the other.
const CLOSE: f32 = 0.75;

/// A job whose matcher has been fitted.
pub(crate) struct Case<'a> {
    pub description: &'a Description,
    pub scorer: &'a Scorer,
    pub matcher: &'a Matcher,
    pub candidates: &'a Candidates,
    pub data: Comparisons<'a>,
    pub resolution: &'a Resolution,
}

/// A candidate that is judged.
pub(super) struct Entry {
    pub index: u32,
    pub pair: Pair,
    /// By the matcher, after rivals and twins have had their say.
    pub log_odds: f32,
    pub probability: f32,
    pub similarity: f32,
    pub names: Option<NameComparison>,
    /// The cosine of the embeddings, if both ends were read.
    pub meaning: Option<f32>,
    /// Whether its text is the most alike at both its ends.
    pub is_mutual: bool,
    /// Whether it is a seed or a decision. It shows what partners are like, and gets no ruling.
    pub is_given: bool,
    /// What its fields say by the priors alone, against a look-alike.
    pub untaught_evidence: f32,
    /// Whether something speaks against it that no likeness can explain, such as birth dates decades apart.
    pub is_contradicted: bool,
}

/// The log-odds that the trees correct, given the matcher's.
pub(super) fn starting_point(log_odds: f32) -> f32 {
    if log_odds < 0.0 { -DOUBT_KNEE * (-log_odds / DOUBT_KNEE).ln_1p() } else { log_odds }
}

impl Entry {
    /// How far it shows what partners are like in this job. Pairs that the matcher doubts count too, or a difference
    /// that it wrongly rejects would never be seen as usual.
    pub fn weight_as_partners(&self) -> f32 {
        self.probability.max(if self.is_mutual { 0.3 } else { 0.0 })
    }

    /// How far it is known to be no link although its names are alike, because an end has a better partner.
    pub fn weight_as_siblings(&self, case: &Case<'_>) -> f32 {
        let [left, right] = case.resolution.free[self.index as usize];
        let is_close = self.names.as_ref().is_some_and(|names| names.covers[LEFT].max(names.covers[RIGHT]) >= CLOSE);
        if is_close { (1.0 - left.min(right)) * (1.0 - self.probability) } else { 0.0 }
    }

    pub fn name_level(&self) -> Option<NameLevel> {
        self.names.as_ref()?.level
    }
}
