//! What the review page shows. `web/review.js` reads it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Review;
use super::audit::AUDIT_SIZE;
use super::decisions::Decision;
use super::question::Asked;
use super::state::{Change, Queued, Reference};
use super::verdicts::is_doubtful;
use crate::Result;
use crate::explain::overview::End;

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

impl Review {
    /// Makes the `changes`, and gives the page's state after them.
    pub(super) fn respond(&mut self, changes: &[Change], view: &View) -> Result<Value> {
        if changes.is_empty() { self.catch_up() } else { self.change(changes) }?;
        self.include(view.entity.iter().chain(&view.other).map(|entity| entity.iri.clone()).collect())?;
        let overview = self.subject.overview();
        let [entity, other] =
            [&view.entity, &view.other].map(|entity| entity.as_ref().map(|entity| self.find(entity)).transpose());
        let asked = match (entity?, other?) {
            (Some(entity), other) if !view.while_in_doubt => Some((entity, other)),
            _ if view.is_audit => self.next_audited(&overview).map(|[entity, other]| (entity, Some(other))),
            (entity, _) => {
                let is_again = |queued: &&Queued| Some(queued.ends[0]) == entity && is_doubtful(queued.probability);
                let next = self.queue.iter().find(is_again).or(self.queue.first());
                next.map(|next| self.looser_first(next.ends)).map(|[entity, other]| (entity, Some(other)))
            }
        };
        let question = |(entity, other)| {
            Asked { review: self, overview: &overview, entity, other, is_audit: view.is_audit }.to_json()
        };
        let decisions = self.decisions();
        let skipped =
            decisions.iter().filter(|entries| self.file.entries[entries[0]].decision == Decision::Skipped).count();
        let found = self.links.all.iter().zip(&self.links.written_pairs).filter(|(link, _)| link.1 < 1.0);
        let (right, all) =
            found.fold((0.0, 0), |sums, (link, &pairs)| (sums.0 + f64::from(link.1) * pairs as f64, sums.1 + pairs));
        Ok(json!({
            "inputs": self.inputs,
            "is_of_clusters": overview.is_of_clusters(),
            "decided": decisions.len() - skipped,
            "skipped": skipped,
            "doubtful": self.queue.iter().filter(|queued| is_doubtful(queued.probability)).count(),
            "links": self.links.written_pairs.iter().sum::<usize>(),
            "estimate": (all > 0).then(|| right / all as f64),
            "contradicted": self.contradicted().len(),
            "has_learnt_enough": self.has_learnt_enough(),
            "audit": self.audit(),
            "audit_size": AUDIT_SIZE,
            "missing_file": self.file.is_missing.then(|| self.file.name()),
            "question": asked.map(question),
        }))
    }

    /// Among clusters, the question is whether the smaller group belongs with the larger.
    fn looser_first(&self, [a, b]: [End; 2]) -> [End; 2] {
        let size = |own: End, other: End| self.links.side_of(own, Some(other)).0.len();
        if self.subject.overview().is_of_clusters() && size(a, b) > size(b, a) { [b, a] } else { [a, b] }
    }
}
