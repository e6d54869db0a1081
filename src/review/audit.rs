//! Draws links at random, to measure how many of those that are written are right.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::clusters::rejoined;
use super::state::{Review, Subject};
use crate::Audit;
use crate::explain::overview::{End, Overview};

/// With fifty, the interval is 7 to 27 points wide.
pub(super) const AUDIT_SIZE: usize = 50;

impl Review {
    pub(super) fn audit(&self) -> Option<Audit> {
        Audit::of(
            self.file.entries.iter().filter(|entry| entry.is_audited).filter_map(|entry| entry.decision.verdict()),
        )
    }

    /// Of the written pairs that no one has decided, the first in an order that has nothing to do with them.
    pub(super) fn next_audited(&self, overview: &Overview<'_>) -> Option<[End; 2]> {
        if self.audit().is_some_and(|audit| audit.checked >= AUDIT_SIZE) {
            return None;
        }
        let is_given =
            |ends: [End; 2]| overview.pair(ends).is_some_and(|(linking, pair)| linking.job.verdict(pair).is_some());
        let hashed = |end: End| (end, xxh3_64(overview.iri(end).as_bytes()));
        let mut first: Option<(u64, [End; 2])> = None;
        let mut offer = |(a, a_hash): (End, u64), (b, b_hash): (End, u64)| {
            let place = xxh3_64_with_seed(&a_hash.to_le_bytes(), b_hash);
            if first.is_none_or(|first| place < first.0) && self.decision([a, b]).is_none() && !is_given([a, b]) {
                first = Some((place, [a, b]));
            }
        };
        match &self.subject {
            Subject::Links(..) => self.links.all.iter().for_each(|&([a, b], _)| offer(hashed(a), hashed(b))),
            Subject::Clusters(_, found) => {
                // The audit's own answers split clusters. A sample of what is left would flatter them.
                let entries = self.bound.iter().zip(&self.file.entries).filter(|(_, entry)| !entry.is_audited);
                let decided: BTreeMap<_, _> =
                    entries.filter_map(|(ends, entry)| Some(((*ends)?, entry.decision))).collect();
                for members in rejoined(overview, found, &self.with_seed_bans(&decided)).clusters() {
                    let mut members = Vec::from_iter(members.map(hashed));
                    members.sort_unstable();
                    for (at, &member) in members.iter().enumerate() {
                        members[at + 1..].iter().for_each(|&other| offer(member, other));
                    }
                }
            }
        }
        first.map(|first| first.1)
    }
}
