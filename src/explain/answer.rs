//! What was found for one entity of the source: a match, a possible one or none, with the runners-up.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Explanation, Finding};
use crate::index::{Pair, SIDES};
use crate::{Linking, Result};

/// With no link, a partner is possible if the candidates' probabilities add up to this.
const POSSIBLE: f32 = 0.1;
/// A less likely candidate is shown only if its name is alike.
const WORTH_SHOWING: f64 = 0.001;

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

impl Explanation {
    pub(crate) fn names(&self) -> Option<Finding> {
        self.evidence.iter().find(|evidence| evidence.is_of_names).map(|evidence| evidence.finding)
    }

    /// Whether the names agree and nothing differs, as with one of many namesakes.
    fn is_uncontradicted(&self) -> bool {
        self.names() == Some(Finding::Agrees)
            && self.evidence.iter().all(|evidence| evidence.finding != Finding::Differs)
    }

    pub(crate) fn is_worth_showing(&self) -> bool {
        self.confidence >= WORTH_SHOWING || matches!(self.names(), Some(Finding::Agrees | Finding::Near))
    }
}

impl Linking {
    /// The status of an entity with these `options`. `best` explains the first of them, and is called only if need be.
    pub(crate) fn status(is_linked: bool, options: &[(Pair, f32)], best: impl FnOnce(Pair) -> Explanation) -> Status {
        let is_likely = options.iter().map(|option| option.1).sum::<f32>() >= POSSIBLE;
        match options.first() {
            _ if is_linked => Status::Match,
            Some(&(pair, _)) if is_likely || best(pair).is_uncontradicted() => Status::Possible,
            _ => Status::None,
        }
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
            Answer { status: Self::status(is_linked, &options, explain), candidates }
        };
        Ok(iris.par_iter().map(answer).collect())
    }
}
