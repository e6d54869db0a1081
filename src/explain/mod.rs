//! Why were these two linked, or not?

mod card;
mod display;
pub(crate) mod page;
mod report;

use std::collections::BTreeMap;

pub use card::{Card, CardRow, CardValue};
use serde::Serialize;

use crate::compare::Detail;
use crate::describe::{LEFT, Pair, RIGHT, SIDES};
use crate::learn::sigmoid;
use crate::store::iri::local_name;
use crate::{Error, Linking, Result};

const MAX_RIVALS: usize = 5;

/// An entity, for a person to recognise.
#[derive(Debug, Clone, Serialize)]
pub struct Entity {
    /// Its IRI.
    pub iri: String,
    /// What its graph calls it.
    pub label: String,
    /// The last part of its class's IRI.
    pub class: Option<String>,
}

/// One thing that two entities share or differ in.
#[derive(Debug, Clone, Serialize)]
pub struct Evidence {
    /// The source's property and value. Both are empty for evidence that no one value holds.
    pub source: (String, String),
    /// The target's property and value.
    pub target: (String, String),
    /// What it adds to the log-odds.
    pub weight: f64,
    /// The signals that saw it.
    pub signals: Vec<&'static str>,
}

/// Another candidate for the source or the target.
#[derive(Debug, Clone, Serialize)]
pub struct Rival {
    /// Its source.
    pub source: Entity,
    /// Its target.
    pub target: Entity,
    /// The log-odds from its own evidence.
    pub log_odds: f64,
    /// The probability that it is a link.
    pub confidence: f64,
}

/// Why a pair is a link, or is not. It prints as a table.
#[derive(Debug, Clone, Serialize)]
pub struct Explanation {
    /// The entity of the source graph.
    pub source: Entity,
    /// The entity of the target graph.
    pub target: Entity,
    /// Whether the pair is among the links.
    pub is_linked: bool,
    /// Why, in a sentence.
    pub verdict: String,
    /// The probability of a link. For a pair that no signal proposed, what it would have had.
    pub confidence: f64,
    /// The log-odds of a pair of these classes with no evidence.
    pub start: f64,
    /// Strongest first.
    pub evidence: Vec<Evidence>,
    /// The start plus the weights of the evidence.
    pub log_odds: f64,
    /// What a pair gains if both its ends are free, because those of most chance pairs are taken.
    pub if_free: f64,
    /// What the rivals take from that. With the two above, it adds up to the final log-odds. The confidence is their
    /// probability, less a discount for how doubtful the links of these classes are.
    pub rivals_take: f64,
    /// The nearest rivals.
    pub rivals: Vec<Rival>,
}

impl Linking {
    /// Explains the pair of two IRIs, in either order, whether it was proposed or not.
    /// With one IRI, explains each of its links, or else its best candidate.
    ///
    /// # Errors
    /// If an IRI is no entity, or a published method made the links.
    pub fn explain(&self, iri: &str, other: Option<&str>) -> Result<Vec<Explanation>> {
        self.require_evidence()?;
        let (matcher, description) = (&self.matcher, &self.matcher.description);
        if let Some(unknown) = [Some(iri), other]
            .into_iter()
            .flatten()
            .find(|iri| description.sides.iter().all(|side| side.find(iri).is_none()))
        {
            let is_mentioned = description.sides.iter().any(|side| side.graph.find_iri(unknown).is_some());
            let cause = if is_mentioned {
                "is a class, a property or a value of another entity, and gets no link"
            } else {
                "is in neither graph"
            };
            return Err(Error::Input(format!("{unknown} {cause}")));
        }
        let links = self.pairs();
        let pairs: Vec<Pair> = if let Some(other) = other {
            let pair = self
                .orientation
                .find(description, iri, other)
                .or_else(|| self.orientation.find(description, other, iri));
            vec![pair.ok_or_else(|| {
                Error::Input(
                    "both IRIs are in the same graph. To compare them, use that graph as source and target of `dedupe`"
                        .into(),
                )
            })?]
        } else {
            let nodes = description.sides.each_ref().map(|side| side.find(iri));
            let touches = |pair: &Pair| SIDES.into_iter().any(|side| nodes[side] == Some(pair[side]));
            let linked: Vec<Pair> = links.iter().map(|link| link.0).filter(touches).collect();
            let candidates = (0..matcher.table.pairs.len()).filter(|&index| touches(&matcher.table.pairs[index]));
            let best = candidates.max_by(|&a, &b| matcher.log_odds[a].total_cmp(&matcher.log_odds[b]));
            if linked.is_empty() { best.map(|index| matcher.table.pairs[index]).into_iter().collect() } else { linked }
        };
        let explain = |pair: Pair| Explanation {
            rivals: self.rivals(pair),
            ..self.weigh(pair, links.iter().any(|link| link.0 == pair))
        };
        Ok(pairs.into_iter().map(explain).collect())
    }

    pub(crate) fn require_evidence(&self) -> Result<()> {
        self.settings.method.require_evidence()
    }

    pub(crate) fn entities(&self, pair: Pair) -> [Entity; 2] {
        self.orientation.turn(SIDES.map(|at| {
            let (side, node) = (&self.matcher.description.sides[at], pair[at]);
            let class = side.kind_iri(side.kinds[node as usize]).map(|class| local_name(class).to_owned());
            Entity { iri: side.iri(node).to_owned(), label: side.label(node).into_owned(), class }
        }))
    }

    /// The explanation without the rivals, which take a pass over all candidates to find.
    pub(crate) fn weigh(&self, pair: Pair, is_linked: bool) -> Explanation {
        let matcher = &self.matcher;
        let (index, group) = (matcher.table.find(pair), matcher.group(pair));
        let weights = matcher.model.weights(group);
        let start = f64::from(weights[weights.len() - 1]);
        let evidence = self.evidence(pair, index, weights);
        let log_odds = start + evidence.iter().map(|evidence| evidence.weight).sum::<f64>();
        let if_free = -f64::from(matcher.decider.base_rate(group).ln());
        let available = matcher
            .decider
            .availability(group, index.map_or_else(|| matcher.unclaimed(pair), |index| matcher.decision.free[index]));
        let by_availability = available.iter().map(|available| f64::from(available.max(1e-20).ln())).sum::<f64>();
        // The decision's own figure, as far as an `f32` can hold its log-odds.
        let decided = index
            .map(|index| f64::from(matcher.decision.probabilities[index]))
            .filter(|probability| (1e-6..0.9999).contains(probability));
        let rivals_take = decided
            .map_or(by_availability, |probability| (probability / (1.0 - probability)).ln() - log_odds - if_free);
        let mut confidence = f64::from(matcher.confidence(pair, sigmoid((log_odds + if_free + rivals_take) as f32)));
        let broken = matcher.forbidden_by(pair);
        let is_candidate =
            SIDES.into_iter().all(|side| matcher.description.sides[side].is_candidate[pair[side] as usize]);
        let verdict = match (matcher.given.verdicts.get(&pair), broken) {
            (Some(&is_link), _) => {
                confidence = f64::from(is_link);
                format!(
                    "{}: a seed, a decision or the data itself says so.",
                    if is_link { "Linked" } else { "Not linked" }
                )
            }
            (None, Some(rule)) => format!("Not linked: they disagree in --must-match {rule}."),
            _ if is_linked => "Linked.".into(),
            _ if !is_candidate => "Not linked: one of them is in both graphs already, or is only a value.".into(),
            _ if !self.is_wanted(pair) => "Not linked: one of them is outside the chosen classes.".into(),
            _ if index.is_none() => "Not linked: no signal put either among the other's best candidates.".into(),
            _ if log_odds + if_free > 0.0 && rivals_take < -0.5 => "Not linked: a rival is as good or better.".into(),
            _ => "Not linked: the evidence is too weak.".into(),
        };
        let [source, target] = self.entities(pair);
        Explanation {
            source,
            target,
            is_linked,
            verdict,
            confidence,
            start,
            evidence,
            log_odds,
            if_free,
            rivals_take,
            rivals: Vec::new(),
        }
    }

    /// Splits each column's part of the log-odds among its details, and adds up the details that show the same values.
    fn evidence(&self, pair: Pair, index: Option<usize>, weights: &[f32]) -> Vec<Evidence> {
        let (table, description) = (&self.matcher.table, &self.matcher.description);
        let mut stored = index.into_iter().flat_map(|index| table.row(index));
        let mut weights = weights.iter();
        let mut merged: BTreeMap<_, (f64, Vec<&'static str>)> = BTreeMap::new();
        for (signal, columns) in table.signals() {
            let values = stored.next().map_or_else(
                || {
                    let mut values = vec![0.0; columns.len()];
                    signal.scorer(description)(pair[LEFT], &[pair[RIGHT]], &mut values);
                    values
                        .iter_mut()
                        .zip(columns)
                        .for_each(|(value, column)| *value *= f32::from(self.matcher.rules.uses(column.signal)));
                    values
                },
                <[f32]>::to_vec,
            );
            for (at, (value, weight)) in
                values.into_iter().zip(&mut weights).enumerate().filter(|(_, (value, weight))| value * *weight != 0.0)
            {
                let mut details = signal.details(description, pair, at);
                details.retain(|detail| detail.share > 0.0);
                if details.is_empty() {
                    details.push(Detail { share: 1.0, ..Detail::default() });
                }
                let total: f64 = details.iter().map(|detail| f64::from(detail.share)).sum();
                for Detail { sides, share } in details {
                    let apart = if sides == <[(String, String); 2]>::default() { columns[at].signal } else { "" };
                    let (sum, signals) = merged.entry((sides, apart)).or_default();
                    *sum += f64::from(value * weight) * f64::from(share) / total;
                    signals.extend(Some(columns[at].signal).filter(|name| !signals.contains(name)));
                }
            }
        }
        let evidence = merged.into_iter().map(|((sides, _), (weight, signals))| {
            let [source, target] = self.orientation.turn(sides);
            Evidence { source, target, weight, signals }
        });
        let mut evidence: Vec<Evidence> = evidence.collect();
        evidence.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
        evidence
    }

    fn rivals(&self, pair: Pair) -> Vec<Rival> {
        let matcher = &self.matcher;
        let is_rival = |other: &Pair| *other != pair && (other[LEFT] == pair[LEFT] || other[RIGHT] == pair[RIGHT]);
        let found = (0..matcher.table.pairs.len()).filter(|&index| is_rival(&matcher.table.pairs[index]));
        let found = found.map(|index| {
            (
                matcher.table.pairs[index],
                f64::from(matcher.log_odds[index]),
                f64::from(matcher.decision.probabilities[index]),
            )
        });
        let given =
            matcher.given.links().into_iter().filter(|other| is_rival(other) && matcher.table.find(*other).is_none());
        let mut rivals: Vec<_> =
            given.map(|other| (other, self.weigh(other, true).log_odds, 1.0)).chain(found).collect();
        rivals.sort_by(|a, b| (b.2 > 0.5).cmp(&(a.2 > 0.5)).then(b.1.total_cmp(&a.1)));
        let rival = |(other, log_odds, confidence)| {
            let [source, target] = self.entities(other);
            Rival { source, target, log_odds, confidence: f64::from(matcher.confidence(other, confidence as f32)) }
        };
        rivals.into_iter().take(MAX_RIVALS).map(rival).collect()
    }
}

/// The start of a long text.
pub(crate) fn shortened(text: &str, characters: usize) -> String {
    let line = text.split_whitespace().take(characters).collect::<Vec<_>>().join(" ");
    line.char_indices().nth(characters).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}
