//! Refuses a decision that the next run could not obey, because a seed or other decisions contradict it.

use std::collections::{BTreeMap, BTreeSet};

use super::decisions::Decision;
use super::state::{Review, ordered};
use crate::explain::overview::End;
use crate::resolve::clusters::Clusters;
use crate::{Error, Result};

type Decided = BTreeMap<[End; 2], Decision>;

/// The pairs that differ, although a chain of pairs that are the same leads from one end to the other.
fn broken_bans(decided: &Decided) -> BTreeSet<[End; 2]> {
    let ends = Vec::from_iter(BTreeSet::from_iter(decided.keys().flatten().copied()));
    let numbered = |pair: &[End; 2]| pair.map(|end| ends.partition_point(|&other| other < end) as u32);
    let with = |wanted: Decision| decided.iter().filter(move |entry| *entry.1 == wanted).map(|entry| entry.0);
    let clusters = Clusters::of(ends.len(), with(Decision::Same).map(numbered));
    let is_broken = |pair: &&[End; 2]| {
        let [a, b] = numbered(pair);
        clusters.members(a)[0] == clusters.members(b)[0]
    };
    with(Decision::Different).filter(is_broken).copied().collect()
}

impl Review {
    /// The seeds' bans but for those of the review's own file, whose entries are `bound` to these ends.
    pub(super) fn find_seed_bans(&self, bound: &[Option<[End; 2]>]) -> Vec<[String; 2]> {
        let overview = self.subject.overview();
        let seeds =
            overview.clustering.map_or(&overview.runs[0].1.settings.seeds, |clustering| &clustering.settings.seeds);
        let graphs = Vec::from_iter(overview.sides.iter().map(|side| &side.graph));
        let bans = seeds.bound_to(&graphs).map(|(seeds, _)| seeds.bans).unwrap_or_default();
        let own_bans = bound.iter().zip(&self.file.entries).filter(|(_, entry)| entry.decision == Decision::Different);
        let own: BTreeSet<_> = own_bans.map(|(ends, _)| *ends).collect();
        let iris = bans.into_iter().map(|ban| [ban.source, ban.target]);
        iris.filter(|iris| !own.contains(&self.ends_of(iris))).collect()
    }

    fn ends_of(&self, [a, b]: &[String; 2]) -> Option<[End; 2]> {
        let overview = self.subject.overview();
        let find =
            |a: &str, b: &str| Some(ordered([overview.find(0, a)?, overview.find(overview.sides.len() - 1, b)?]));
        find(a, b).or_else(|| find(b, a))
    }

    pub(super) fn with_seed_bans(&self, decided: &Decided) -> Decided {
        let bans = self.seed_bans.iter().filter_map(|iris| Some((self.ends_of(iris)?, Decision::Different)));
        decided.clone().into_iter().chain(bans).collect()
    }

    /// # Errors
    /// If the `changes` would bring a contradiction. The message names it.
    pub(super) fn check_consistent(&self, changes: impl Iterator<Item = ([End; 2], Option<Decision>)>) -> Result<()> {
        let (overview, banned) = (self.subject.overview(), self.with_seed_bans(&Decided::new()));
        let label = |end: End| format!("“{:.80}”", overview.entity(end).label);
        let mut after = self.decided.clone();
        for (ends, decision) in changes {
            if decision == Some(Decision::Same) && banned.contains_key(&ends) {
                let [a, b] = ends.map(label);
                return Err(Error::Input(format!(
                    "a seed says that {a} and {b} differ. Take that out of its file first"
                )));
            }
            after.remove(&ends);
            after.extend(decision.map(|decision| (ends, decision)));
        }
        if !overview.is_of_clusters() {
            return Ok(());
        }
        let [before, broken] = [&self.decided, &after].map(|decided| broken_bans(&self.with_seed_bans(decided)));
        let Some(ends) = broken.difference(&before).next() else { return Ok(()) };
        let [a, b] = ends.map(label);
        let who = if banned.contains_key(ends) { "a seed says" } else { "it was decided" };
        Err(Error::Input(format!(
            "{who} that {a} and {b} differ, and the decisions would make them the same through other members. \
             Take one of those back first"
        )))
    }
}
