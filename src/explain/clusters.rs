//! Why are these two in one cluster, or not?

use super::{Explanation, logit};
use crate::links::binding::Binder;
use crate::records::Pair;
use crate::resolve::clusters::weakest_on_chain;
use crate::{Clustering, Error, Result};

/// Of a large cluster, this many other members are explained.
const MAX_MEMBERS: usize = 20;

impl Clustering {
    /// Explains the pair of two entities of any of the graphs.
    /// With one, explains it against the others of its cluster, or else against its best candidate.
    ///
    /// # Errors
    /// If a name is no entity, or a published method made the links.
    pub fn explain(&self, iri: &str, other: Option<&str>) -> Result<Vec<Explanation>> {
        self.runs[0].linking.learner()?;
        let graphs = Vec::from_iter(self.runs[..self.graphs].iter().map(|run| &run.linking.sides()[0].graph));
        let binder = Binder::new(&graphs, &self.known.labels);
        let find = |name: &str| {
            let number = binder.find_anywhere(name).and_then(|(iri, _)| self.number(iri));
            number.ok_or_else(|| Error::Input(format!("{name} does not name one entity that can be linked")))
        };
        let (own, clusters) = (find(iri)?, self.clusters());
        let mut others: Vec<u32> = match other {
            Some(other) => vec![find(other)?],
            None => clusters.members(own).iter().copied().filter(|&member| member != own).collect(),
        };
        if others.is_empty() {
            let iri = &self.entities[own as usize].iri;
            let best = self.runs.iter().filter_map(|run| run.linking.explain(iri, None).ok()).flatten();
            let best =
                best.max_by(|a, b| a.confidence.total_cmp(&b.confidence).then(a.log_odds.total_cmp(&b.log_odds)));
            others.extend(
                best.iter()
                    .flat_map(|best| [&best.source.iri, &best.target.iri])
                    .filter(|end| *end != iri)
                    .filter_map(|end| self.number(end)),
            );
        }
        others.sort_unstable();
        let explain = |other: u32| {
            let explanation =
                self.weigh([own, other], weakest_on_chain(self.entities.len(), &self.joins, [own, other]))?;
            let (run, pair) = self.runs_with([own, other]).next()?;
            Some(run.linking.with_card(pair, explanation))
        };
        Ok(others.into_iter().take(MAX_MEMBERS).filter_map(explain).collect())
    }

    /// `joined` is the confidence with which the two are in one cluster.
    pub(super) fn weigh(&self, numbers: Pair, joined: Option<f32>) -> Option<Explanation> {
        let (run, pair) = self.runs_with(numbers).next()?;
        let own = run.linking.weigh(run.linking.learner().ok()?, pair, joined.is_some());
        let mut explanation = Explanation { is_of_clusters: true, ..own };
        explanation.reason = run.linking.key_in_words(pair) + &explanation.in_words(false);
        let is_given = run.linking.job.verdict(pair).is_some();
        let confidence = match joined {
            Some(confidence) => f64::from(confidence),
            None if explanation.confidence > self.settings.min_confidence && !is_given => {
                explanation.verdict =
                    "Not in one cluster: the other members speak against it, or a ban or a rule would break.".into();
                0.0
            }
            None => return Some(explanation),
        };
        let before = explanation.log_odds + explanation.twins_take;
        explanation.rivals_take = logit(confidence.clamp(1e-9, 1.0 - 1e-9)) - before;
        explanation.confidence = confidence;
        if joined.is_some() && !is_given {
            explanation.verdict =
                if before > 0.0 { "In one cluster." } else { "In one cluster, through its other members." }.into();
        }
        Some(explanation)
    }
}
