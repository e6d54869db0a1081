//! The decisions so far, as a person counts them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::decisions::Decision;
use super::question::shown;
use super::state::{Review, ordered};

impl Review {
    /// The numbers of the file's entries, newest first, with those together that are one decision.
    ///
    /// Taking a member out of a cluster of 50 needs 49 rows, so that any run obeys it. All that part the same two
    /// clusters are one decision.
    pub(super) fn decisions(&self) -> Vec<Vec<usize>> {
        let is_of_clusters = self.subject.overview().is_of_clusters();
        let (mut decisions, mut places) = (Vec::<Vec<usize>>::new(), BTreeMap::new());
        for (number, (entry, ends)) in self.file.entries.iter().zip(&self.bound).enumerate().rev() {
            let parts_clusters = is_of_clusters && entry.decision == Decision::Different && !entry.is_audited;
            let clusters =
                ends.filter(|_| parts_clusters).map(|ends| ordered(ends.map(|end| self.links.representative(end))));
            let place = clusters.map_or(decisions.len(), |clusters| *places.entry(clusters).or_insert(decisions.len()));
            decisions.resize_with(decisions.len().max(place + 1), Vec::new);
            decisions[place].push(number);
        }
        decisions
    }

    pub(super) fn history(&self) -> Vec<Value> {
        let (overview, contradicted) = (self.subject.overview(), self.contradicted());
        let row = |numbers: Vec<usize>| {
            let (entry, mut ends) = (&self.file.entries[numbers[0]], self.bound[numbers[0]]);
            // The one that left its cluster comes first.
            ends.iter_mut()
                .filter(|_| numbers.len() > 1)
                .for_each(|ends| ends.sort_by_key(|&end| self.links.partners(end).count()));
            json!({
                "decision": entry.decision,
                "is_audited": entry.is_audited,
                "is_contradicted": ends.is_some_and(|ends| contradicted.contains(&ends)),
                "entities": ends.map(|ends| ends.map(|end| shown(end.0, overview.entity(end)))),
                "names": entry.names,
                "labels": entry.labels,
                "further_pairs": numbers.len() - 1,
            })
        };
        self.decisions().into_iter().map(row).collect()
    }
}
