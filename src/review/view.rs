//! What the review page shows. `web/question.js` and `web/review.js` read it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Review;
use super::decisions::Decision;
use super::state::{Change, Reference};
use super::verdicts::{MIN_ASKED, is_doubtful};
use crate::explain::card::lone_rows;
use crate::explain::overview::{End, Overview};
use crate::explain::{Entity, Explanation};
use crate::store::minted;
use crate::{Audit, Result};

/// Each has a digit for its key.
const MAX_CANDIDATES: usize = 9;
/// This many are shown even if they are unlikely, as long as their names are alike.
const MIN_CANDIDATES: usize = 3;
const MAX_OTHER_PARTNERS: usize = 3;
/// With fifty, the interval is 7 to 27 points wide.
const AUDIT_SIZE: usize = 50;

/// What the page asks to see. By default it is the head of the queue.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct View {
    entity: Option<Reference>,
    /// A candidate to show for it, whether it was proposed or not.
    other: Option<Reference>,
    /// Whether to go on with the queue unless that entity is still in doubt.
    while_in_doubt: bool,
    is_audit: bool,
}

pub(super) fn shown(graph: usize, entity: Entity) -> Value {
    json!({ "graph": graph, "iri": entity.iri, "label": entity.label, "class": entity.class_label })
}

impl Review {
    /// Makes the `changes`, and gives the page's state after them.
    pub(super) fn respond(&mut self, changes: &[Change], view: &View) -> Result<Value> {
        if !changes.is_empty() {
            self.change(changes)?;
        } else if self.file.reload()? {
            self.follow_file()?;
        }
        self.include(view.entity.iter().chain(&view.other).map(|entity| entity.iri.clone()).collect())?;
        let overview = self.subject.overview();
        let [entity, other] =
            [&view.entity, &view.other].map(|entity| entity.as_ref().map(|entity| self.find(entity)).transpose());
        let is_in_doubt =
            |end: &End| self.queue.iter().any(|queued| queued.ends[0] == *end && is_doubtful(queued.probability));
        let asked = match (entity?.filter(|end| !view.while_in_doubt || is_in_doubt(end)), other?) {
            (Some(entity), other) => Some((entity, other)),
            _ if view.is_audit => self.next_audited(&overview).map(|[entity, other]| (entity, Some(other))),
            _ => self.queue.first().map(|next| (next.ends[0], Some(next.ends[1]))),
        };
        let count = |is_counted: fn(Decision) -> bool| {
            self.file.entries.iter().filter(|entry| is_counted(entry.decision)).count()
        };
        let found: Vec<f64> = self.links.all.iter().filter(|link| link.1 < 1.0).map(|link| link.1.into()).collect();
        Ok(json!({
            "inputs": self.inputs,
            "graphs": overview.sides.len(),
            "is_of_clusters": overview.is_of_clusters(),
            "decided": count(|decision| decision != Decision::Skipped),
            "skipped": count(|decision| decision == Decision::Skipped),
            "doubtful": self.queue.iter().filter(|queued| is_doubtful(queued.probability)).count(),
            "links": self.links.all.len(),
            "estimate": (!found.is_empty()).then(|| found.iter().sum::<f64>() / found.len() as f64),
            "audit": self.audit(),
            "audit_size": AUDIT_SIZE,
            "question": asked.map(|(entity, other)| self.question_on(&overview, entity, other, view.is_audit)),
        }))
    }

    fn audit(&self) -> Option<Audit> {
        Audit::of(
            self.file.entries.iter().filter(|entry| entry.is_audited).filter_map(|entry| entry.decision.verdict()),
        )
    }

    /// Of the links that no one has decided, the first in an order that has nothing to do with them.
    fn next_audited(&self, overview: &Overview<'_>) -> Option<[End; 2]> {
        let is_given =
            |ends: [End; 2]| overview.pair(ends).is_some_and(|(linking, pair)| linking.job.verdict(pair).is_some());
        let open =
            self.links.all.iter().map(|link| link.0).filter(|&ends| self.decision(ends).is_none() && !is_given(ends));
        let next = open.min_by_key(|ends| minted::hash(&ends.map(|end| overview.iri(end)).join(" ")));
        next.filter(|_| self.audit().is_none_or(|audit| audit.checked < AUDIT_SIZE))
    }

    /// An entity with its partners, its decided pairs and its serious candidates. An audit shows the one link alone.
    fn question_on(&self, overview: &Overview<'_>, entity: End, other: Option<End>, is_audit: bool) -> Value {
        let explain = |other: End| overview.explain([entity, other], self.links.confidence([entity, other]));
        let decided =
            self.decided.keys().filter_map(|&[a, b]| (a == entity).then_some(b).or((b == entity).then_some(a)));
        let options = overview.options(entity).into_iter().enumerate();
        let is_serious = |&(rank, (other, probability)): &(usize, (End, f32))| {
            probability >= MIN_ASKED
                || overview.pair([entity, other]).is_some_and(|(linking, pair)| linking.is_uncontradicted(pair))
                || (rank < MIN_CANDIDATES && explain(other).as_ref().is_some_and(Explanation::is_worth_showing))
        };
        let serious = options.filter(is_serious).map(|(_, option)| option.0);
        let mut candidates: Vec<End> = Vec::from_iter(other);
        let mut seen: rustc_hash::FxHashSet<End> = candidates.iter().copied().chain([entity]).collect();
        if !is_audit {
            // The members of a large cluster must leave room for those that could join it.
            let partners = self.links.partners(entity).map(|partner| partner.0);
            let strangers = serious.filter(|&other| self.links.confidence([entity, other]).is_none());
            let all = partners.clone().take(MAX_CANDIDATES / 2).chain(strangers).chain(decided).chain(partners);
            candidates.extend(all.filter(|&other| seen.insert(other)));
        }
        let more = candidates.len().saturating_sub(MAX_CANDIDATES);
        let mut candidates: Vec<(End, Explanation)> =
            candidates.into_iter().take(MAX_CANDIDATES).filter_map(|other| Some((other, explain(other)?))).collect();
        candidates
            .sort_by(|a, b| b.1.confidence.total_cmp(&a.1.confidence).then(b.1.log_odds.total_cmp(&a.1.log_odds)));
        let mate = |(other, _): (End, f32)| json!({ "graph": other.0, "iri": overview.iri(other), "decision": self.decision([entity, other]) });
        json!({
            "entity": shown(entity.0, overview.entity(entity)),
            "record": lone_rows(overview.sides[entity.0], entity.1),
            "candidates": Vec::from_iter(candidates.iter().map(|(other, explanation)| self.candidate(overview, [entity, *other], explanation))),
            "more": more,
            "cluster": Vec::from_iter(self.links.partners(entity).filter(|_| overview.is_of_clusters()).map(mate)),
        })
    }

    fn candidate(&self, overview: &Overview<'_>, ends: [End; 2], explanation: &Explanation) -> Value {
        let is_linked = self.links.confidence(ends).is_some();
        let others = self
            .links
            .partners(ends[1])
            .filter(|other| other.0 != ends[0] && !(is_linked && overview.is_of_clusters()));
        let other = |(end, confidence): (End, f32)| json!({ "entity": shown(end.0, overview.entity(end)), "confidence": confidence });
        json!({
            "entity": shown(ends[1].0, overview.entity(ends[1])),
            "confidence": explanation.confidence,
            "is_linked": is_linked,
            "decision": self.decision(ends),
            "reason": explanation.compact(),
            "card": overview.card(ends),
            "linked_to": Vec::from_iter(others.clone().take(MAX_OTHER_PARTNERS).map(other)),
            "linked_to_count": others.count(),
        })
    }

    /// What the file holds, newest first.
    pub(super) fn history(&mut self) -> Result<Vec<Value>> {
        if self.file.reload()? {
            self.follow_file()?;
        }
        let overview = self.subject.overview();
        let row = |(entry, ends): (&super::decisions::Entry, &Option<[End; 2]>)| {
            let entities = ends.map(|ends| ends.map(|end| shown(end.0, overview.entity(end))));
            json!({ "decision": entry.decision, "is_audited": entry.is_audited, "entities": entities, "names": entry.names, "labels": entry.labels })
        };
        Ok(self.file.entries.iter().zip(&self.bound).rev().map(row).collect())
    }
}
