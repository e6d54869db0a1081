//! Why were these two linked, or not?

pub(crate) mod answer;
pub(crate) mod card;
mod clusters;
mod display;
mod explanation;
pub(crate) mod linked;
pub(crate) mod listing;
pub(crate) mod overview;
pub(crate) mod page;
pub(crate) mod pairing;
pub(crate) mod reason;
mod record;
pub(crate) mod report;
mod second_opinion;
mod weights;
mod words;

pub use answer::Status;
pub(crate) use words::shortened;

use self::explanation::STRANGERS;
pub use self::explanation::{Card, CardRow, CardValue, Entity, Evidence, Explanation, Finding, Rival};
use crate::links::binding::Binder;
use crate::matcher::{Outcome, Scale, Weights};
use crate::pipeline::rounds::Learner;
use crate::records::{LEFT, Pair, RIGHT, SIDES};
use crate::signal::Signal;
use crate::vectors::sigmoid;
use crate::{Error, Link, Linking, Result};

const MAX_RIVALS: usize = 5;
/// Beyond this, a probability is 1 in an `f64`.
const MAX_LOG_ODDS: f64 = 30.0;

fn logit(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}

impl Linking {
    /// Explains the pair of two IRIs, in either order, whether it was proposed or not.
    /// With one IRI, explains each of its links, or else its best candidate.
    ///
    /// # Errors
    /// If an IRI is no entity, or a published method made the links.
    pub fn explain(&self, iri: &str, other: Option<&str>) -> Result<Vec<Explanation>> {
        let (learner, description, ranking) = (self.learner()?, &self.job.description, &self.ranking);
        let (iri, other) = self.bound(iri, other);
        let is_part = |name: &str| description.sides.iter().any(|side| side.find_part(name).is_some());
        let asked = [Some(iri), other].map(|name| name.filter(|name| is_part(name)));
        // A part's link follows that of its owner, so that is what is weighed.
        let owner =
            |name| description.sides.iter().find_map(|side| Some(side.iri(side.find_owner(name)?))).unwrap_or(name);
        let (iri, other) = (owner(iri), other.map(owner));
        if let Some(unknown) = [Some(iri), other]
            .into_iter()
            .flatten()
            .find(|iri| description.sides.iter().all(|side| side.find(iri).is_none()))
        {
            let is_mentioned = description.sides.iter().any(|side| side.graph.find_iri(unknown).is_some());
            let cause = if is_mentioned {
                "is a class, a property or provenance, and gets no link"
            } else {
                "is in neither graph"
            };
            return Err(Error::Input(format!("{unknown} {cause}")));
        }
        let links = self.fewest_pairs();
        let is_linked =
            |pair: Pair| links.iter().any(|link| link.0 == pair) || (description.is_one_graph() && self.is_link(pair));
        let pairs: Vec<Pair> = if let Some(other) = other {
            let pair = self
                .orientation
                .find(description, iri, other)
                .or_else(|| self.orientation.find(description, other, iri));
            vec![pair.ok_or_else(|| {
                Error::Input("both IRIs are in the same graph. To compare them, name that graph alone".into())
            })?]
        } else {
            let nodes = description.sides.each_ref().map(|side| side.find(iri));
            let touches = |pair: &Pair| SIDES.into_iter().any(|side| nodes[side] == Some(pair[side]));
            let linked: Vec<Pair> = links.iter().map(|link| link.0).filter(touches).collect();
            let candidates = ranking.candidates.pairs.iter().zip(&ranking.resolution.log_odds);
            let candidates =
                candidates.filter_map(|(pair, log_odds)| Some((self.job.with_copies(pair).find(touches)?, log_odds)));
            let best = candidates.max_by(|a, b| a.1.total_cmp(b.1));
            if linked.is_empty() { best.map(|best| best.0).into_iter().collect() } else { linked }
        };
        let explain = |pair: Pair| {
            let explanation = self.with_card(pair, self.weigh(learner, pair, is_linked(pair)));
            if asked == [None, None] { explanation } else { self.of_parts(explanation, &links, asked) }
        };
        Ok(pairs.into_iter().map(explain).collect())
    }

    /// Turns the explanation of two owners into that of the parts that were `asked` about.
    fn of_parts(&self, mut explanation: Explanation, links: &[(Pair, f32)], asked: [Option<&str>; 2]) -> Explanation {
        let sides = self.sides();
        let owners = [explanation.source.iri.clone(), explanation.target.iri.clone()];
        let is_within =
            |at: usize, part: &str| sides[at].find_owner(part).is_some_and(|node| sides[at].iri(node) == owners[at]);
        let is_meant = |link: &Link| {
            asked.iter().flatten().all(|&name| link.source == name || link.target == name)
                && is_within(0, &link.source)
                && is_within(1, &link.target)
        };
        let link = self.links_of_parts(links).into_iter().chain(self.strays.iter().cloned()).find(is_meant);
        let names = link.as_ref().map_or(asked, |link| [Some(link.source.as_str()), Some(link.target.as_str())]);
        for (at, entity) in [&mut explanation.source, &mut explanation.target].into_iter().enumerate() {
            if let Some(part) = names.into_iter().flatten().find(|part| is_within(at, part)) {
                *entity =
                    Entity { iri: part.to_owned(), label: sides[at].label_of(part), class: None, class_label: None };
            }
        }
        explanation.verdict = match (&link, explanation.is_linked) {
            (Some(_), _) => "Linked: they are parts of two things that are linked, and follow them.".into(),
            (None, true) => {
                "Not linked: their owners are, but this part only carries a value or has no counterpart.".into()
            }
            (None, false) => format!("A part follows its owner. {}", explanation.verdict),
        };
        Explanation { is_linked: link.is_some(), ..explanation }
    }

    pub(super) fn with_card(&self, pair: Pair, explanation: Explanation) -> Explanation {
        let card = self.card(pair, false);
        let is_turned = card.entities[0].iri != explanation.source.iri;
        Explanation { card: Some(if is_turned { card.turned() } else { card }), ..explanation }
    }

    /// The IRIs for names such as a table's own ids. An id that both graphs have is the source's.
    fn bound<'a>(&'a self, name: &'a str, other: Option<&'a str>) -> (&'a str, Option<&'a str>) {
        let binder = Binder::new(&self.sides().map(|side| &side.graph), &self.known.labels);
        let find = |name: &'a str| {
            SIDES
                .into_iter()
                .rev()
                .filter_map(|side| binder.find(side, name))
                .max_by_key(|found| found.1)
                .map_or(name, |found| found.0)
        };
        match other.and_then(|other| binder.pair([name, other]).or_else(|| binder.pair([other, name]))) {
            Some(([source, target], _)) => (source, Some(target)),
            None => (find(name), other.map(find)),
        }
    }

    pub(crate) fn entities(&self, pair: Pair) -> [Entity; 2] {
        self.orientation.turn(SIDES.map(|at| Entity::of(&self.job.description.sides[at], pair[at])))
    }

    pub(crate) fn weigh(&self, learner: &Learner, pair: Pair, is_linked: bool) -> Explanation {
        let job = &self.job;
        let originals = job.originals(pair);
        let index = self.ranking.candidates.find(originals);
        let outcomes = index.map_or_else(
            || learner.scorer.compare(&job.description, originals),
            |index| self.ranking.candidates.outcomes_of(index).to_vec(),
        );
        let weights = learner.matcher.weights(job.class_pair(originals), &outcomes);
        let (start, mut evidence) = (f64::from(weights.prior), self.evidence(learner, originals, &outcomes, &weights));
        let sum = |evidence: &[Evidence]| start + evidence.iter().map(|evidence| evidence.weight).sum::<f64>();
        let (lesson, ruling) =
            index.map_or((0.0, None), |index| (self.ranking.lesson(index), self.ranking.ruling(index)));
        // Within one graph the judge and the answers count before the clusters form. Between two they come last.
        let is_corrected_first = job.description.is_one_graph() && ruling.is_some();
        let correction = index.filter(|_| is_corrected_first).map_or(0.0, |index| self.ranking.correction(index));
        let own_log_odds = sum(&evidence) + f64::from(correction);
        let (rivals_take, twins_take) = self.contest(learner, pair, index, own_log_odds, weights.is_no_twin);
        let by_matcher = match ruling {
            Some(ruling) if is_corrected_first => f64::from(ruling.before),
            _ => own_log_odds + rivals_take + twins_take,
        };
        evidence.extend(ruling.map(|ruling| self.second_opinion(learner, originals, ruling, by_matcher)));
        if lesson != 0.0 && ruling.is_some() {
            let sentence = "What the answers on pairs like this one teach";
            evidence.push(Evidence::remark("answers", "what the answers teach", sentence, lesson));
        }
        let log_odds = sum(&evidence);
        let probability = 1.0 / (1.0 + (-(log_odds + rivals_take + twins_take)).exp());
        let confidence = job.verdict(pair).map_or(probability, f64::from);
        let is_candidate = SIDES.into_iter().all(|side| job.description.sides[side].is_candidate[pair[side] as usize]);
        let has_equal_key = job.rules.keys.iter().any(|key| key.is_equal(pair));
        let was_linked = self.update.as_ref().is_some_and(|update| update.asserted.contains_key(&pair));
        let verdict = match (job.verdict(pair), self.forbidden_by(pair)) {
            (Some(true), _) if has_equal_key => "Linked: they have the same key.".into(),
            (Some(true), _) => "Linked: a seed, a decision or the data itself says so.".into(),
            (Some(false), _) => "Not linked: a seed, a decision or the data itself says so.".into(),
            (None, Some(rule)) => format!("Not linked: they disagree in {rule}, which must match."),
            _ if is_linked && was_linked && probability <= f64::from(job.threshold) => {
                "Linked: it was linked before, and the evidence is not strong enough to end that.".into()
            }
            _ if is_linked => "Linked.".into(),
            _ if self.incoherent.contains_key(&pair) => {
                format!("Not linked: with likelier links it would contradict the axioms: {}.", self.incoherent[&pair])
            }
            _ if self.update.is_some() && probability > f64::from(job.threshold) && self.is_wanted(pair) => {
                "Not linked: it is not clearly better than what the earlier links say.".into()
            }
            _ if !is_candidate => format!("Not linked: {}.", why_no_candidate(&job.description, pair)),
            _ if !self.is_wanted(pair) => "Not linked: one of them is outside the chosen classes or kinds.".into(),
            _ if !job.scope.admits(originals) => "Not linked: they are not of one kind.".into(),
            _ if index.is_none() => "Not linked: neither is among the other's best candidates.".into(),
            _ if own_log_odds > 0.0 && rivals_take < -0.5 && job.description.is_one_graph() => {
                "Not linked: the other members of their clusters differ.".into()
            }
            _ if own_log_odds > 0.0 && rivals_take < -0.5 => "Not linked: a rival is as good or better.".into(),
            _ if weights.is_no_twin <= 0.5 && evidence.iter().any(|evidence| evidence.finding == Finding::Agrees) => {
                conflict_verdict(&evidence)
            }
            _ if by_matcher > 0.0 && probability < 0.5 => {
                "Not linked: pairs like this one are mostly different things.".into()
            }
            _ => "Not linked: the evidence is too weak.".into(),
        };
        let [source, target] = self.entities(
            if job.description.is_one_graph() && originals[LEFT] != job.copies.original(LEFT, pair[LEFT]) {
                [pair[RIGHT], pair[LEFT]]
            } else {
                pair
            },
        );
        let explanation = Explanation {
            source,
            target,
            is_linked,
            verdict,
            reason: String::new(),
            confidence,
            start,
            evidence,
            log_odds,
            is_of_clusters: job.description.is_one_graph(),
            rivals_take,
            twins_take,
            rivals: self.rivals(originals),
            card: None,
        };
        let share_targets = self.orientation.turn(job.constraints.partners)[1] == crate::resolve::Partners::Several;
        Explanation { reason: self.key_in_words(pair) + &explanation.in_words(share_targets), ..explanation }
    }

    /// What rivals, or the rest of the clusters, and what twins take from the log-odds of the candidate `index`.
    fn contest(
        &self,
        learner: &Learner,
        pair: Pair,
        index: Option<usize>,
        log_odds: f64,
        is_no_twin: f32,
    ) -> (f64, f64) {
        let (job, resolution) = (&self.job, &self.ranking.resolution);
        let twins_take = |before: f64| {
            let probability = f64::from(is_no_twin) / (1.0 + (-before.min(MAX_LOG_ODDS)).exp());
            if probability > 0.0 { logit(probability).min(before.min(MAX_LOG_ODDS)) - before } else { 0.0 }
        };
        let by_matcher = |index: usize| {
            let ruling = self.ranking.ruling(index).filter(|_| !job.description.is_one_graph());
            ruling.map_or(resolution.probabilities[index], |ruling| sigmoid(ruling.before))
        };
        let probability = index.map(by_matcher);
        if job.description.is_one_graph() {
            let resolved = probability.map(|probability| logit(f64::from(probability).clamp(1e-9, 1.0 - 1e-9)));
            let is_moved = |resolved: &f64| *resolved > -20.0 || log_odds + twins_take(log_odds) > -20.0;
            return (
                resolved.filter(is_moved).map_or(0.0, |resolved| resolved - log_odds - twins_take(log_odds)),
                twins_take(log_odds),
            );
        }
        let unlinked = || SIDES.map(|side| resolution.unlinked[side][job.originals(pair)[side] as usize]);
        let free = index.map_or_else(unlinked, |index| resolution.free[index]);
        let available = |side: usize| {
            free[side] + (1.0 - free[side]) * learner.matcher.further_partner(side, job.class_pair(pair)[side])
        };
        // The resolution's own figure, as far as an `f32` can hold its log-odds.
        let resolved = probability
            .map(|probability| probability / is_no_twin)
            .filter(|probability| (1e-6..0.9999).contains(probability));
        let rivals_take = resolved.map_or_else(
            || SIDES.into_iter().map(|side| f64::from(available(side).max(1e-20).ln())).sum(),
            |probability| logit(probability.into()) - log_odds,
        );
        (rivals_take, twins_take(log_odds + rivals_take))
    }

    /// Each field's weight, and last what the less likely way to be different takes away.
    fn evidence(&self, learner: &Learner, pair: Pair, outcomes: &[Outcome], weights: &Weights) -> Vec<Evidence> {
        let description = &self.job.description;
        let (scales, mut evidence) = (learner.scorer.scales(), Vec::new());
        for (field, (&outcome, &weight)) in
            outcomes.iter().zip(&weights.fields).enumerate().filter(|(_, (outcome, _))| outcome.split().is_some())
        {
            let detail = learner.scorer.detail(description, pair, field, outcome);
            let (finding, sentence) =
                self.finding(scales[field], outcome.nearest_level().unwrap_or(0), weight, &detail);
            let [source, target] = self.orientation.turn(detail.sides);
            let signal = if detail.is_conflict { Signal::Conflict } else { detail.signal };
            evidence.push(Evidence {
                source,
                target,
                level: detail.level,
                weight: weight.into(),
                signals: vec![signal.name()],
                finding,
                sentence,
                is_of_names: scales[field] == Scale::Name,
            });
        }
        evidence.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
        let (signal, level) = if weights.is_against_stranger {
            ("look-alikes", "a look-alike could agree as well")
        } else {
            (STRANGERS, "a stranger could agree by chance")
        };
        evidence.push(Evidence::remark(signal, level, "Others could agree as much by chance", weights.rest));
        evidence
    }

    pub(crate) fn rivals(&self, pair: Pair) -> Vec<Rival> {
        let (pairs, resolution) = (&self.ranking.candidates.pairs, &self.ranking.resolution);
        let mut rivals = SIDES.map(|side| self.ranking.candidates.of_node(side, pair[side])).concat();
        rivals.retain(|&index| pairs[index] != pair);
        rivals.sort_unstable();
        let is_link = |index: usize| resolution.probabilities[index] > 0.5;
        rivals.sort_by(|&a, &b| {
            is_link(b).cmp(&is_link(a)).then(resolution.log_odds[b].total_cmp(&resolution.log_odds[a]))
        });
        let rival = |index: usize| {
            let [source, target] = self.entities(pairs[index]);
            Rival {
                source,
                target,
                log_odds: resolution.log_odds[index].into(),
                confidence: resolution.probabilities[index].into(),
            }
        };
        rivals.into_iter().take(MAX_RIVALS).map(rival).collect()
    }
}

/// Names the conflict, unless the reason has it as a difference already.
fn conflict_verdict(evidence: &[Evidence]) -> String {
    let is_named = evidence.iter().any(|evidence| evidence.finding == Finding::Differs);
    let near = evidence.iter().filter(|evidence| evidence.finding == Finding::Near && !is_named);
    let worst = near.min_by(|a, b| a.weight.total_cmp(&b.weight));
    let named = worst.map(|worst| format!(" It is this: {}.", worst.sentence)).unwrap_or_default();
    format!("Not linked: a conflict outweighs what they share.{named}")
}

fn why_no_candidate(description: &crate::records::Description, pair: Pair) -> String {
    let deprecation = |(side, node): (&crate::records::Side, u32)| {
        let replacement =
            side.deprecated.get(&node)?.map(|new| format!(", and replaced by {} <{}>", side.label(new), side.iri(new)));
        Some(format!("{} is deprecated{}", side.label(node), replacement.unwrap_or_default()))
    };
    let reason = description.sides.iter().zip(pair).find_map(deprecation);
    reason.unwrap_or_else(|| "one of them is in both graphs already, or is only a value".into())
}
