//! One entity beside its candidates, as `web/question.js` reads it.
//!
//! Among clusters, a candidate stands for its whole cluster. A question on two members of one cluster is about the
//! weakest link between them: the candidate then stands for all that lie beyond that link.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::decisions::Decision;
use super::state::Review;
use super::verdicts::MIN_ASKED;
use crate::explain::card::lone_rows;
use crate::explain::overview::{End, Overview};
use crate::explain::{Entity, Explanation};

/// Each has a digit for its key.
const MAX_CANDIDATES: usize = 9;
/// This many are shown even if they are unlikely, as long as their names are alike.
const MIN_CANDIDATES: usize = 3;

pub(super) fn shown(graph: usize, entity: Entity) -> Value {
    json!({ "graph": graph, "iri": entity.iri, "label": entity.label, "class": entity.class_label })
}

/// What a question is about.
pub(super) struct Asked<'a> {
    pub review: &'a Review,
    pub overview: &'a Overview<'a>,
    pub entity: End,
    /// The candidate that is in doubt, or that a person asked to see.
    pub other: Option<End>,
    /// An audit shows its one pair alone.
    pub is_audit: bool,
}

impl Asked<'_> {
    fn is_of_clusters(&self) -> bool {
        self.overview.is_of_clusters() && !self.is_audit
    }

    fn explain(&self, other: End) -> Option<Explanation> {
        let (links, ends) = (&self.review.links, [self.entity, other]);
        let linked = links.confidence(ends);
        let written =
            linked.filter(|_| self.overview.is_of_clusters()).and_then(|_| links.side_of(self.entity, Some(other)).1);
        self.overview.explain(ends, written.or(linked))
    }

    /// The other, the entity's partners, its serious candidates and its decided pairs. Each cluster is among them once.
    fn candidates(&self) -> Vec<End> {
        let Self { review, overview, entity, .. } = *self;
        if self.is_audit {
            return Vec::from_iter(self.other);
        }
        let is_serious = |&(rank, (other, probability)): &(usize, (End, f32))| {
            probability >= MIN_ASKED
                || overview.pair([entity, other]).is_some_and(|(linking, pair)| linking.is_uncontradicted(pair))
                || (rank < MIN_CANDIDATES && self.explain(other).as_ref().is_some_and(Explanation::is_worth_showing))
        };
        let serious = overview.options(entity).into_iter().enumerate().filter(is_serious).map(|(_, option)| option.0);
        let decided =
            review.decided.keys().filter_map(|&[a, b]| (a == entity).then_some(b).or((b == entity).then_some(a)));
        let partners = review.links.partners(entity).map(|partner| partner.0);
        let stands_for = |end: End| if self.is_of_clusters() { review.links.representative(end) } else { end };
        let mut seen = FxHashSet::from_iter(self.other.into_iter().chain([entity]).map(stands_for));
        let mut rest =
            Vec::from_iter(partners.chain(serious).chain(decided).filter(|&end| seen.insert(stands_for(end))));
        // What was ruled out makes room for what is still open.
        rest.sort_by_key(|&other| review.decision([entity, other]) == Some(Decision::Different));
        self.other.into_iter().chain(rest).collect()
    }

    fn member(&self, end: End) -> Value {
        json!({ "entity": shown(end.0, self.overview.entity(end)), "decision": self.review.decision([self.entity, end]) })
    }

    /// `own_side` are the members of the entity's cluster that are not in question.
    fn candidate(&self, other: End, explanation: &Explanation, own_side: &[End]) -> Value {
        let (links, ends) = (&self.review.links, [self.entity, other]);
        let partners = links.partners(other).filter(|partner| partner.0 != self.entity);
        let mates = partners.clone().filter(|mate| self.is_of_clusters() && own_side.binary_search(&mate.0).is_err());
        let other_link = |(end, confidence): (End, f32)| {
            let decision = self.review.decision([other, end]);
            json!({ "entity": shown(end.0, self.overview.entity(end)), "confidence": confidence, "decision": decision })
        };
        json!({
            "entity": shown(other.0, self.overview.entity(other)),
            "confidence": explanation.confidence,
            "is_linked": links.confidence(ends).is_some(),
            "decision": self.review.decision(ends),
            "reason": explanation.compact(),
            "card": self.overview.card(ends),
            "mates": Vec::from_iter(mates.map(|mate| self.member(mate.0))),
            "linked_to": Vec::from_iter(partners.filter(|_| !self.overview.is_of_clusters()).map(other_link)),
        })
    }

    pub fn to_json(&self) -> Value {
        let Self { review, overview, entity, .. } = *self;
        let all = self.candidates();
        let explained = all.iter().take(MAX_CANDIDATES).filter_map(|&other| Some((other, self.explain(other)?)));
        let mut candidates = Vec::from_iter(explained);
        candidates
            .sort_by(|a, b| b.1.confidence.total_cmp(&a.1.confidence).then(b.1.log_odds.total_cmp(&a.1.log_odds)));
        let own_side = if self.is_of_clusters() { review.links.side_of(entity, self.other).0 } else { Vec::new() };
        let mates = own_side.iter().filter(|&&member| member != entity);
        json!({
            "entity": shown(entity.0, overview.entity(entity)),
            "record": lone_rows(overview.sides[entity.0], entity.1),
            "mates": Vec::from_iter(mates.map(|&mate| self.member(mate))),
            "candidates": Vec::from_iter(candidates.iter().map(|(other, why)| self.candidate(*other, why, &own_side))),
            "aim": candidates.iter().position(|candidate| Some(candidate.0) == self.other),
            "more": all.len().saturating_sub(MAX_CANDIDATES),
        })
    }
}
