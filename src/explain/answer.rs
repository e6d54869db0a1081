//! What was found for one entity of the source: a match, a possible one or none, with the runners-up.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::reason::level_finding;
use super::{Explanation, Finding};
use crate::compare::NAME;
use crate::matcher::{Outcome, Scale};
use crate::records::{Pair, SIDES};
use crate::{Linking, Result};

/// With no link, a partner is possible if the candidates' probabilities add up to this.
const POSSIBLE: f32 = 0.1;
/// A less likely candidate is shown only if its name is alike.
pub(super) const WORTH_SHOWING: f64 = 0.01;

/// Whether an entity has a partner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// It has a link.
    Match,
    /// It has none, but a person should look at its candidates.
    Possible,
    /// Nothing is likely to be its partner.
    None,
}

pub(crate) struct Answer {
    pub status: Status,
    /// Links first, and then best first.
    pub candidates: Vec<Explanation>,
}

impl Status {
    /// `options` are the probabilities of an entity's candidates. `has_namesake` says that the best is uncontradicted.
    pub(crate) fn of(is_linked: bool, options: impl Iterator<Item = f32>, has_namesake: impl FnOnce() -> bool) -> Self {
        match () {
            () if is_linked => Self::Match,
            () if options.sum::<f32>() >= POSSIBLE || has_namesake() => Self::Possible,
            () => Self::None,
        }
    }
}

impl Explanation {
    pub(crate) fn names(&self) -> Option<Finding> {
        self.evidence.iter().find(|evidence| evidence.is_of_names).map(|evidence| evidence.finding)
    }

    pub(crate) fn is_worth_showing(&self) -> bool {
        self.confidence >= WORTH_SHOWING || matches!(self.names(), Some(Finding::Agrees | Finding::Near))
    }
}

impl Linking {
    /// Whether the names of a pair that was weighed are equal.
    pub(crate) fn names_agree(&self, pair: Pair) -> bool {
        let candidates = &self.ranking.candidates;
        let index = candidates.find(self.job.originals(pair)).filter(|_| self.learner.is_some());
        let level = index.and_then(|index| candidates.outcomes_of(index)[NAME].nearest_level());
        level.is_some_and(|level| level_finding(Scale::Name, level) == Finding::Agrees)
    }

    /// Whether the names agree and no value differs, as with one of many namesakes.
    pub(crate) fn is_uncontradicted(&self, pair: Pair) -> bool {
        let candidates = &self.ranking.candidates;
        let (Some(learner), Some(index)) = (&self.learner, candidates.find(self.job.originals(pair))) else {
            return false;
        };
        let differs = |(scale, outcome): (Scale, &Outcome)| {
            let is_value = !scale.reads_names() && scale.given().is_none();
            is_value && outcome.nearest_level().is_some_and(|level| level_finding(scale, level) == Finding::Differs)
        };
        self.names_agree(pair) && !learner.scorer.scales().into_iter().zip(candidates.outcomes_of(index)).any(differs)
    }

    /// An answer with up to `count` candidates for each of these IRIs of the source.
    pub(crate) fn answers(&self, iris: &[String], count: usize) -> Result<Vec<Answer>> {
        let (learner, source) = (self.learner()?, self.orientation.turn(SIDES)[0]);
        let links: FxHashSet<Pair> = self.pairs().into_iter().map(|link| link.0).collect();
        let answer = |iri: &String| {
            let mut options = self.sides()[0].find(iri).map(|node| self.options(source, node)).unwrap_or_default();
            options.sort_by_key(|option| !links.contains(&option.0));
            let explain = |pair: Pair| self.weigh(learner, pair, links.contains(&pair));
            let is_linked = options.first().is_some_and(|option| links.contains(&option.0));
            let candidates = options.iter().take(count).map(|option| explain(option.0)).collect();
            let has_namesake = || options.first().is_some_and(|best| self.is_uncontradicted(best.0));
            Answer { status: Status::of(is_linked, options.iter().map(|option| option.1), has_namesake), candidates }
        };
        Ok(iris.par_iter().map(answer).collect())
    }
}
