//! Splits and joins clusters by a person's decisions.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::decisions::Decision;
use crate::explain::overview::{End, Links, Overview};
use crate::resolve::clusters::{Clusters, Joined};

/// The `found` clusters, with no two that differ in one. The other members go with whichever they are most like.
pub(super) fn rejoined(overview: &Overview<'_>, found: &Links, decided: &BTreeMap<[End; 2], Decision>) -> Links {
    let with =
        |wanted: Decision| decided.iter().filter(move |(_, decision)| **decision == wanted).map(|(ends, _)| *ends);
    let is_within = |&[a, b]: &[End; 2]| found.representative(a) == found.representative(b);
    let split: FxHashSet<End> =
        with(Decision::Different).filter(is_within).map(|ends| found.representative(ends[0])).collect();
    let mut within = Vec::new();
    let mut last_resort = Vec::new();
    for &first in &split {
        let members: Vec<(End, f32)> = found.partners(first).chain([(first, 1.0)]).collect();
        // Members that no decision parts stay together, even if only the one that leaves held them so.
        let is_parted = |end: End| with(Decision::Different).filter(|ends| ends.contains(&end)).count();
        let anchor = members.iter().map(|member| member.0).min_by_key(|&end| (is_parted(end), end)).unwrap_or(first);
        for &(member, confidence) in &members {
            let options = overview.options(member).into_iter().filter(|option| is_within(&[member, option.0]));
            within.extend(options.map(|(other, probability)| ([member, other], probability.min(confidence))));
            last_resort.push(([anchor, member], confidence));
        }
    }
    let mut likely: Vec<([End; 2], f32)> = found.all.iter().copied().chain(within).collect();
    likely.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    last_resort.sort_by_key(|link| link.0);

    let mut numbers: FxHashMap<End, u32> = FxHashMap::default();
    for end in found.all.iter().flat_map(|link| link.0).chain(decided.keys().flatten().copied()) {
        let next = numbers.len() as u32;
        numbers.entry(end).or_insert(next);
    }
    let numbered = |ends: [End; 2]| ends.map(|end| numbers[&end]);
    let mut clusters = Clusters::new(numbers.len(), with(Decision::Different).map(numbered));
    let links = with(Decision::Same).map(|ends| (ends, 1.0)).chain(likely).chain(last_resort);
    Links::of_clusters(links.filter(|link| matches!(clusters.join(numbered(link.0)), Joined::Now(_))).collect())
}
